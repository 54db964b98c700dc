"""What chapters 5 to 10 say of their recorded results."""

import pytest

from uatrbook.pruning_paper import PAPER_TABLE_1, PAPER_TABLE_2
from uatrbook.results import read_recorded


def table(name, **where):
    return read_recorded(name, **where)[0]


def test_the_baseline(assert_says):
    ours = 100 * table("baseline_seeds").mean()
    gap = PAPER_TABLE_1.ShipsEar["mel", "plain"] - ours.accuracy
    assert_says("05_baseline", "is ten points above", f"{gap:.0f} points below")
    assert round(ours.accuracy - ours.majority_accuracy) == 10 and ours.macro_recall < 50


def test_pruning_and_its_control(assert_says):
    _, rule, blind = table("pruning_control").iloc
    assert_says(
        "06_pruning",
        f"saves {100 - rule.work:.0f}% of the work",
        f"by {rule.gain:+.1f} points, with an interval from {rule['from']:+.1f} to {rule.to:+.1f}",
        f"by {blind.gain:+.1f} points, which is no worse",
        f"only {rule['one recording']:.0f}% of the pruned",
    )
    assert blind.work == rule.work and blind.gain >= rule.gain and rule.to < 3.3


def test_smoothness_in_noise(assert_says):
    scores = 100 * table("smoothness_snr").pivot_table("accuracy", "snr_db", "method")
    clean, equal, worst = scores.loc[[float("inf"), 0, -5]].iloc
    assert_says(
        "07_smoothness",
        f"scores {clean.smooth:.1f}% against the baseline's {clean.plain:.1f}%",
        f"fallen to {equal.plain:.1f}%",
        f"scores {equal.smooth:.1f}%. That is a gain of {equal.smooth - equal.plain:.0f} points",
        f"reaches {equal.augment:.1f}%",
        f"by {worst.smooth - worst.augment:.0f} points",
    )
    assert worst.smooth == pytest.approx(40, abs=2)


def test_misleading_samples(assert_says):
    recall = table("comparison_misled").set_index(["recipe", "level_db"]).macro_recall.sort_index()
    mean = recall.groupby(["recipe", "level_db"]).mean()
    assert recall["smooth, α = 2", -10].tolist() == pytest.approx([1 / 9] * 3, abs=1e-4)
    assert_says(
        "08_comparison",
        f"the fall, to {mean['smooth, α = 0.25', -10]:.1%}",
        f"still scores {mean['augment', -10]:.1%}",
        f"from {100 * recall['plain'].min():.0f} to {recall['plain'].max():.0%}",
    )
    assert mean[:, 20].idxmax() == "plain"


def test_the_weight(assert_says):
    runs = table("comparison_alpha").groupby("alpha").validation_accuracy
    assert_says(
        "08_comparison",
        f"would choose α = {runs.mean().idxmax():g}",
        f"within about {100 * (runs.mean().max() - runs.mean().min()):.0f} points",
        f"as much as {100 * (runs.max() - runs.min()).max():.0f}.",
    )


def test_the_savings(assert_says):
    sweep = table("thresholds_sweep")
    sweep["unpruned"] = sweep.epochs * sweep.train_segments
    chosen = table("thresholds_table_1").groupby("method").epsilon.max()
    sums = sweep.groupby(["method", "epsilon"]).sum()
    pruned = sums.loc[list(chosen.items())].droplevel("epsilon")
    saved = 100 * (1 - pruned.passes / sums.passes[:, 0])
    own = 100 * (1 - pruned.passes / pruned.unpruned)
    assert_says(
        "09_thresholds",
        f"from {saved.min():.0f} to {saved.max():.0f}%",
        "from {:.0f} to {:.0f}%".format(*PAPER_TABLE_2.saved.agg(["min", "max"])),
        f"about {sweep.epochs.mean():.0f} epochs",
        f"removed {own.plain:.0f}% of the passes",
    )
    assert saved.plain == pytest.approx(own.plain / 2, abs=1)
    assert own[["augment", "smooth"]].max() < 2


def test_table_1(assert_says):
    runs = table("thresholds_table_1")
    cells = (100 * runs.accuracy).groupby([runs.feature, runs.method, runs.epsilon > 0])
    means = cells.mean()
    gains = means[:, :, True] - means[:, :, False]
    assert cells.size().tolist() == [3] * 24
    assert_says(
        "09_thresholds",
        f"between {means.min():.0f} and {means.max():.0f}%",
        f"raises {(gains > 0).sum()} of the 12 rows",
        f"by {gains.mean():.1f} points on average",
        f"cell by {cells.std().median():.0f} points",
        f"scores {means['mel', 'plain', False]:.1f}%",
        f"add {gains['mel', 'plain']:.1f} points",
        f"baseline scores {table('baseline_seeds').accuracy.mean():.1%}",
    )
    assert set(means.unstack("method").idxmin(axis=1)) == {"smooth"}
    assert means.groupby("feature").mean().idxmax() == "mel"


def test_the_rare_classes():
    recall = table("thresholds_recall").set_index("label")
    missed = recall[recall.baseline == 0]
    assert list(missed.index) == ["fish boat", "mussel boat"] and not missed["both ideas"].any()
    assert recall["test segments"][["fish boat", "sailboat"]].tolist() == [2, 1]


def test_the_verdicts(assert_says):
    claims = table("verdict_claims")
    assert claims.verdict.tolist() == ["contradicted"] * 6
    pruning, smoothness, *_ = claims.iloc
    assert_says(
        "10_verdict",
        f"from {pruning.low:+.1f} to {pruning.high:+.1f}",
        f"only one of {pruning.detectable:.1f} points",
        f"estimate is {smoothness.points:+.1f} points",
    )
    assert -0.5 < smoothness.high < 0
    assert claims.index[claims.paper - claims.high < 2.5].tolist() == [0, 4, 5]


def test_the_stronger_base(assert_says):
    (base,), (pruning, smoothness) = table("verdict_bases").iloc, table("verdict_stronger").iloc
    assert_says(
        "10_verdict",
        f"worth {base.points:.1f} points, with an interval from {base.low:.1f} to {base.high:.1f}",
        f"gains {pruning.points:.1f} points",
        f"from {pruning.low:+.1f} to {pruning.high:+.1f}",
        f"by {smoothness.points:+.1f} points",
    )
    assert pruning.verdict == smoothness.verdict == "contradicted"


def test_the_larger_scale(assert_says):
    quick, colab = (
        100 * table("verdict_recipes", scale=scale).groupby("recipe").accuracy.mean()
        for scale in ("quick", "colab")
    )
    assert_says(
        "10_verdict",
        f"from {quick.baseline:.1f} to {colab.baseline:.1f}%",
        f"{quick['both ideas']:.1f}% at `quick` and {colab['both ideas']:.1f}% at `colab`",
    )


def test_no_recipe_beats_the_full_size_baseline(assert_says):
    runs = table("thresholds_sweep", scale="paper").groupby(["method", "epsilon"])
    means = (100 * runs.accuracy.mean()).round(1)
    assert means["plain", 0] == means.max() == 64.9
    assert means["smooth", 1e-5] == 62.6
    assert runs.validation_accuracy.mean()["smooth"].drop(0).idxmax() == 1e-6
    assert_says(
        "10_verdict",
        f"At full size the baseline scores {means['plain', 0]}%",
        f"score {means['smooth', 1e-5]}%",
        f"which scores {means['smooth', 1e-6]}%",
    )
