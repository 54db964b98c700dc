"""The paper's GAN baseline (section 3.2): a class-conditional spectrogram generator. Chapter 7.

The paper gives no design. This is a small convolutional pair with the hinge loss, spectral
normalisation and a projection discriminator, the usual recipe for little data.
"""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import progress, seed_everything

LATENT = 32
STAGES = 3


def _coarse(size: int) -> int:
    return math.ceil(size / 2**STAGES)


class Generator(nn.Module):
    """Labels `[n]` to new spectrograms `[n, bands, frames]`.

    Time is only a convolution axis, since a ship sounds much the same throughout a segment.
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: tuple[int, ...], classes: int, width: int):
        super().__init__()
        self.bands, self.frames = shape
        self.label = nn.Embedding(classes, LATENT)
        self.seed_column = nn.Linear(2 * LATENT, 2 * width * _coarse(self.bands))
        self.stages = nn.ModuleList(
            nn.Conv2d(before, after, 3, padding=1, padding_mode="replicate")
            for before, after in ((2 * width, width), (width, width // 2 + 1), (width // 2 + 1, 1))
        )
        self.grain = nn.Parameter(torch.full((STAGES,), 0.1))
        self.register_buffer("mean", torch.zeros(self.bands, 1))
        self.register_buffer("spread", torch.ones(()))

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.cat([self.label(labels), torch.randn_like(self.label(labels))], 1)
        x = self.seed_column(code).view(len(labels), -1, _coarse(self.bands), 1)
        x = x.expand(-1, -1, -1, _coarse(self.frames))
        for stage, grain in zip(self.stages, self.grain, strict=True):
            x = stage(F.interpolate(F.leaky_relu(x, 0.2), scale_factor=2))
            x = x + grain * torch.randn_like(x[:, :1])
        return self.mean + self.spread * x[:, 0, : self.bands, : self.frames]


class Discriminator(nn.Module):
    """How real a spectrogram looks as one of its class: `[n]`."""

    def __init__(self, bands: int, classes: int, width: int):
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in ((1, width // 2 + 1), (width // 2 + 1, width), (width, 2 * width)):
            layers += [spectral_norm(nn.Conv2d(before, after, 3, 2, 1)), nn.LeakyReLU(0.2)]
        self.body = nn.Sequential(*layers)
        self.real = spectral_norm(nn.Linear(2 * width * _coarse(bands), 1))
        self.label = spectral_norm(nn.Embedding(classes, self.real.in_features))

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        summary = self.body(x[:, None]).mean(-1).flatten(1)
        return self.real(summary)[:, 0] + (summary * self.label(labels)).sum(1)


def train_gan(inputs: Inputs, train: np.ndarray, settings: Settings) -> Generator:
    """Fit a generator to the training segments, and to no others."""
    seed_everything(settings.seed)
    classes, width = len(inputs.classes), settings.width
    generator = Generator(inputs.shape, classes, width).to(inputs.device)
    judge = Discriminator(inputs.shape[0], classes, width).to(inputs.device)
    sample, _ = inputs.clean(np.random.choice(train, 128))
    generator.mean = sample.mean((0, 2))[:, None]
    generator.spread = (sample - generator.mean).std()
    optimizers = [
        torch.optim.Adam(net.parameters(), 2e-3, betas=(0.5, 0.99), fused=True)
        for net in (generator, judge)
    ]

    def realness(x: Tensor, labels: Tensor) -> Tensor:
        return judge((x - generator.mean) / generator.spread, labels)

    for step in progress(range(settings.gan_steps), "GAN"):
        real, y = inputs.clean(np.random.choice(train, settings.batch_size))
        fake = generator(y)
        on_real, on_fake = realness(torch.cat([real, fake]), y.repeat(2)).chunk(2)
        losses = -on_fake.mean(), (1 - on_real).relu().mean() + (1 + on_fake).relu().mean()
        for net, optimizer, loss in zip((generator, judge), optimizers, losses, strict=True):
            optimizer.zero_grad()
            loss.backward(inputs=list(net.parameters()), retain_graph=net is generator)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 2e-3 * (1 - step / settings.gan_steps)
            optimizer.step()
    return generator.requires_grad_(False)
