"""`torch.compile`, for the runs in which it was measured to repay its minute of warming up."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.memory import MOST_CELLS
from uatrlib.recognition.settings import Settings

FEWEST_CELLS = 2**36  # in an epoch, times the width: 3,000 segments at the scale `paper`
FEWEST_EPOCHS = 10
BATCH_SIZES = 2  # as many as an epoch has


def repays_compiling(inputs: Inputs, segments: int, s: Settings) -> bool:
    """Whether this is a long run on Mel features, on an H100 or a later card."""
    cells = math.prod(inputs.shape) * s.width
    is_long = segments * cells >= FEWEST_CELLS and s.epochs >= FEWEST_EPOCHS
    is_usual = s.feature == "mel" and not s.crop_seconds and 2 * s.batch_size * cells <= MOST_CELLS
    on_card = inputs.device.type == "cuda"
    return is_long and is_usual and on_card and torch.cuda.get_device_capability()[0] >= 9


def compiled(function: Callable[[Tensor], Any]) -> Callable[[Tensor], Any]:
    """`function`, with fused kernels and TF32 products. Without a C compiler it runs as it is."""
    fused = torch.compile(function, dynamic=False, options={"comprehensive_padding": False})
    sizes: set[int] = set()

    def call(x: Tensor) -> Any:
        # Heavy pruning shrinks the batches, and the few that are left repay no new compilation.
        if len(x) not in sizes and len(sizes) == BATCH_SIZES:
            return function(x)
        sizes.add(len(x))
        tf32 = torch.backends.cuda.matmul.allow_tf32
        torch.backends.cuda.matmul.allow_tf32 = True
        try:
            with torch._dynamo.config.patch(suppress_errors=True), warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*complex operators")  # the FFT stays cuFFT's
                return fused(x)
        finally:
            torch.backends.cuda.matmul.allow_tf32 = tf32

    return call
