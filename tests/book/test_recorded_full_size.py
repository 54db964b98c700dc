"""What chapter 10 says of the runs at the scale `paper`."""

from uatrbook.results import read_recorded


def test_no_recipe_beats_the_full_size_baseline():
    runs, _ = read_recorded("thresholds_sweep", scale="paper")
    means = (100 * runs.groupby(["method", "epsilon"]).accuracy.mean()).round(1)
    assert means["plain", 0] == means.max() == 64.9
    assert means["smooth", 1e-5] == 62.6
