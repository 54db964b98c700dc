"""The filter bank, the quantizer, AdaIN, the losses and the scores, against hand-worked values."""

import math

import pytest
import torch

from uatrlib.errors import InputError
from uatrlib.runtime import seeded
from uatrlib.simulation.machinery import Lines, Machinery
from uatrlib.simulation.narrowband import narrowband_signals, render
from uatrlib.timbre import losses, metrics
from uatrlib.timbre.adain import adain, sliding_statistics
from uatrlib.timbre.filterbank import STRIDES, responses, split_bands
from uatrlib.timbre.network import Autoencoder, Residual, add_noise_floor
from uatrlib.timbre.quantizer import Quantizer, nearest_code
from uatrlib.timbre.rivals import equaliser
from uatrlib.timbre.settings import TimbreSettings

TIME = torch.arange(48_000, dtype=torch.float64) / 16_000


@pytest.fixture(autouse=True)
def same_noise():
    with seeded(0):
        yield


def tone(hertz):
    return torch.cos(2 * math.pi * hertz * TIME).float()[None]


def lines_at(*hertz):
    frequency = torch.tensor([hertz], dtype=torch.float64)
    return Lines(frequency, torch.ones_like(frequency), torch.zeros_like(frequency))


@pytest.mark.parametrize(("hertz", "level", "band"), [(31, 2, 5), (250, 1, 4), (5040, 0, 7)])
def test_a_tone_becomes_a_cosine_and_a_sine_in_one_band(hertz, level, band):
    z = split_bands(torch.fft.rfft(tone(hertz)), level)[0]
    angle = 2 * math.pi * hertz * TIME[:: STRIDES[level]]
    expected = torch.zeros_like(z)
    expected[2 * band], expected[2 * band + 1] = angle.cos(), angle.sin()
    assert torch.allclose(z, expected, atol=1e-4)


def test_the_squared_gains_add_to_one():
    hertz = torch.linspace(0.1, 8000, 20_001)
    total = sum(responses(hertz, level)[1:].square().sum(0) for level in range(3))
    assert torch.allclose(total, torch.ones(()), atol=1e-4)


@pytest.mark.parametrize("samples", [16_000, 12_345])
@pytest.mark.parametrize("after", [False, True])
def test_without_a_codebook_a_new_network_gives_its_input_back(samples, after):
    x = (torch.randn(2, 48_000) / 10 + tone(20) + tone(89) + tone(891))[:, :samples]
    settings = TimbreSettings(width=2, blocks=1, quantize=False, adain_after_codebook=after)
    assert torch.allclose(Autoencoder(settings)(x), x, atol=0.02)


def test_a_residual_block_is_its_two_convolutions():
    block, h = Residual(bands=3, width=5, dilation=3), torch.randn(2, 6, 40)
    torch.nn.init.normal_(block.mix.weight)
    plain = h + block.mix(torch.nn.functional.leaky_relu(block.dilated(h), 0.2))
    assert torch.allclose(block(h), plain, atol=1e-5)


def test_adain_by_hand():
    content, style = torch.tensor([[[1.0, 3, 1, 3]]]), torch.tensor([[[0.0, 10]]])
    assert torch.allclose(adain(content, style), torch.tensor([[[0.0, 10, 0, 10]]]), atol=1e-4)
    assert adain(torch.ones(1, 1, 4), style).tolist() == [[[5, 5, 5, 5]]]


def test_sliding_sigma_follows_all_bands_and_overlooks_one():
    z = torch.randn(1, 20, 12_000) * torch.logspace(0, -2, 10).repeat_interleave(2)[:, None]
    z[..., 2000:3000] *= 10
    z[:, 4:6, 6000:8000] *= 10
    sigma = sliding_statistics(z)[1][0, 4] / 10 ** (-4 / 9)
    assert sigma[[500, 2500, 7000]].tolist() == pytest.approx([1, 10, 1], rel=0.15)


def test_a_long_gap_does_not_whiten_the_style():
    z = torch.randn(1, 20, 12_000) * torch.logspace(0, -2, 10).repeat_interleave(2)[:, None]
    z[..., 3000:] = 0
    sigma = sliding_statistics(z)[1][0]
    assert float(sigma[0, 1000] / sigma[-1, 1000]) == pytest.approx(100, rel=0.1)
    assert sigma[:, 6000].max() < 0.01


