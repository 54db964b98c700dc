"""Paper 2's equations and layers, against cases worked by hand."""

import math

import numpy as np
import pytest
import torch
from scipy.signal import stft
from torch import tensor
from torch.testing import assert_close

from uatrlib.timbre import losses
from uatrlib.timbre.adain import adain
from uatrlib.timbre.network import Autoencoder, Upsample
from uatrlib.timbre.quantizer import Quantizer, nearest_code, perplexity
from uatrlib.timbre.settings import TimbreSettings
from uatrlib.timbre.training import linear_decay


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def small_network(**changes):
    network = Autoencoder(TimbreSettings(width=8, blocks=2, codes=32, **changes))
    for parameter in network.parameters():
        parameter.data.normal_(0, 0.2)
    network(torch.randn(2, 1024))  # fills the codebooks
    return network.eval()


def test_adain_takes_the_styles_mean_and_deviation():
    z_c = tensor([[[1.0, 3.0], [0.0, -4.0]]])
    z_s = tensor([[[20.0, 0.0, 20.0, 0.0], [1.0, 3.0, 1.0, 3.0]]])
    assert_close(adain(z_c, z_s), tensor([[[0.0, 20.0], [3.0, 1.0]]]), atol=1e-4, rtol=0)


def test_adain_of_a_constant_channel_is_the_styles_mean():
    assert_close(adain(torch.ones(1, 1, 4), tensor([[[1.0, 5.0]]])), torch.full((1, 1, 4), 3.0))


def test_nearest_code_agrees_with_a_full_search():
    vectors, codebook = torch.randn(5000, 3).double(), torch.randn(40, 3).double()
    assert torch.equal(nearest_code(vectors, codebook), torch.cdist(vectors, codebook).argmin(1))


def test_quantizer_rounds_and_passes_the_gradient_straight_through():
    quantizer = Quantizer(2, 1).eval()
    quantizer.codebook[:] = tensor([[0.0], [1.0]])
    t = tensor([[[0.2, 0.7]]], requires_grad=True)
    q, commitment, index = quantizer(t)
    (q * tensor([2.0, 3.0])).sum().backward()
    assert_close(q, tensor([[[0.0, 1.0]]]))
    assert index.tolist() == [[0, 1]] and t.grad.tolist() == [[[2, 3]]]
    assert commitment.item() == pytest.approx((0.2**2 + 0.3**2) / 2)


def test_codebook_finds_clusters_and_restarts_a_dead_word():
    quantizer = Quantizer(2, 1)
    quantizer.codebook[:], quantizer.use[:] = tensor([[0.0], [1e3]]), 1
    for _ in range(300):
        quantizer(tensor([-3.0, 5.0]).repeat(1, 1, 50) + 0.1 * torch.randn(1, 1, 100))
    assert sorted(quantizer.codebook[:, 0].tolist()) == pytest.approx([-3, 5], abs=0.05)


def test_perplexity_counts_equally_busy_codewords():
    assert perplexity(tensor([5.0, 5.0, 5.0, 0.0])) == pytest.approx(3)


def test_spectral_convergence_agrees_with_scipy():
    y, x = torch.randn(2, 1, 4096)
    a, b = (np.abs(stft(v[0].numpy(), nperseg=1024, boundary="even")[2]) for v in (y, x))
    expected = np.linalg.norm(a - b) / np.linalg.norm(b)
    assert losses.spectral_convergence(y, x).item() == pytest.approx(expected, rel=1e-4)


def test_reconstruction_loss_of_a_halved_signal():
    x = torch.randn(1, 4096).sign()
    assert losses.reconstruction_loss(x / 2, x).item() == pytest.approx(0.5 + 0.5)


def test_equation_2():
    zero, features = torch.zeros(1, 2, 2), tensor([[[3.0, 3.0], [2.0, 6.0]]])
    ours, theirs = [[zero, features], [features, zero]], [[zero, zero], [zero, zero]]
    # Only each level's last layer is content; every layer is style.
    assert losses.content_loss(ours, theirs).item() == pytest.approx(math.sqrt(58 / 4))
    assert losses.style_loss(ours, theirs).item() == pytest.approx(2 * 7 / math.sqrt(2), abs=0.01)


def test_learning_rate_falls_to_a_tenth():
    assert [linear_decay(done) for done in (0, 0.5, 1)] == pytest.approx([1, 0.55, 0.1])


@pytest.mark.parametrize("factor", [2, 4])
def test_upsampling_turns_a_constant_into_a_constant_not_a_tone(factor):
    out = Upsample(3, 2, factor, taps=3)(torch.randn(1, 3, 1).expand(1, 3, 50))
    assert out.shape == (1, 2, 50 * factor)
    assert out[..., 12:-12].std(-1).max() < 1e-6


def test_three_levels_compress_by_4_8_and_16_and_any_length_comes_back():
    network = small_network()
    assert [level[-1].shape[-1] for level in network.encode(torch.randn(1, 1600))] == [
        400,
        200,
        100,
    ]
    assert network(torch.randn(2, 1001), torch.randn(2, 700)).shape == (2, 1001)


def test_the_style_enters_only_through_adain():
    content, a, b = torch.randn(3, 1, 1024)
    with_adain, without = small_network(), small_network(adain=False)
    assert not torch.allclose(with_adain(content, a), with_adain(content, 5 * b))
    assert torch.equal(without(content, a), without(content, 5 * b))


def test_without_the_quantizer_the_codebooks_do_not_matter():
    network, x = small_network(quantize=False), torch.randn(1, 1024)
    before = network(x)
    for quantizer in network.quantizers:
        quantizer.codebook.normal_()
    assert torch.equal(network(x), before)
