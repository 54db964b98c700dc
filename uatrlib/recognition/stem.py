"""The ResNet's first four layers in training, in a form that gives the same values faster on a GPU.

Their maps are as large as half of all the others together, so what counts is how often they are
read and written.
"""

import itertools
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

COLUMNS = 64  # a patch is padded to a size that fills a tensor core
SUMS_IN_FLOAT32 = torch.__version__ >= "2.8"  # a product of halves, by `out_dtype`
WINDOW = list(itertools.product(range(3), repeat=2))  # the places in a pooling window


def suits_folding(x: Tensor) -> bool:
    """Whether `x` meets half precision on a GPU, whose products can be summed in float32."""
    in_half = torch.is_autocast_enabled() and torch.get_autocast_dtype("cuda") == torch.float16
    return x.is_cuda and in_half and SUMS_IN_FLOAT32


def folded_stem(x: Tensor, kernels: Tensor, norm: nn.BatchNorm2d) -> Tensor:
    """A 7×7 convolution of stride 2 and its batch normalisation, as one matrix product.

    The convolution is linear, so the mean and variance of its maps follow from the moments of its
    patches. Known beforehand, they go into the weights, and the maps are written only once.
    """
    n, _, rows, columns = x.shape
    rows, columns = (rows + 1) // 2, (columns + 1) // 2
    shift = 0 if columns % 2 else 2  # a patch of 7×9 serves two neighbouring places
    padded = _in_memory(F.pad(x[:, 0], (3, 3, 3, 3)))
    patches = padded.unfold(1, 7, 2).unfold(2, 7 + shift, 2 + shift)
    spare = COLUMNS - 7 * (7 + shift)
    patches = F.pad(patches.reshape(-1, COLUMNS - spare), (0, spare), value=1)  # 1s carry the bias
    w = torch.stack([F.pad(kernels, (i, shift - i)).flatten(1) for i in range(0, shift + 1, 2)])
    w = F.pad(w, (0, spare))  # [places, channels, COLUMNS]

    wide: dict[str, Any] = {"out_dtype": torch.float32} if x.dtype == torch.float16 else {}
    moments = torch.mm(patches.T, patches, **wide) / len(patches)
    mean = (w * moments[-1]).sum(-1).mean(0)
    variance = (w[..., None] * moments * w[..., None, :]).sum((-2, -1)).mean(0) - mean * mean
    variance = variance.clamp_min(0)
    _track(norm, mean, variance, n * rows * columns)

    scale = norm.weight * (variance + norm.eps).rsqrt()
    w = scale[:, None] * w + F.pad((norm.bias - scale * mean)[:, None], (COLUMNS - 1, 0))
    return F.linear(patches, w.flatten(0, 1)).view(n, rows, columns, -1).permute(0, 3, 1, 2)


@torch.no_grad()
def _track(norm: Any, mean: Tensor, variance: Tensor, count: int) -> None:
    norm.running_mean.lerp_(mean, norm.momentum)
    norm.running_var.lerp_(variance * count / (count - 1), norm.momentum)
    norm.num_batches_tracked.add_(1)


def pool_and_relu(maps: Tensor) -> Tensor:
    """The largest of each 3×3 window, at a stride of 2, or zero if that is larger."""
    if not torch.compiler.is_compiling():
        return F.max_pool2d(maps, 3, 2, 1).relu()
    return PoolAndRelu.apply(maps.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class PoolAndRelu(torch.autograd.Function):
    """Written out for `[n, rows, columns, channels]`, so that it compiles to one pass each way."""

    @staticmethod
    def forward(saved: Any, maps: Tensor) -> Tensor:
        _, rows, columns, _ = saved.shape = maps.shape
        padded = F.pad(_in_memory(maps), (0, 0, 1, 1, 1, 1))
        largest, winner = maps.new_zeros(()), maps.new_full((), -1, dtype=torch.int8)
        for i, j in WINDOW:
            value = padded[:, i : i + rows : 2, j : j + columns : 2]
            winner = torch.where(value > largest, 3 * i + j, winner)
            largest = value.maximum(largest)
        saved.save_for_backward(winner)
        return largest

    @staticmethod
    def backward(saved: Any, gradient: Tensor) -> Tensor:
        """Each place lies in up to four windows, and gets the gradients of those that it won."""
        (winner,), (_, rows, columns, _) = saved.saved_tensors, saved.shape
        row = torch.arange(rows, device=gradient.device)[:, None]
        column = torch.arange(columns, device=gradient.device)
        total = gradient.new_zeros(())
        for down, across in itertools.product((0, 1), repeat=2):
            r, c = row // 2 + down, column // 2 + across  # the window
            i, j = row + 1 - 2 * r, column + 1 - 2 * c  # the place in it
            inside = (i >= 0) & (j >= 0) & (2 * r < rows) & (2 * c < columns)
            place = torch.where(inside, 3 * i + j, -2).to(torch.int8)[..., None]
            r, c = r.clamp_max((rows - 1) // 2), c.clamp_max((columns - 1) // 2)
            total = total + torch.where(winner[:, r, c] == place, gradient[:, r, c], 0)
        return _in_memory(total)


def _in_memory(x: Tensor) -> Tensor:
    """`x`, row by row. With its strides stated, the compiler neither skips nor repeats the copy."""
    x = x.contiguous()
    return x.as_strided(x.shape, x.stride())
