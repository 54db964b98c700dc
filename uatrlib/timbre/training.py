"""The paper's two stages (section III-C) and the improved setting's third, over one loop."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from uatrlib.errors import InputError
from uatrlib.runtime import (
    Precision,
    clock,
    load_checkpoint,
    progress,
    reuse_freed_memory,
    save_checkpoint,
    seed_everything,
)
from uatrlib.timbre.bands import BANDS, FLOOR, band_shares
from uatrlib.timbre.losses import content_loss, reconstruction_loss, spectral_style_loss, style_loss
from uatrlib.timbre.mixer import Mixer
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.settings import RATE, SECONDS, TimbreSettings

Source = Callable[[int, int], Tensor]  # (count, samples) to random waveforms [count, samples]
Losses = dict[str, Tensor]  # "loss" is minimised, and all are logged
History = list[dict[str, float]]


def linear_decay(done: float) -> float:
    """The share of the learning rate once `done` of the training is over: from 1 down to 0.1."""
    return 1 - 0.9 * done


def fit(
    model: nn.Module,
    losses: Callable[[], Losses],
    steps: int,
    s: TimbreSettings,
    checkpoint: Path | None,
) -> History:
    """Adam on the parameters that are not frozen, `steps` batches an epoch. A row an epoch."""
    reuse_freed_memory()
    parameters = [p for p in model.parameters() if p.requires_grad]
    device = parameters[0].device
    optimizer, precision = torch.optim.Adam(parameters, fused=True), Precision(device)
    history: History = []
    if saved := load_checkpoint(checkpoint):
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        precision.scaler.load_state_dict(saved["scaler"])
        history = saved["history"]
    for epoch in progress(range(len(history), s.epochs), "Training"):
        seed_everything(s.seed, epoch)
        started, log = clock(device), []
        for step in range(steps):
            done = (epoch + step / steps) / s.epochs
            optimizer.param_groups[0]["lr"] = s.learning_rate * linear_decay(done)
            with precision.autocast():
                terms = losses()
            precision.step(terms["loss"], optimizer)
            log.append(torch.stack(list(terms.values())).detach())
        means = dict(zip(terms, torch.stack(log).mean(0).tolist(), strict=True))
        if not math.isfinite(means["loss"]):
            raise InputError("Training diverged: the loss is not finite. Lower learning_rate.")
        history.append({"epoch": epoch + 1, **means, "seconds": clock(device) - started})
        if checkpoint:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            save_checkpoint(
                checkpoint, {**state, "scaler": precision.scaler.state_dict(), "history": history}
            )
    model.eval()
    return history


def learn_to_rebuild(
    network: Autoencoder, signals: Source, s: TimbreSettings, checkpoint: Path | None = None
) -> History:
    """Stage 1 (chapter 11): the whole network learns to give back what it is given."""

    def losses() -> Losses:
        x = signals(s.batch_size, s.crop)
        y, commitment, _ = network.decode(network.encode(x))
        reconstruction = reconstruction_loss(y, x)
        loss = reconstruction + s.commitment * commitment
        return {"loss": loss, "reconstruction": reconstruction, "commitment": commitment}

    return fit(network.train(), losses, s.rebuild_steps, s, checkpoint)


def learn_to_restyle(
    network: Autoencoder,
    contents: Source,
    styles: Source,
    s: TimbreSettings,
    checkpoint: Path | None = None,
) -> History:
    """Stage 2 (chapter 12): only the decoders learn, from L = L_c + λ·L_s."""
    network.encoders.requires_grad_(False)
    network.quantizers.eval()  # a codebook moves only in training mode

    def losses() -> Losses:
        phi_c = network.encode(contents(s.batch_size, s.crop))
        phi_s = network.encode(styles(s.batch_size, s.crop))
        phi_y = network.encode(network.decode(phi_c, phi_s).waveform)
        l_c, l_s = content_loss(phi_y, phi_c), style_loss(phi_y, phi_s)
        return {"loss": l_c + s.style_weight * l_s, "content": l_c, "style": l_s}

    return fit(network, losses, s.restyle_steps, s, checkpoint)


def learn_to_mix(
    mixer: Mixer,
    contents: Source,
    styles: Source,
    s: TimbreSettings,
    checkpoint: Path | None = None,
) -> History:
    """Stage 3, ours (chapter 13): the mixer learns from the spectral style loss.

    The powers of unrelated sounds add, so the output's band shares are known without making any
    sound, and a step costs next to nothing.
    """
    seed_everything(s.seed)
    pools = [
        torch.cat([band_shares(source(16, SECONDS * RATE)) for _ in range(min(s.mixer_steps, 32))])
        for source in (contents, styles)
    ]

    def losses() -> Losses:
        lines, style = (pool[torch.randint(len(pool), (64,))] for pool in pools)
        style, balance = recolour(style), torch.rand_like(style[:, :1])
        output = balance * lines + (1 - balance) * mixer(lines, style, balance)
        return {"loss": spectral_style_loss(output, style).mean()}

    return fit(mixer, losses, s.mixer_steps, s, checkpoint)


def recolour(shares: Tensor) -> Tensor:
    """Band shares [batch, BANDS] through a random smooth filter, as of another sea or recorder."""
    knots = torch.randn_like(shares[:, None, :5]) * 20 * torch.rand_like(shares[:, None, :1])
    gain_db = F.interpolate(knots, BANDS, mode="linear", align_corners=True)[:, 0]
    return F.normalize(shares * 10 ** (gain_db / 10), p=1, dim=-1) + FLOOR
