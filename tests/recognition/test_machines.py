"""What the recogniser needs of a 15 GB card and of a laptop without AVX-512."""

import os
import subprocess
import sys
import weakref
from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from uatrlib.recognition import network
from uatrlib.recognition.compiling import repays_compiling
from uatrlib.recognition.inputs import Spectrogram
from uatrlib.recognition.layers import StemConvolution, StemPool
from uatrlib.recognition.settings import Settings


class PeakMemory(TorchDispatchMode):
    """Counts the bytes of every tensor that is alive, forwards and backwards."""

    def __init__(self):
        super().__init__()
        self.alive, self.peak = {}, 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        out = op(*args, **kwargs or {})
        for tensor in tree_leaves(out):
            if (
                isinstance(tensor, torch.Tensor)
                and id(s := tensor.untyped_storage()) not in self.alive
            ):
                self.alive[id(s)] = s.nbytes()
                weakref.finalize(s, self.alive.pop, id(s))
        self.peak = max(self.peak, sum(self.alive.values()))
        return out


def gigabytes_of_a_smooth_step(feature):
    """The largest row of Table 1: clean and noisy segments in one batch, in half precision."""
    s = Settings(feature=feature)
    shape = Spectrogram(s)(torch.zeros(1, s.crop_samples)).shape[1:]
    with torch.device("meta"):
        model = network.Recogniser(shape[0], 9).half()
        with PeakMemory() as memory:
            x = torch.empty(2 * s.batch_size, *shape, dtype=torch.half)
            model(x)[0].sum().backward()
    return memory.peak / 1e9


@pytest.mark.parametrize("feature", ["mel", "stft", "cqt"])
def test_every_row_of_table_1_fits_a_t4(feature):
    # Of 15 GB, half is left for the weights, cuDNN, and audio and features kept on the card.
    assert 3 < gigabytes_of_a_smooth_step(feature) < 7.5


def test_recomputing_changes_no_logit_and_no_gradient(monkeypatch):
    def step():
        torch.manual_seed(0)
        model = network.Recogniser(40, 3, width=24).double()
        z = model(torch.randn(4, 40, 9).double())[0]
        return z, *torch.autograd.grad(z.square().sum(), list(model.resnet.parameters()))

    plain = step()
    monkeypatch.setattr(network, "MOST_CELLS", 0)
    torch.testing.assert_close(step(), plain)


def test_narrow_networks_train_with_avx2_alone():
    script = """
import torch
from uatrlib import Recogniser
for width in (1, 2, 3, 4, 5, 6, 7, 12, 16):
    model = Recogniser(256, 4, width)
    for _ in range(3):
        model(torch.randn(30, 256, 16))[0].sum().backward()
"""
    env = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2", "OMP_NUM_THREADS": "1"}
    assert subprocess.run([sys.executable, "-c", script], env=env).returncode == 0


@pytest.mark.parametrize("shape", [(9, 40), (16, 33), (1, 2)])
def test_the_forms_for_a_gpu_have_the_values_and_gradients_of_torch_layers(shape):
    torch.manual_seed(0)
    x = torch.randn(3, 1, *shape, dtype=torch.double)
    stem = StemConvolution(5).double()
    plain = F.max_pool2d(F.conv2d(x, stem.weight, None, 2, 3), 3, 2, 1)
    ours = StemPool().by_axis(stem.as_product(x))
    torch.testing.assert_close(ours, plain)
    gradients = [torch.autograd.grad(y.square().sum(), stem.weight) for y in (ours, plain)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("card", "segments", "changes", "expected"),
    [
        (9, 11_000, {}, True),  # DeepShip
        (9, 500, {}, False),  # ShipsEar
        (7, 11_000, {}, False),
        (9, 11_000, {"epochs": 3}, False),
        (9, 11_000, {"batch_size": 128}, False),
    ],
)
def test_only_long_runs_on_new_cards_are_compiled(card, segments, changes, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (card, 0))
    inputs = SimpleNamespace(shape=(300, 1199), device=torch.device("cuda"))
    assert repays_compiling(inputs, segments, Settings(**changes)) == expected
