"""The paper's Fig. 1: three encoders, AdaIN and a codebook at each level, top-down decoding."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from uatrlib.timbre.adain import adain
from uatrlib.timbre.quantizer import Quantizer
from uatrlib.timbre.settings import TimbreSettings

STRIDES = (4, 8, 16)  # samples to a feature vector, from the lowest level to the highest
TAPS = 9  # feature vectors that a resampling filter spans


class Downsample(nn.Module):
    """Waveform [batch, samples] to features [batch, channels, samples / stride].

    Each learnt filter spans several strides under a Hann window, so it can pass a narrow band and
    keep the rest from aliasing.
    """

    window: Tensor

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.stride, taps = stride, TAPS * stride
        self.register_buffer("window", torch.hann_window(taps + 2, False)[1:-1], persistent=False)
        self.filters = nn.Parameter(torch.randn(channels, taps) / taps**0.5)

    def forward(self, x: Tensor) -> Tensor:
        margin = TAPS // 2 * self.stride
        frames = F.pad(x, (margin, margin)).unfold(-1, len(self.window), self.stride)
        return (frames @ (self.filters * self.window).T).transpose(1, 2).contiguous()


class Upsample(nn.Module):
    """[batch, inputs, time] to [batch, outputs, time × factor], without false lines.

    A convolution writes `factor` neighbouring samples at once. On its own that turns a constant
    into a tone at the input's rate; a moving average over `factor` samples has its zeros there.
    """

    def __init__(self, inputs: int, outputs: int, factor: int, taps: int) -> None:
        super().__init__()
        self.factor = factor
        self.convolution = nn.Conv1d(inputs, outputs * factor, taps, padding=taps // 2)

    def forward(self, h: Tensor) -> Tensor:
        h = self.convolution(h).unflatten(1, (-1, self.factor)).transpose(2, 3).flatten(2)
        length, h = h.shape[-1], F.pad(h, (self.factor // 2, self.factor // 2))
        return (
            sum((h[..., i : i + length] for i in range(1, self.factor)), h[..., :length])
            / self.factor
        )


class Residual(nn.Module):
    """h + conv(act(dilated conv(h))), which starts as the identity."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.dilated = nn.Conv1d(channels, channels, 3, padding=dilation, dilation=dilation)
        self.mix = nn.Parameter(torch.zeros(channels, channels))

    def forward(self, h: Tensor) -> Tensor:
        return h.baddbmm(self.mix.expand(len(h), -1, -1), F.leaky_relu(self.dilated(h), 0.2))


def residual_stack(settings: TimbreSettings) -> list[nn.Module]:
    return [Residual(settings.width, 3**i) for i in range(settings.blocks)]


class Encoder(nn.Module):
    """One level's encoder. It reads the waveform itself, not the level below: it is decoupled."""

    def __init__(self, settings: TimbreSettings, stride: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList([Downsample(settings.width, stride), *residual_stack(settings)])

    def forward(self, x: Tensor) -> list[Tensor]:
        """φ_j(x) for every layer j, each [batch, width, samples / stride]. The last is z(x)."""
        phi = []
        for layer in self.layers:
            x = layer(x)
            phi.append(x)
        return phi


class Decoded(NamedTuple):
    waveform: Tensor  # [batch, samples]
    commitment: Tensor  # how far the features lay from their codewords
    indices: list[Tensor]  # the chosen codewords, lowest level first


class Autoencoder(nn.Module):
    """The hierarchical VQ-VAE (chapter 11) with AdaIN at each level (chapter 12)."""

    def __init__(self, settings: TimbreSettings) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.encoders = nn.ModuleList(Encoder(settings, stride) for stride in STRIDES)
        self.quantizers = nn.ModuleList(Quantizer(settings.codes, width) for _ in STRIDES)
        ends = [
            Upsample(width, 1, 4, TAPS),
            Upsample(width, width, 2, 3),
            Upsample(width, width, 2, 3),
        ]
        self.decoders = nn.ModuleList(nn.Sequential(*residual_stack(settings), up) for up in ends)
        # Spectral convergence is deaf to sign, so a random start can settle on an upside-down
        # waveform. From silence, the L1 loss takes the first step and sets the sign.
        for parameter in ends[0].parameters():
            nn.init.zeros_(parameter)

    def encode(self, x: Tensor) -> list[list[Tensor]]:
        """φ_ij(x) for level i and layer j, from waveforms [batch, samples]."""
        x = F.pad(x, (0, -x.shape[-1] % STRIDES[-1]))
        return [encoder(x) for encoder in self.encoders]

    def decode(self, phi_c: list[list[Tensor]], phi_s: list[list[Tensor]] | None = None) -> Decoded:
        """From the top level down: restyle, add what came from above, quantize, decode."""
        above = commitment = phi_c[0][0].new_zeros(())
        indices: list[Tensor] = []
        for i in reversed(range(len(STRIDES))):
            t = phi_c[i][-1]
            if phi_s is not None and self.settings.adain:
                t = adain(t, phi_s[i][-1])
            t = t + above
            if self.settings.quantize:
                t, distance, index = self.quantizers[i](t)
                commitment, indices = commitment + distance, [index, *indices]
            above = self.decoders[i](t)
        return Decoded(above[:, 0].float(), commitment, indices)

    def forward(self, content: Tensor, style: Tensor | None = None) -> Tensor:
        """Rebuild `content` [batch, samples], in the timbre of `style` if one is given."""
        phi_s = None if style is None else self.encode(style)
        return self.decode(self.encode(content), phi_s).waveform[:, : content.shape[-1]]
