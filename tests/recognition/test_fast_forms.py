"""The forms that suit a GPU give the values of the obvious ones."""

import copy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from uatrlib.audio import add_noise, standardize
from uatrlib.features import Mel, decibels
from uatrlib.recognition.noisy_mel import HIGHEST_SNR_DB, NoisyMel
from uatrlib.recognition.stem import PoolAndRelu, folded_stem

SHAPES = [(9, 40), (16, 33), (7, 6), (1, 2)]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_folded_stem_has_the_values_gradients_and_averages_of_torch_layers(shape):
    torch.manual_seed(0)
    x = 2 + torch.randn(3, 1, *shape, dtype=torch.double)
    plain = nn.Sequential(nn.Conv2d(1, 5, 7, 2, 3, bias=False), nn.BatchNorm2d(5)).double()
    for parameter in plain.parameters():
        nn.init.normal_(parameter)
    ours = copy.deepcopy(plain)
    maps = folded_stem(x, ours[0].weight, ours[1]), plain(x)
    torch.testing.assert_close(*maps)
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())
    weights = torch.randn_like(maps[1])
    gradients = [
        torch.autograd.grad(y, list(layers.parameters()), weights)
        for y, layers in zip(maps, (ours, plain), strict=True)
    ]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_written_out_pool_is_torchs_even_where_values_tie(shape):
    torch.manual_seed(0)
    x = torch.randint(-9, 4, (3, *shape, 5)).double().requires_grad_()
    plain = F.max_pool2d(x.permute(0, 3, 1, 2), 3, 2, 1).relu().permute(0, 2, 3, 1)
    ours, weights = PoolAndRelu.apply(x), torch.randn_like(plain)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, weights) for y in (ours, plain)))


@pytest.mark.parametrize(("frame", "frame_pool"), [(400, 1), (441, 1), (442, 3)])
def test_half_precision_hides_under_the_faintest_noise_it_is_used_for(frame, frame_pool):
    torch.manual_seed(0)
    hum = standardize(torch.sin(0.05 * torch.arange(8000.0)).expand(2, -1))  # all power in one band
    x, mel = add_noise(hum, HIGHEST_SNR_DB), Mel(8000, frame, 200, 60, frame_pool)
    error_db = (decibels(NoisyMel(mel)(x)) - decibels(mel(x))).abs()
    assert error_db.mean() < 0.2  # chance alone moves a band of noise by 2 to 5 dB
