"""The paper's GAN baseline (section 3.2): a class-conditional spectrogram generator. Chapter 8.

The paper gives no design. Ours treats a spectrogram as one spectrum that wanders a little, since
a ship's lines stay put. It has the hinge loss, spectral normalisation and a projection
discriminator, the usual recipe for little data.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import progress

LATENT = 16
LEARNING_RATE = 2e-3
MOST_FRAMES = 150  # in training; both networks treat every frame alike, so a stretch will do


class Generator(nn.Module):
    """Labels `[n]` to new spectrograms `[n, bands, frames]`."""

    def __init__(self, sample: Tensor, classes: int, hidden: int):
        super().__init__()
        _, bands, self.frames = sample.shape
        self.mean = sample.mean((0, 2))[:, None]
        self.spread = (sample - self.mean).std()
        self.label = nn.Embedding(classes, LATENT)
        self.ship = nn.Sequential(
            nn.Linear(2 * LATENT, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, hidden)
        )
        self.drift = nn.Linear(3 * LATENT, hidden)
        self.bands = nn.Linear(hidden, bands)
        self.grain = nn.Parameter(torch.full((bands,), 0.2))

    def forward(self, labels: Tensor, frames: int | None = None) -> Tensor:
        label, frames = self.label(labels), frames or self.frames
        ship = self.ship(torch.cat([label, torch.randn_like(label)], 1))  # [n, hidden]
        noise = torch.randn(len(labels), frames + 2, LATENT, device=labels.device)
        drift = 0.2 * self.drift(_with_neighbours(noise))  # [n, frames, hidden]
        x = self.bands(F.leaky_relu(ship[:, None] + drift, 0.2))
        return self.mean + self.spread * (x + self.grain * torch.randn_like(x)).mT


class Discriminator(nn.Module):
    """How real a normalised spectrogram `[n, bands, frames]` looks as one of its class: `[n]`."""

    def __init__(self, bands: int, classes: int, hidden: int):
        super().__init__()
        self.frame = spectral_norm(nn.Linear(bands, hidden))
        self.segment = spectral_norm(nn.Linear(2 * hidden + bands, hidden))
        self.real = spectral_norm(nn.Linear(hidden, 1))
        self.label = spectral_norm(nn.Embedding(classes, hidden))

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        frames = F.leaky_relu(self.frame(x.mT), 0.2)  # [n, frames, hidden]
        mean, wander = frames.mean(1), (frames - frames.mean(1, True)).abs().mean(1)
        flicker = (x - x.roll(1, -1)).abs().mean(-1)
        summary = F.leaky_relu(self.segment(torch.cat([mean, wander, flicker], 1)), 0.2)
        return self.real(summary)[:, 0] + (summary * self.label(labels)).sum(1)


def _with_neighbours(x: Tensor) -> Tensor:
    """`[n, frames + 2, size] -> [n, frames, 3·size]`: what a convolution of width 3 sees."""
    return x.unfold(1, 3, 1).flatten(2)


def train_gan(inputs: Inputs, train: np.ndarray, settings: Settings) -> Generator:
    """Fit a generator to the training segments, and to no others."""
    classes, hidden = len(inputs.classes), 16 * settings.width
    sample, _ = inputs.clean(np.random.choice(train, 128))
    generator = Generator(sample, classes, hidden).to(inputs.device)
    judge = Discriminator(inputs.shape[0], classes, hidden).to(inputs.device)
    optimizers = [
        torch.optim.Adam(net.parameters(), betas=(0.0, 0.99), fused=True)
        for net in (generator, judge)
    ]

    def realness(x: Tensor, labels: Tensor) -> Tensor:
        return judge((x - generator.mean) / generator.spread / 4, labels)

    for step in progress(range(settings.gan_steps), "GAN"):
        for optimizer in optimizers:
            optimizer.zero_grad()
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / settings.gan_steps)
        real, y = inputs.clean(np.random.choice(train, settings.batch_size))
        if real.shape[-1] > MOST_FRAMES:
            real = real.narrow(-1, np.random.randint(real.shape[-1] - MOST_FRAMES + 1), MOST_FRAMES)
        fake = generator(y, real.shape[-1])
        on_real, on_fake = realness(torch.cat([real, fake]), y.repeat(2)).chunk(2)
        (-on_fake.mean()).backward(inputs=list(generator.parameters()), retain_graph=True)
        hinge = (1 - on_real).relu().mean() + (1 + on_fake).relu().mean()
        hinge.backward(inputs=list(judge.parameters()))
        for optimizer in optimizers:
            optimizer.step()
    return generator.requires_grad_(False)
