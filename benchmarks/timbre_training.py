"""The seconds that both stages of timbre training take: ours, or with plain PyTorch parts.

The plain parts are the obvious forms, which chapters 12 and 13 write. Use an empty `UATR_STORE`.
Usage: python -m benchmarks.timbre_training plain|ours SCALE EPOCHS
"""

import sys
from contextlib import ExitStack
from unittest.mock import patch

import torch
from torch import Tensor
from torch.nn import functional as F

from uatrlib.allocator import reuse_freed_memory
from uatrlib.datasets.styles import load_styles
from uatrlib.experiments.timbre import timbre_settings, train_timbre
from uatrlib.timbre.filterbank import STRIDES, as_channels, responses
from uatrlib.timbre.network import Residual
from uatrlib.timbre.settings import RATE


def sum_sinusoids(
    frequency: Tensor, amplitude: Tensor, phase: Tensor, samples: int, rate: int
) -> Tensor:
    t = torch.arange(samples, device=frequency.device) / rate
    angle = 2 * torch.pi * frequency.float()[..., None] * t + phase.float()[..., None]
    return (amplitude.float()[..., None] * angle.sin()).sum(-2)


def split_bands(spectrum: Tensor, level: int) -> Tensor:
    samples = 2 * (spectrum.shape[-1] - 1)
    gains = responses(torch.fft.rfftfreq(samples, 1 / RATE, device=spectrum.device), level)[1:]
    z = torch.fft.ifft(2 * gains * spectrum[:, None], samples)
    return as_channels(z[..., :: STRIDES[level]])


def merge_bands(h: Tensor, level: int) -> Tensor:
    z, factor = torch.complex(h[:, 0::2], h[:, 1::2]), 4 if level == 0 else 2
    spaced = z.new_zeros(*z.shape[:2], factor * z.shape[2])
    spaced[..., ::factor] = factor * z
    hertz = torch.fft.fftfreq(spaced.shape[2], STRIDES[level] / factor / RATE, device=h.device)
    spectrum = torch.fft.fft(spaced) * responses(hertz, level)[-z.shape[1] :]
    return as_channels(torch.fft.ifft(spectrum.sum(1, keepdim=True)))


def residual(block: Residual, h: Tensor) -> Tensor:
    return h + block.mix(F.leaky_relu(block.dilated(h), 0.2))


def nearest_code(vectors: Tensor, codebook: Tensor) -> Tensor:
    return torch.cdist(vectors, codebook).argmin(1)


ADAM = torch.optim.Adam
PLAIN = {
    "uatrlib.simulation.narrowband.sum_sinusoids": sum_sinusoids,
    "uatrlib.timbre.network.split_bands": split_bands,
    "uatrlib.timbre.network.merge_bands": merge_bands,
    "uatrlib.timbre.network.Residual.forward": residual,
    "uatrlib.timbre.quantizer.nearest_code": nearest_code,
    "torch.optim.Adam": lambda parameters, fused: ADAM(parameters),
    "uatrlib.experiments.timbre.code_digest": lambda name: "plain",
}


def main(version: str, scale: str, epochs: str) -> None:
    if version == "ours":
        reuse_freed_memory()
    with ExitStack() as patches:
        for name, plain in PLAIN.items() if version == "plain" else ():
            patches.enter_context(patch(name, plain))
        run = train_timbre(timbre_settings(scale, epochs=epochs), load_styles())
    print(run.histories["rebuild"].loss.iloc[-1], "is the last loss of stage 1", file=sys.stderr)
    print(sum(history.seconds.sum() for history in run.histories.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
