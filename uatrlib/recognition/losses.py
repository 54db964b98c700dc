"""How the four methods of Table 1 differ: a second batch, and what it is held to. Chapter 7."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from uatrlib.recognition.augmentation import train_gan
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.regularization import Perturbation, smooth_loss, white_noise
from uatrlib.recognition.settings import Settings

SecondBatch = Callable[[np.ndarray, Tensor], list[Tensor]]


def second_batch_for(
    inputs: Inputs, train: np.ndarray, s: Settings, perturb: Perturbation | None
) -> SecondBatch:
    """What a method adds to each clean batch: nothing, generated samples or noisy copies."""
    if s.method == "plain":
        return lambda batch, y: []
    if s.method == "gan":
        generator = train_gan(inputs, train, s)
        return lambda batch, y: [generator(y[: math.ceil(s.gan_share * len(y))])]
    perturb = perturb or partial(white_noise, min_snr_db=s.min_snr_db, max_snr_db=s.max_snr_db)
    return lambda batch, y: [inputs.spectrogram(perturb(inputs.segments.waveforms(batch)))]


def method_loss(z: Tensor, y: Tensor, s: Settings) -> Tensor:
    """The loss for logits z of the clean batch followed by the second batch."""
    if s.method == "smooth":
        return smooth_loss(z[: len(y)], z[len(y) :], y, s.alpha)
    # Noisy and generated samples are taken at their word: they get the labels of their originals.
    return F.cross_entropy(z, torch.cat([y, y[: len(z) - len(y)]]))
