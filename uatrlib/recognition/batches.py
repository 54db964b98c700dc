"""The four methods of Table 1 differ in a second batch, and in what it is held to. Chapter 8."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from uatrlib.audio import rms
from uatrlib.errors import require_tensor
from uatrlib.recognition.augmentation import train_gan
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.regularization import Perturbation, smooth_loss, white_noise
from uatrlib.recognition.settings import Settings

KEPT_SAMPLES = 2**28  # a gigabyte of waveforms, which later epochs need not standardize again


class NoiseBank:
    """Gaussian noise that is drawn once, since on a CPU drawing it costs more than the network."""

    def __init__(self, rows: int, samples: int):
        self.samples = samples
        self.noise = torch.randn(2 * rows * samples)

    def take(self, rows: int) -> list[Tensor]:
        """`rows` stretches of `[samples]` from random places, no two of which overlap."""
        gaps = torch.randint(len(self.noise) - rows * self.samples + 1, (rows,)).sort().values
        starts = (gaps + self.samples * torch.arange(rows))[torch.randperm(rows)]
        return [self.noise[start : start + self.samples] for start in starts.tolist()]

    def add_to(self, x: Sequence[Tensor], min_snr_db: float, max_snr_db: float) -> Tensor:
        """What `white_noise` does, for waveforms that need not be stacked first."""
        snrs_db = torch.empty(len(x)).uniform_(min_snr_db, max_snr_db).tolist()
        noisy = torch.empty(len(x), self.samples)
        for row, noise, snr_db, out in zip(x, self.take(len(x)), snrs_db, noisy, strict=True):
            torch.add(row, noise, alpha=float(rms(row)) * 10 ** (-snr_db / 20), out=out)
        return noisy


class Batches:
    """What a method trains on: clean features, followed by noisy or generated ones."""

    def __init__(
        self, inputs: Inputs, train: np.ndarray, s: Settings, perturb: Perturbation | None
    ):
        self.inputs, self.s, self.perturb = inputs, s, perturb
        self.samples = s.crop_samples
        self.spectrogram: Callable[[Tensor], Tensor] = inputs.spectrogram
        example = inputs.segments.waveforms([0])[:, : self.samples]
        self.columns = inputs.spectrogram(example).shape[-1]
        self.generator = train_gan(inputs, train, s) if s.method == "gan" else None
        self.is_noisy = s.method in ("augment", "smooth")
        banked = self.is_noisy and not perturb and inputs.device.type == "cpu"
        self.bank = NoiseBank(s.batch_size, self.samples) if banked else None
        remember = functools.lru_cache(KEPT_SAMPLES // inputs.segments.samples)
        self.waveform = remember(lambda index: inputs.segments.waveforms([index]))

    def __call__(self, batch: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Features `[n + more, rows, columns]`, and the labels `[n]` of the clean ones."""
        x, y = self.inputs.clean(batch)
        if self.generator:
            x = torch.cat([x, self.generator(y[: math.ceil(self.s.gan_share * len(y))])])
        places = torch.rand(len(x)).tolist()
        x = crop(x, self.columns, places)
        if self.is_noisy:
            x = torch.cat([x, self._noisy(batch, places)])
        return x, y

    def _noisy(self, batch: Sequence[int], places: list[float]) -> Tensor:
        s, spectrogram = self.s, self.spectrogram
        if self.bank:
            pairs = zip(batch, places, strict=True)
            rows = [crop(self.waveform(i), self.samples, [place])[0] for i, place in pairs]
            return spectrogram(self.bank.add_to(rows, s.min_snr_db, s.max_snr_db))
        x = crop(self.inputs.segments.waveforms(batch), self.samples, places)
        if self.perturb:
            noisy = self.perturb(x)
            require_tensor("perturb", noisy, x.shape)
        else:
            noisy = white_noise(x, s.min_snr_db, s.max_snr_db)
        return spectrogram(noisy.to(x))


def crop(x: Tensor, length: int, places: list[float]) -> Tensor:
    """`length` of the last axis of each example, from a place between 0 (start) and 1 (end)."""
    spare = x.shape[-1] - length
    if not spare:
        return x
    starts = (round(place * spare) for place in places)
    return torch.stack([row.narrow(-1, i, length) for row, i in zip(x, starts, strict=True)])


def method_loss(z: Tensor, y: Tensor, s: Settings) -> Tensor:
    """The loss for logits z of the clean batch followed by the second batch."""
    if s.method == "smooth":
        return smooth_loss(z[: len(y)], z[len(y) :], y, s.alpha)
    # Noisy and generated samples are taken at their word: they get the labels of their originals.
    return F.cross_entropy(z, torch.cat([y, y[: len(z) - len(y)]]))
