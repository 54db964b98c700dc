"""The ResNet's first two layers, in forms that give the same values and suit a GPU better."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class StemConvolution(nn.Conv2d):
    """7×7 with stride 2, on one channel. A GPU's tensor cores need eight channels or more."""

    def __init__(self, width: int):
        super().__init__(1, width, 7, 2, 3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) if x.is_cpu or not self.training else self.as_product(x)

    def as_product(self, x: Tensor) -> Tensor:
        """Each patch becomes a row of 8×8 values, and the kernel gets zeros to match."""
        if x.is_cuda and torch.is_autocast_enabled():  # before the patches multiply its size
            x = x.half()
        patches = F.pad(x[:, 0], (3, 4, 3, 4)).unfold(1, 8, 2).unfold(2, 8, 2).flatten(3)
        return F.linear(patches, F.pad(self.weight, (0, 1, 0, 1)).flatten(1)).permute(0, 3, 1, 2)


class StemPool(nn.MaxPool2d):
    """3×3 with stride 2. Compiled, its gradient is twice as fast if taken an axis at a time."""

    def __init__(self) -> None:
        super().__init__(3, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        compiled = self.training and torch.compiler.is_compiling()
        return self.by_axis(x) if compiled else super().forward(x)

    def by_axis(self, x: Tensor) -> Tensor:
        return F.max_pool2d(F.max_pool2d(x, (3, 1), (2, 1), (1, 0)), (1, 3), (1, 2), (0, 1))
