"""The scores, the baseline and the excitation, on signals whose answers are known."""

import pytest
import torch
from torch import tensor

from uatrlib.experiments.recorded import read_recorded
from uatrlib.experiments.timbre_claims import claims, goals
from uatrlib.experiments.timbre_scores import (
    HERTZ,
    SAMPLES,
    Pairs,
    baseline_at,
    coloured_noise,
    score,
    sine,
    small_craft,
    table_1,
    with_chirp,
    with_fades,
    with_tone,
)
from uatrlib.simulation.machinery import Lines
from uatrlib.simulation.narrowband import narrowband_signals, render
from uatrlib.timbre import metrics
from uatrlib.timbre.bands import CENTRES, band_shares, decibels, equalize
from uatrlib.timbre.excitation import clean_lines, impose_envelope
from uatrlib.timbre.model import load_model


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def pairs():
    lines = narrowband_signals(range(5000, 5008), 1)  # ships beyond any that were trained on
    return Pairs(lines, render(lines), with_tone(small_craft(8)))


def mask_at(*hertz):
    frequency = tensor([hertz], dtype=torch.float64)
    return metrics.line_mask(Lines(frequency, torch.ones_like(frequency), 0 * frequency), SAMPLES)


def test_mask_covers_a_line_and_ignores_unused_places():
    lines = Lines(tensor([[100.0, 0.0]]), tensor([[1.0, 0.0]]), torch.zeros(1, 2))
    assert metrics.line_mask(lines, SAMPLES)[0].nonzero()[:, 0].tolist() == [299, 300, 301]


def test_mfr_of_a_line_that_keeps_a_quarter_of_the_power_at_any_volume():
    c = sine(600)[None]
    y = 7 * (c + 3**0.5 * sine(2000))
    assert metrics.masked_frequency_ratio(y, c, mask_at(600)).item() == pytest.approx(0.5, abs=1e-3)
    assert metrics.correlation(y, c).item() == pytest.approx(0.5, abs=1e-3)


def test_line_gain_sees_the_phase_and_which_line_was_lost():
    c = (sine(50) + sine(600))[None]
    gains = [metrics.line_gain(-sine(600)[None], c, mask_at(f)).item() for f in (50, 600)]
    assert gains == pytest.approx([0, -(2**0.5)], abs=1e-3)


def test_white_noise_rises_a_decibel_a_band_and_a_sine_fills_one():
    level = decibels(band_shares(torch.randn(32, SAMPLES)).mean(0))[1:-1]
    assert level.diff()[12:].tolist() == pytest.approx([1.0] * 15, abs=0.3)
    assert band_shares(sine(1000))[1:-1][CENTRES == 1000].item() == pytest.approx(1, abs=1e-4)


def test_shape_error_between_white_and_pink_noise():
    # The gap climbs 1 dB a band over 28 bands, so it lies 7 dB from its median on average.
    pink = coloured_noise(16, 1 / HERTZ.clamp(min=1))
    error = metrics.shape_error(100 * torch.randn(16, SAMPLES), pink).mean()
    assert error.item() == pytest.approx(7, abs=0.4)


def test_equalize_reaches_the_wanted_shape():
    style = small_craft(4)
    shaped = equalize(torch.randn(4, SAMPLES), band_shares(style))
    assert metrics.shape_error(shaped, style).max() < 0.3


def test_log_spectral_distance_of_ten_times_the_amplitude():
    x = torch.randn(1, 8192)
    assert metrics.log_spectral_distance(10 * x, x).item() == pytest.approx(2, abs=1e-3)


def test_stray_lines_are_told_apart():
    c, s = sine(600)[None], torch.randn(1, SAMPLES) + sine(1000) + sine(3000)
    y = torch.randn(1, SAMPLES) + c + sine(1000) + sine(2000) + sine(4000)
    assert [x.item() for x in metrics.stray_lines(y, c, s)] == [0.5, 2]


def test_envelope_carries_a_fade_but_not_a_chirp():
    style, noise = torch.randn(2, 1, SAMPLES)
    faded = with_fades(style)
    swell = metrics.loudness(impose_envelope(noise, faded))
    assert metrics.correlation(swell, metrics.loudness(faded)) > 0.97
    plain, swept = (impose_envelope(noise, s) for s in (style, with_chirp(style)))
    assert metrics.correlation(plain, swept) > 0.99


def test_copying_either_input_is_caught(pairs):
    content, style = score(lambda c, s: c, pairs), score(lambda c, s: s, pairs)
    assert content["mfr"] == pytest.approx(1) and content["shape_error_db"] > 10
    assert style["shape_error_db"] == pytest.approx(0, abs=1e-3)
    assert style["style_correlation"] == pytest.approx(1) and style["leaked_lines"] == 1


def test_shipped_model_meets_its_goals_on_styles_unlike_its_training(pairs):
    ours = score(load_model(), pairs)
    rival = score(baseline_at(ours["time_correlation"]), pairs)
    assert rival["time_correlation"] == pytest.approx(ours["time_correlation"], abs=0.01)
    assert ours["mfr"] >= 0.72 and ours["time_correlation"] >= 0.70
    assert ours["shape_error_db"] < rival["shape_error_db"]
    assert ours["low_line_gain"] >= 0.95 * ours["high_line_gain"]
    assert ours["fade_correlation"] > 0.9 > 0.3 > rival["fade_correlation"]
    assert (
        ours["false_lines"] < 0.1 and ours["leaked_lines"] == 0 and ours["style_correlation"] < 0.05
    )


def test_table_1_is_zero_for_the_styles_themselves(pairs):
    methods = {"style": lambda c, s: s, "content": lambda c, s: c}
    table = table_1(load_model().autoencoder, methods, pairs)
    assert table.xs("style", level="signal").abs().max().max() < 0.01
    assert table.loc[("L1", "content"), "median"] < -0.05  # this judge knows lines, not hiss


def test_verdicts_follow_the_scores():
    scores, medians = read_recorded("timbre_scores")[0], read_recorded("timbre_table_1")[0]
    high, low = scores.assign(mfr=0.73, leaked_lines=0.5), scores.assign(mfr=0.71, leaked_lines=0.0)
    assert [goals(s).Verdict[0] for s in (high, low)] == ["met", "missed"]
    assert [claims(s, medians).Verdict[4] for s in (high, low)] == ["not reproduced", "reproduced"]


def test_cleaning_removes_a_false_line_inside_a_band_and_restores_a_weak_one():
    content = (sine(50) + sine(3900))[None]
    decoded = 0.2 * sine(50) + sine(3900) + sine(4100) + sine(2000)
    assert metrics.correlation(clean_lines(decoded[None], content), content) > 0.999
