"""`torch.compile`, for the runs in which it was measured to repay its minute of warming up."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from uatrlib.audio import standardize
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.memory import MOST_CELLS
from uatrlib.recognition.noisy_mel import HIGHEST_SNR_DB, NoisyMel
from uatrlib.recognition.regularization import white_noise
from uatrlib.recognition.settings import Settings
from uatrlib.speedups import compiled, is_recent_gpu

FEWEST_CELLS = 2**36  # in an epoch, times the width: 3,000 segments at the scale `paper`
FEWEST_EPOCHS = 10
BATCH_SIZES = 2  # as many as an epoch has


def repays_compiling(inputs: Inputs, segments: int, s: Settings) -> bool:
    """Whether this is a long run on Mel features, on an H100 or a later card."""
    cells = math.prod(inputs.shape) * s.width
    is_long = segments * cells >= FEWEST_CELLS and s.epochs >= FEWEST_EPOCHS
    is_usual = s.feature == "mel" and not s.crop_seconds and 2 * s.batch_size * cells <= MOST_CELLS
    return is_long and is_usual and is_recent_gpu(inputs.device)


def compiled_for_batches(function: Callable[[Tensor], Any]) -> Callable[[Tensor], Any]:
    """`function`, compiled for the first sizes of batch that it meets."""
    fused = compiled(function)
    sizes: set[int] = set()

    def call(x: Tensor) -> Any:
        # Heavy pruning shrinks the batches, and the few that are left repay no new compilation.
        if len(x) not in sizes and len(sizes) == BATCH_SIZES:
            return function(x)
        sizes.add(len(x))
        return fused(x)

    return call


def compiled_noisy_features(inputs: Inputs, s: Settings) -> Callable[[Tensor], Tensor]:
    """From waveforms as they were recorded to the features of their noisy copies."""
    spectrogram: Any = copy.deepcopy(inputs.spectrogram)
    if s.max_snr_db <= HIGHEST_SNR_DB:
        spectrogram.power = NoisyMel(spectrogram.power)
    lowest, highest = s.min_snr_db, s.max_snr_db
    return compiled_for_batches(lambda x: spectrogram(white_noise(standardize(x), lowest, highest)))


@contextmanager
def tuned() -> Iterator[None]:
    """Within this block, cuDNN times its ways to convolve, and keeps the fastest."""
    before, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, True
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = before
