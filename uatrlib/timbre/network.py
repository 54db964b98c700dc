"""The paper's Fig. 1: three encoders, AdaIN and a codebook at each level, top-down decoding."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from uatrlib.timbre.adain import adain, instance_norm, sliding_statistics, statistics
from uatrlib.timbre.filterbank import BANDS, MARGIN, extend, merge_bands, split_bands
from uatrlib.timbre.quantizer import Quantizer
from uatrlib.timbre.settings import TimbreSettings

LEVELS = range(3)
Features = list[list[Tensor]]  # φ_ij: level i, layer j, each [batch, channels, time]


def add_noise_floor(content: Tensor, noise_db: float, white: Tensor | None = None) -> Tensor:
    """`[batch, samples]` plus white noise, so that AdaIN finds something in every band.

    `noise_db` counts from the content's median level, which a knock does not move.
    """
    white = torch.randn_like(content) if white is None else white
    power = F.avg_pool1d(content.square(), MARGIN).median(-1, keepdim=True).values
    return content + 10 ** (noise_db / 20) * power.clamp(min=1e-4).sqrt() * white


class Residual(nn.Module):
    """h + conv(act(dilated conv(h))), which starts as the identity.

    Bands may differ by 60 dB. So each is convolved alone, lest a loud one leak into a faint one,
    and without a bias, so that a faint one is treated like a loud one.
    """

    def __init__(self, bands: int, width: int, dilation: int) -> None:
        super().__init__()
        self.dilated = nn.Conv1d(
            2 * bands, width * bands, 3, 1, dilation, dilation, groups=bands, bias=False
        )
        self.mix = nn.Conv1d(width * bands, 2 * bands, 1, groups=bands, bias=False)
        nn.init.zeros_(self.mix.weight)

    def forward(self, h: Tensor) -> Tensor:
        # Convolutions with so few channels a group are slow. As matrix products they are not.
        (batch, _, steps), bands, gap = h.shape, self.mix.groups, self.dilated.dilation[0]
        padded = F.pad(h, (gap, gap))
        taps = torch.stack([padded[..., :steps], h, padded[..., -steps:]], 2)
        hidden = self.dilated.weight.view(bands, -1, 6) @ taps.view(batch, bands, 6, steps)
        return h + (self.mix.weight.view(bands, 2, -1) @ F.leaky_relu_(hidden, 0.2)).view_as(h)


def residual_blocks(bands: int, settings: TimbreSettings) -> nn.Sequential:
    return nn.Sequential(*(Residual(bands, settings.width, 3**j) for j in range(settings.blocks)))


class Autoencoder(nn.Module):
    """The hierarchical VQ-VAE (chapter 12) with AdaIN at each level (chapter 13)."""

    def __init__(self, settings: TimbreSettings) -> None:
        super().__init__()
        self.settings = settings
        self.encoders = nn.ModuleList(residual_blocks(BANDS, settings) for _ in LEVELS)
        self.quantizers = nn.ModuleList(Quantizer(settings.codes, 2) for _ in LEVELS)
        self.decoders = nn.ModuleList(residual_blocks(BANDS + (i < 2), settings) for i in LEVELS)

    def encode(self, x: Tensor) -> Features:
        """φ_ij(x) from waveforms `[batch, samples]`. Each level's last layer is z_i(x)."""
        spectrum = torch.fft.rfft(extend(x))
        phi = [[split_bands(spectrum, i)] for i in LEVELS]
        for layers, encoder in zip(phi, self.encoders, strict=True):
            for block in encoder.children():
                layers.append(block(layers[-1]))
        return phi

    def quantize(self, t: Tensor, level: int) -> tuple[Tensor, Tensor]:
        """Each band's pair of numbers becomes a codeword. Also gives the commitment loss."""
        if not self.settings.quantize:
            return t, t.new_zeros(())
        pairs, commitment, _ = self.quantizers[level](t.reshape(-1, 2, t.shape[-1]))
        return pairs.reshape(t.shape), commitment

    def decode(
        self, phi_c: Features, phi_s: Features | None, samples: int
    ) -> tuple[Tensor, Tensor]:
        """From the top level down, to waveforms `[batch, samples]` and the commitment loss."""
        measure = sliding_statistics if self.settings.sliding else statistics
        if phi_s is None or not self.settings.adain:
            phi_s = phi_c
        above: list[Tensor] = []
        commitments = []
        for i in reversed(LEVELS):
            z_c, z_s = phi_c[i][-1], phi_s[i][-1]
            if self.settings.adain_after_codebook:
                mu_s, sigma_s = measure(z_s)
                codewords, commitment = self.quantize(instance_norm(z_c, measure), i)
                t = torch.cat([*above, sigma_s * codewords + mu_s], 1)
            else:
                styled = z_c if z_s is z_c else adain(z_c, z_s, measure)
                t, commitment = self.quantize(torch.cat([*above, styled], 1), i)
            above = [merge_bands(self.decoders[i](t), i)]
            commitments.append(commitment)
        return above[0][:, 0, MARGIN : MARGIN + samples], torch.stack(commitments).sum()

    def forward(self, content: Tensor, style: Tensor | None = None) -> Tensor:
        """Rebuild `content` `[batch, samples]`, in the timbre of `style` if one is given."""
        phi_s = None if style is None else self.encode(style)
        return self.decode(self.encode(content), phi_s, content.shape[-1])[0]
