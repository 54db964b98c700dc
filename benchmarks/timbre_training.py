"""The seconds that both stages of timbre training take: ours, or with plain PyTorch parts.

Usage: python -m benchmarks.timbre_training plain|ours SCALE EPOCHS
"""

import sys
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import torch
import torch.nn.functional as F
from torch import Tensor

from uatrlib.datasets.styles import load_styles
from uatrlib.experiments.timbre import timbre_settings, train_timbre
from uatrlib.runtime import Precision
from uatrlib.timbre.network import TAPS


def sum_sinusoids(
    frequency: Tensor, amplitude: Tensor, phase: Tensor, samples: int, rate: int
) -> Tensor:
    t = torch.arange(samples, device=frequency.device) / rate
    angle = 2 * torch.pi * frequency.float()[..., None] * t + phase.float()[..., None]
    return (amplitude.float()[..., None] * angle.sin()).sum(-2)


def downsample(layer: Any, x: Tensor) -> Tensor:
    filters = (layer.filters * layer.window)[:, None]
    return F.conv1d(x[:, None], filters, stride=layer.stride, padding=TAPS // 2 * layer.stride)


def residual(layer: Any, h: Tensor) -> Tensor:
    return h + F.conv1d(F.leaky_relu(layer.dilated(h), 0.2), layer.mix[..., None])


ADAM = torch.optim.Adam
PLAIN = {
    "uatrlib.simulation.narrowband.sum_sinusoids": sum_sinusoids,
    "uatrlib.timbre.network.Downsample.forward": downsample,
    "uatrlib.timbre.network.Residual.forward": residual,
    "uatrlib.timbre.quantizer.nearest_code": lambda v, codebook: torch.cdist(v, codebook).argmin(1),
    "uatrlib.timbre.training.Precision": lambda device: Precision(torch.device("cpu")),
    "uatrlib.timbre.training.reuse_freed_memory": lambda: None,
    "torch.optim.Adam": lambda parameters, fused: ADAM(parameters),
}


def main(version: str, scale: str, epochs: str) -> None:
    with ExitStack() as patches:
        for name, plain in PLAIN.items() if version == "plain" else ():
            patches.enter_context(patch(name, plain))
        run = train_timbre(timbre_settings(scale, epochs=epochs), load_styles())
    print(sum(history.seconds.sum() for history in run.histories.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
