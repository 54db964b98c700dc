"""`torch.compile` for the two parts that take most of a large timbre network's time on a GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from uatrlib.speedups import compiled, is_recent_gpu
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.quantizer import Quantizer, nearest_code
from uatrlib.timbre.residual import Residual, corrected
from uatrlib.timbre.settings import TimbreSettings

FEWEST_SAMPLES = 2**31  # in a stage: 2,800 steps at the scale `paper`
# The compiler is to work the hidden channels out again wherever they are used, and not store them.
RECOMPUTE = {
    "realize_reads_threshold": 32,
    "realize_acc_reads_threshold": 32,
    "realize_opcount_threshold": 300,
}


def repays_compiling(s: TimbreSettings, steps: int, device: torch.device) -> bool:
    """Whether a stage of `steps` batches an epoch is long, and on an H100 or a later card."""
    return s.epochs * steps * s.batch_size * s.crop >= FEWEST_SAMPLES and is_recent_gpu(device)


@contextmanager
def fused(network: Autoencoder) -> Iterator[None]:
    """Within this block, the network's residual blocks and searches for codewords are compiled."""
    any_size = compiled(corrected, dynamic=True, **RECOMPUTE)

    def compiled_block(h: Tensor, dilated: Tensor, mix: Tensor, gap: int) -> Tensor:
        torch._dynamo.mark_static(dilated, [1, 2])
        torch._dynamo.mark_static(mix, [1, 2])
        return any_size(h, dilated, mix, gap)

    def use(block: Callable[..., Tensor], search: Callable[..., Tensor]) -> None:
        for module in network.modules():
            if isinstance(module, Residual):
                module.corrected = block
            elif isinstance(module, Quantizer):
                module.nearest_code = search

    use(compiled_block, compiled(nearest_code))
    try:
        with torch._dynamo.config.patch(recompile_limit=32):
            yield
    finally:
        use(corrected, nearest_code)
