"""The paper's two stages (section III-C), over one loop.

All of it runs in float32: the network is mostly FFTs, and its bands span too many dB for half.
"""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from uatrlib.errors import InputError
from uatrlib.runtime import Checkpoints, clock, progress, seeded
from uatrlib.timbre.losses import content_loss, reconstruction_loss, style_loss
from uatrlib.timbre.network import Autoencoder, add_noise_floor

Source = Callable[[int, int], Tensor]  # (count, samples) to random waveforms [count, samples]
Losses = dict[str, Tensor]  # "loss" is minimised, and all are logged
History = list[dict[str, float]]


def fit(
    network: Autoencoder, losses: Callable[[], Losses], steps: int, checkpoint: Path | None
) -> History:
    """Adam on the parameters that are not frozen, `steps` batches an epoch. A row an epoch."""
    s, parameters = network.settings, [p for p in network.parameters() if p.requires_grad]
    if not parameters:
        raise InputError("The setting blocks is 0, so there is nothing to train. Give 1 or more.")
    device, optimizer = parameters[0].device, torch.optim.Adam(parameters, fused=True)
    checkpoints = Checkpoints(checkpoint)
    history: History = []
    if saved := checkpoints.load():
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        history = saved["history"]

    def state() -> dict[str, object]:
        parts = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        return {**parts, "history": history}

    for epoch in progress(range(len(history), s.epochs), "Resumed" if history else "Training"):
        started, log = clock(device), []
        with seeded(s.seed, epoch):
            for step in range(steps):
                done = (epoch + step / steps) / s.epochs
                optimizer.param_groups[0]["lr"] = s.learning_rate * (1 - 0.9 * done)
                terms = losses()
                optimizer.zero_grad()
                terms["loss"].backward()
                optimizer.step()
                log.append(torch.stack(list(terms.values())).detach())
        means = dict(zip(terms, torch.stack(log).mean(0).tolist(), strict=True))
        if not math.isfinite(means["loss"]):
            raise InputError("Training diverged: the loss is not finite. Lower learning_rate.")
        history.append({"epoch": epoch + 1, **means, "seconds": clock(device) - started})
        checkpoints.save_if_due(state)
    network.eval()
    return history


def learn_to_rebuild(
    network: Autoencoder, signals: Source, checkpoint: Path | None = None
) -> History:
    """Stage 1 (chapter 12): the whole network learns to give back what it is given."""
    s = network.settings

    def losses() -> Losses:
        x = add_noise_floor(signals(s.batch_size, s.crop), s.noise_db)
        y, commitment = network.decode(network.encode(x), None, s.crop)
        reconstruction = reconstruction_loss(y, x)
        loss = reconstruction + s.commitment * commitment
        return {"loss": loss, "reconstruction": reconstruction, "commitment": commitment}

    return fit(network.train(), losses, s.rebuild_steps, checkpoint)


def learn_to_restyle(
    network: Autoencoder, contents: Source, styles: Source, checkpoint: Path | None = None
) -> History:
    """Stage 2 (chapter 13): only the decoders learn, from L = L_c + λ·L_s."""
    s = network.settings
    network.encoders.requires_grad_(False)
    network.quantizers.eval()  # a codebook moves only in training mode

    def losses() -> Losses:
        phi_c = network.encode(add_noise_floor(contents(s.batch_size, s.crop), s.noise_db))
        phi_s = network.encode(styles(s.batch_size, s.crop))
        phi_y = network.encode(network.decode(phi_c, phi_s, s.crop)[0])
        l_c, l_s = content_loss(phi_y, phi_c), style_loss(phi_y, phi_s)
        return {"loss": l_c + s.style_weight * l_s, "content": l_c, "style": l_s}

    return fit(network, losses, s.restyle_steps, checkpoint)
