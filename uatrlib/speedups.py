"""Two ways to speed up a long run on a recent GPU: fusing its kernels, and replaying them."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def is_recent_gpu(device: torch.device) -> bool:
    """Whether this is an H100 or a later card: the kind on which both ways were measured."""
    return device.type == "cuda" and torch.cuda.get_device_capability()[0] >= 9


def compiled(
    function: Callable[..., Any], dynamic: bool = False, **options: Any
) -> Callable[..., Any]:
    """`function`, with fused kernels. Without a C compiler it runs as it is."""
    options["comprehensive_padding"] = False
    fused = torch.compile(function, dynamic=dynamic, options=options)

    def call(*arguments: Any) -> Any:
        with torch._dynamo.config.patch(suppress_errors=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*complex operators")  # an FFT stays cuFFT's
            return fused(*arguments)

    return call


class Replayed:
    """A step of many small kernels, recorded as a CUDA graph so that Python need not launch each.

    `step` takes tensors of the same shapes each time, and never waits for the GPU. What it returns
    is overwritten by the next call.
    """

    ORDINARY_CALLS = 3  # in which kernels are compiled, and FFTs planned

    def __init__(self, step: Callable[..., Any]) -> None:
        self.step, self.calls = step, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, *batch: Tensor) -> Any:
        self.calls += 1
        if self.calls <= self.ORDINARY_CALLS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                result = self.step(*batch)
            torch.cuda.synchronize()
            return result
        if self.calls == self.ORDINARY_CALLS + 1:
            self.batch = [x.clone() for x in batch]
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.result = self.step(*self.batch)
        for recorded, x in zip(self.batch, batch, strict=True):
            recorded.copy_(x)
        self.graph.replay()
        return self.result