def test_the_noise_floor_counts_from_a_level_that_a_knock_does_not_move():
    knocked = tone(100) + 100 * (TIME < 0.05)
    noise = add_noise_floor(knocked, -20) - knocked
    assert float(noise.std()) == pytest.approx(0.1 * 0.5**0.5, rel=0.02)


def test_the_nearest_code_is_that_of_a_table_of_distances():
    vectors, codebook = torch.randn(9000, 2), torch.randn(40, 2)
    distances = torch.cdist(vectors.double(), codebook.double())
    chosen = distances.gather(1, nearest_code(vectors, codebook)[:, None])[:, 0]
    assert torch.allclose(chosen, distances.amin(1), atol=1e-4)


def test_a_codebook_finds_clusters_and_passes_the_gradient_straight_through():
    quantizer, centres = Quantizer(2, 1), torch.tensor([-3.0, 5]).repeat(100)
    for _ in range(200):
        quantizer((centres + 0.1 * torch.randn(200))[None, None])
    assert sorted(quantizer.codebook[:, 0].tolist()) == pytest.approx([-3, 5], abs=0.05)
    t = torch.tensor([[[-1.0, 4]]], requires_grad=True)
    before = quantizer.codebook.clone()
    quantized, commitment, _ = quantizer.eval()(t)
    (quantized * torch.tensor([2.0, 7])).sum().backward()
    assert t.grad.tolist() == [[[2, 7]]] and quantizer.codebook.equal(before)
    assert commitment.item() == pytest.approx((4 + 1) / 2, abs=0.15)


def test_the_losses_by_hand():
    x = torch.randn(2, 4000)
    assert float(losses.reconstruction_loss(0.5 * x, x)) == pytest.approx(0.5 * 0.8 + 0.5, abs=0.02)
    z = torch.tensor([[[-1.0, 1], [-1, 1]]])
    assert float(losses.content_loss([[z, z + 3]] * 2, [[z + 9, z]] * 2)) == pytest.approx(6)
    assert float(losses.style_loss([[3 * z + 1, z]], [[z, z]])) == pytest.approx(1 + 2)


def test_scores_of_a_known_mixture():
    lines, noise = lines_at(300, 1000), torch.randn(1, 48_000)
    c = render(lines)
    scores = metrics.transfer_scores(0.6 * c + 0.8 * noise, c, noise, lines)
    assert float(scores["time_correlation"]) == pytest.approx(0.6, abs=0.02)
    assert float(scores["mfr"]) == pytest.approx(0.6, abs=0.06)
    assert (scores["visible_lines"], scores["false_lines"]) == (1, 0)
    assert metrics.false_lines(c, lines) == 0
    swapped = tone(300) + tone(2000) + noise
    assert (metrics.visible_lines(swapped, lines), metrics.false_lines(swapped, lines)) == (0.5, 1)


def test_the_shape_error_of_a_known_tilt():
    white = torch.randn(1, 48_000)
    tilted = torch.fft.irfft(torch.fft.rfft(white) * torch.arange(24_001.0).sqrt())
    # 1 dB more in each of 28 bands: the mean distance from the middle one is 7 dB.
    assert float(metrics.shape_error(5 * tilted, white)) == pytest.approx(7, abs=0.2)
    assert metrics.shape_error(equaliser(tone(100), tilted), tilted) < 0.7


def test_a_simulated_ship_is_the_same_in_any_company():
    alone, among = narrowband_signals(range(3, 4), 2), narrowband_signals(range(5), 2)
    assert alone.frequency.equal(among.frequency[6:8]) and among.frequency.max() <= 6000


@pytest.mark.parametrize(
    ("name", "value"),
    [("stroke", 3), ("rpm", 0), ("rpm", math.nan), ("cylinders", 2.5), ("blades", 1)]
    + [("gear_ratio", -1), ("gear_ratio", math.inf)],
)
def test_impossible_machinery_is_refused(name, value):
    sound = {"rpm": 900, "cylinders": 6, "stroke": 4, "gear_ratio": 3, "blades": 4}
    with pytest.raises(InputError, match=name):
        Machinery(**sound | {name: value})
