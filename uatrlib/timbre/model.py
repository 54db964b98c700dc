"""A whole model, the paper's or the improved one, and its stored form."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from uatrlib.audio import standardize
from uatrlib.errors import InputError
from uatrlib.runtime import load_weights, pick_device, save_weights
from uatrlib.timbre.excitation import excite
from uatrlib.timbre.mixer import Mixer
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.settings import TimbreSettings

SHIPPED = Path(__file__).parent / "shipped"
WEIGHTS = "model.safetensors"


class TimbreModel(nn.Module):
    """The paper's network, followed by noise excitation if `settings.excitation` is on."""

    def __init__(self, settings: TimbreSettings) -> None:
        super().__init__()
        self.settings = settings
        self.autoencoder = Autoencoder(settings)
        self.mixer = Mixer() if settings.excitation else None
        self.eval()

    @torch.no_grad()
    def forward(
        self,
        content: Tensor,
        style: Tensor,
        balance: float | None = None,
        noise: Tensor | None = None,
    ) -> Tensor:
        """`content` in the timbre of `style`, at unit RMS: all [batch, samples] at 16 kHz.

        `balance` is the share of the power that goes to the lines; `noise` is white.
        """
        if content.ndim != 2 or content.shape != style.shape:
            shapes = f"{list(content.shape)} and {list(style.shape)}"
            raise InputError(f"Content and style are {shapes}. Make both [batch, samples].")
        balance = self.check_balance(balance)
        home, device = content.device, next(self.parameters()).device
        content, style = standardize(content.to(device)), standardize(style.to(device))
        y = self.autoencoder(content, style)
        if self.mixer is not None:
            noise = torch.randn_like(y) if noise is None else noise.to(device)
            y = excite(self.mixer, y, content, style, noise, balance)
        return standardize(y).to(home)

    def check_balance(self, balance: float | None) -> float:
        """The balance to use: the one asked for, if it is possible, or else the model's own."""
        if balance is None:
            return self.settings.balance
        if self.mixer is None:
            raise InputError("The paper's model adds no noise, so it has no balance. Leave it out.")
        return replace(self.settings, balance=balance).balance


def save_model(folder: Path, model: TimbreModel) -> None:
    """Write the weights, with the settings inside the same file."""
    save_weights(folder / WEIGHTS, model, {"timbre": asdict(model.settings)})


def load_model(folder: Path | str | None = None) -> TimbreModel:
    """The model that `uatr timbre-train` wrote to a folder, or the shipped one."""
    path = Path(folder or SHIPPED) / WEIGHTS
    state, description = load_weights(path)
    try:
        settings: dict[str, Any] = description["timbre"]
        model = TimbreModel(TimbreSettings(**settings))
        model.load_state_dict(state)
    except (KeyError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{path}: is not a timbre model. Name a folder made by `uatr timbre-train`."
        ) from error
    return model.to(pick_device())
