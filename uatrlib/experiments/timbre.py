"""Paper 2's scales and stored runs. Each stage is stored alone, so models share what they can."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import torch
from torch import nn

from uatrlib.datasets.styles import Styles, split_sizes
from uatrlib.errors import InputError
from uatrlib.experiments.scales import scaled_settings
from uatrlib.experiments.store import CHECKPOINT, stored_run
from uatrlib.fingerprint import code_digest
from uatrlib.runtime import load_weights, memory_advice, pick_device, save_weights, seed_everything
from uatrlib.simulation.machinery import Lines
from uatrlib.simulation.narrowband import narrowband_signals, pick, render
from uatrlib.timbre.mixer import Mixer
from uatrlib.timbre.model import TimbreModel
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.settings import RATE, SECONDS, TimbreSettings
from uatrlib.timbre.training import (
    History,
    Source,
    learn_to_mix,
    learn_to_rebuild,
    learn_to_restyle,
)

Part = TypeVar("Part", bound=nn.Module)

SCALES = {
    "quick": TimbreSettings(
        ships=300, signals=4, width=24, blocks=2, codes=256, batch_size=4, crop_seconds=0.16,
        rebuild_steps=35, restyle_steps=15, mixer_steps=50, pairs=24,
    ),
    "colab": TimbreSettings(
        width=48, blocks=3, crop_seconds=0.5, rebuild_steps=200, restyle_steps=75, mixer_steps=100,
        pairs=200,
    ),
    "paper": TimbreSettings(),
}  # fmt: skip
SHRINK = {
    "ships": 20, "signals": 2, "width": 8, "blocks": 1, "codes": 16, "batch_size": 2,
    "crop_seconds": 0.064, "epochs": 2, "rebuild_steps": 3, "restyle_steps": 2, "mixer_steps": 1,
    "pairs": 4,
}  # fmt: skip

# The settings and the code on which each stage depends.
COMMON = ("ships", "signals", "seed", "epochs", "learning_rate")
NETWORK = ("width", "blocks", "codes", "quantize")
REBUILD = (*COMMON, *NETWORK, "batch_size", "crop_seconds", "rebuild_steps", "commitment")
RESTYLE = (*REBUILD, "adain", "restyle_steps", "style_weight")
MIX = (*COMMON, "mixer_steps")
METHOD = ("adain", "bands", "losses", "mixer", "network", "quantizer", "training")
SOURCES = ("simulation/machinery.py", "simulation/narrowband.py", "datasets/styles.py")
CODE = (*SOURCES, *(f"timbre/{name}.py" for name in METHOD))


def timbre_settings(scale: str = "quick", **overrides: Any) -> TimbreSettings:
    """The settings of a scale, with any field changed."""
    return scaled_settings(SCALES, scale, overrides, SHRINK)


def content_lines(settings: TimbreSettings, part: str) -> Lines:
    """The simulated signals of the `train`, `validation` or `test` ships."""
    return _lines(range(settings.ships)[split_sizes(settings.ships)[part]], settings.signals)


_lines = functools.lru_cache(4)(narrowband_signals)


def content_source(settings: TimbreSettings) -> Source:
    """Random crops of the training signals, made on the device when they are asked for."""
    lines = pick(content_lines(settings, "train"), slice(None), pick_device())

    def draw(count: int, samples: int) -> torch.Tensor:
        frequency, amplitude, phase = pick(lines, torch.randint(len(lines.phase), (count,)))
        start = torch.rand_like(phase[:, :1]) * (SECONDS - samples / RATE)
        return render(
            Lines(frequency, amplitude, phase + 2 * torch.pi * frequency * start), samples
        )

    return draw


def style_source(styles: Styles) -> Source:
    """Random crops of the training styles, on the device."""
    styles.segments.to(pick_device())
    return styles.draw


@dataclass(frozen=True)
class TimbreRun:
    """A trained model, and for each stage a table with a row an epoch."""

    model: TimbreModel
    histories: dict[str, pd.DataFrame]


def train_autoencoder(
    settings: TimbreSettings, styles: Styles | None = None
) -> tuple[Autoencoder, pd.DataFrame]:
    """Stage 1, loaded if it is stored. With `styles` it rebuilds those: Table I's judge."""
    s = settings
    seed_everything(s.seed)
    network = Autoencoder(s)

    def learn(checkpoint: Path) -> History:
        signals = style_source(styles) if styles else content_source(s)
        return learn_to_rebuild(network, signals, s, checkpoint)

    return _stage("rebuild", network, learn, s, REBUILD, styles)


def train_timbre(settings: TimbreSettings, styles: Styles) -> TimbreRun:
    """Every stage of a model, each loaded if it is stored and resumed if it was cut short."""
    s = settings
    styles.rows("train")  # too few ships are reported before anything trains
    network, rebuilt = train_autoencoder(s)
    model = TimbreModel(s)
    histories = {"rebuild": rebuilt}

    def restyle(checkpoint: Path) -> History:
        return learn_to_restyle(network, content_source(s), style_source(styles), s, checkpoint)

    model.autoencoder, histories["restyle"] = _stage(
        "restyle", network, restyle, s, RESTYLE, styles
    )
    if s.excitation:
        seed_everything(s.seed)
        mixer = Mixer()

        def mix(checkpoint: Path) -> History:
            return learn_to_mix(mixer, content_source(s), style_source(styles), s, checkpoint)

        model.mixer, histories["mix"] = _stage("mix", mixer, mix, s, MIX, styles)
    return TimbreRun(model, histories)


def improved(settings: TimbreSettings, **changes: Any) -> TimbreSettings:
    """The improved setting of the same network."""
    return replace(settings, excitation=True, **changes)


def without(model: TimbreModel, part: str) -> TimbreModel:
    """An improved model less one trained part: the `mixer`'s correction or the `autoencoder`."""
    model = copy.deepcopy(model)
    if part == "mixer" and model.mixer is not None:
        nn.init.zeros_(model.mixer.correction)
    elif part == "autoencoder":
        model.autoencoder.forward = lambda content, style=None: content  # type: ignore[method-assign]
    else:
        raise InputError(f"This model has no '{part}' to leave out. Name mixer or autoencoder.")
    return model


def _stage(
    name: str,
    part: Part,
    learn: Callable[[Path], History],
    settings: TimbreSettings,
    fields: tuple[str, ...],
    styles: Styles | None,
) -> tuple[Part, pd.DataFrame]:
    identity = {
        "settings": {field: getattr(settings, field) for field in fields},
        "styles": styles and styles.segments.key,
        "code": code_digest(*CODE),
    }

    def compute(folder: Path) -> dict[str, Any]:
        with memory_advice("batch_size"):
            history = learn(folder / CHECKPOINT)
        save_weights(folder / "weights.safetensors", part)
        return {"history": history}

    part.to(pick_device())
    folder, result = stored_run(f"timbre-{name}", identity, compute)
    part.load_state_dict(load_weights(folder / "weights.safetensors")[0])
    return part.eval(), pd.DataFrame(result["history"])
