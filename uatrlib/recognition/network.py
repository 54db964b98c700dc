"""ResNet18 with multi-head attention in place of average pooling (section 4). Chapter 5."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from uatrlib.recognition.layers import StemConvolution, StemPool
from uatrlib.recognition.memory import MOST_CELLS, recomputing_forward


def convolution(channels_in: int, channels_out: int, size: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, size, stride, size // 2, bias=False),
        nn.BatchNorm2d(channels_out),
    )


class ResidualBlock(nn.Module):
    """Two convolutions that learn a correction to their input."""

    def __init__(self, channels_in: int, channels_out: int, stride: int):
        super().__init__()
        self.first = convolution(channels_in, channels_out, 3, stride)
        self.second = convolution(channels_out, channels_out, 3, 1)
        self.stride = stride
        self.shortcut = (
            nn.Identity() if stride == 1 else convolution(channels_in, channels_out, 1, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        # Slicing is the shortcut's stride. A strided 1×1 convolution corrupts memory in oneDNN.
        same = self.shortcut(x[..., :: self.stride, :: self.stride])
        return (self.second(self.first(x).relu_()) + same).relu_()


class AttentionPool(nn.Module):
    """The mean of the map asks (Q); each place offers a key (K) and a value (V).

    `[n, channels, rows, columns] -> [n, channels]`. Each row gets a learnt position, because
    a line's frequency says much about a ship. Columns get none, because its time says nothing.
    """

    def __init__(self, channels: int, rows: int, heads: int):
        super().__init__()
        self.heads = heads
        self.position = nn.Parameter(torch.randn(channels, rows, 1) / channels**0.5)
        self.query, self.key, self.value, self.output = (
            nn.Linear(channels, channels) for _ in range(4)
        )

    def forward(self, x: Tensor) -> Tensor:
        places = (x + self.position).flatten(2).mT  # [n, places, channels]
        q, k, v = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # [n, heads, places, size]
            for part in (self.query(places.mean(1, True)), self.key(places), self.value(places))
        )
        return self.output(F.scaled_dot_product_attention(q, k, v).flatten(1))


class Recogniser(nn.Module):
    """`[n, bands, frames]` to logits z `[n, classes]` and embeddings `[n, 8·width]`."""

    def __init__(self, bands: int, classes: int, width: int = 64, heads: int = 8):
        super().__init__()
        stem = nn.Sequential(StemConvolution(width), nn.BatchNorm2d(width))
        layers = [stem, StemPool(), nn.ReLU()]
        self.width = channels = width
        for stage, stride in enumerate((1, 2, 2, 2)):
            wider = width * 2**stage
            layers += [ResidualBlock(channels, wider, stride), ResidualBlock(wider, wider, 1)]
            channels = wider
        self.resnet = nn.Sequential(*layers)
        self.pool = AttentionPool(channels, math.ceil(bands / 32), heads)
        self.classifier = nn.Linear(channels, classes)
        self.pruning_layer = nn.Linear(channels, classes)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, spectrograms: Tensor) -> tuple[Tensor, Tensor]:
        # A CPU convolves three times as fast along long rows, and bands often outnumber frames.
        x = spectrograms.mT[:, None]
        too_large = self.training and x.numel() * self.width > MOST_CELLS
        maps = recomputing_forward(self.resnet, x) if too_large else self.resnet(x)
        embeddings = self.pool(maps.mT)
        return self.classifier(embeddings), embeddings


def upgrade_weights(state: dict[str, Tensor], stored_format: int) -> dict[str, Tensor]:
    """Stored weights for today's `Recogniser`. Format 1 had its kernels as bands × frames."""
    if stored_format > 1:
        return state
    return {name: value.mT if value.ndim == 4 else value for name, value in state.items()}
