"""Paper 2's scales and stored runs. Each stage is stored alone, so models share what they can."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from uatrlib.datasets.styles import Styles, load_styles, split_sizes
from uatrlib.errors import require_known
from uatrlib.experiments.scales import scaled_settings
from uatrlib.experiments.store import CHECKPOINT, stored_run
from uatrlib.fingerprint import code_digest
from uatrlib.runtime import (
    environment,
    load_weights,
    memory_advice,
    pick_device,
    seeded,
)
from uatrlib.simulation.machinery import Lines
from uatrlib.simulation.narrowband import narrowband_signals, pick, render
from uatrlib.timbre.metrics import transfer_scores
from uatrlib.timbre.model import WEIGHTS, TimbreModel, save_model
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.settings import PAPER_SETTING, RATE, SECONDS, TimbreSettings
from uatrlib.timbre.training import History, Source, learn_to_rebuild, learn_to_restyle

Method = Callable[[Tensor, Tensor], Tensor]  # content and style to output, all [batch, samples]

# Crops are chosen so that, with the filter bank's margins, their FFTs have only small factors.
SCALES = {
    "tiny": TimbreSettings(
        ships=20, signals=2, width=2, blocks=1, codes=8, epochs=2, batch_size=2,
        crop_seconds=0.125, rebuild_steps=3, restyle_steps=2, pairs=4,
    ),
    "quick": TimbreSettings(
        ships=300, signals=4, width=4, blocks=1, codes=32, batch_size=2, crop_seconds=0.875,
        rebuild_steps=15, restyle_steps=10, pairs=20,
    ),
    "colab": TimbreSettings(
        width=8, blocks=2, codes=128, batch_size=8, crop_seconds=1.875, rebuild_steps=60,
        restyle_steps=40, pairs=200,
    ),
    "paper": TimbreSettings(),
}  # fmt: skip
ONLY_STAGE_2 = ("adain", "restyle_steps", "style_weight")


def timbre_settings(
    scale: str = "quick", setting: str = "ours", **overrides: Any
) -> TimbreSettings:
    """The settings of a scale, in `ours` or the `paper` setting, with any field changed."""
    require_known("timbre setting", setting, ("ours", "paper"))
    return scaled_settings(SCALES, scale, (PAPER_SETTING if setting == "paper" else {}) | overrides)


@functools.lru_cache(4)
def content_lines(ships: int, signals: int, part: str) -> Lines:
    """The simulated signals of the `train`, `validation` or `test` ships."""
    return narrowband_signals(range(ships)[split_sizes(ships)[part]], signals)


def content_source(settings: TimbreSettings) -> Source:
    """Random crops of the training signals, made on the device when they are asked for."""
    lines = pick(
        content_lines(settings.ships, settings.signals, "train"), slice(None), pick_device()
    )

    def draw(count: int, samples: int) -> Tensor:
        frequency, amplitude, phase = pick(lines, torch.randint(len(lines.phase), (count,)))
        start = torch.rand_like(phase[:, :1]) * (SECONDS - samples / RATE)
        phase = phase + 2 * torch.pi * frequency * start
        return render(Lines(frequency, amplitude, phase), samples)

    return draw


class Pairs(NamedTuple):
    """Held-out contents with their lines, and a held-out style for each: `[pairs, samples]`."""

    content: Tensor
    style: Tensor
    lines: Lines


def held_out_pairs(settings: TimbreSettings, styles: Styles, part: str = "validation") -> Pairs:
    """Pairs from the `validation` or `test` ships; `all` takes every style of another data set."""
    lines = content_lines(settings.ships, settings.signals, "test" if part == "all" else part)
    lines = pick(lines, torch.linspace(0, len(lines.phase) - 1, settings.pairs).long())
    return Pairs(render(lines), styles.take(part, settings.pairs), lines)


@torch.no_grad()
def apply(method: Method, content: Tensor, style: Tensor) -> Tensor:
    """A method's outputs, two at a time and with the same noise on every call."""
    with seeded(0):
        parts = zip(content.split(2), style.split(2), strict=True)
        return torch.cat([method(c, s) for c, s in parts])


@dataclass(frozen=True)
class TimbreRun:
    """A trained network, and for each stage a table with a row an epoch."""

    network: Autoencoder
    histories: dict[str, pd.DataFrame]

    @property
    def model(self) -> TimbreModel:
        return TimbreModel(self.network)


def train_autoencoder(settings: TimbreSettings, styles: Styles | None = None) -> TimbreRun:
    """Stage 1, loaded if it is stored. With `styles` it rebuilds those: Table I's judge."""
    with seeded(settings.seed):
        network = Autoencoder(settings).to(pick_device())

    def learn(checkpoint: Path) -> History:
        signals = styles.draw if styles else content_source(settings)
        return learn_to_rebuild(network, signals, checkpoint)

    return TimbreRun(network, {"rebuild": _stage("rebuild", network, learn, styles, ONLY_STAGE_2)})


def train_timbre(settings: TimbreSettings, styles: Styles) -> TimbreRun:
    """Both stages, each loaded if it is stored and resumed if it was cut short."""
    styles.rows("train")  # too few ships are reported before anything trains
    run = train_autoencoder(settings)

    def learn(checkpoint: Path) -> History:
        return learn_to_restyle(run.network, content_source(settings), styles.draw, checkpoint)

    run.histories["restyle"] = _stage("restyle", run.network, learn, styles)
    return run


def make_model(
    data: str, scale: str, out: Path, setting: str = "ours", **overrides: Any
) -> dict[str, Any]:
    """Train a model into a folder that `uatr transfer` reads. Returns its result."""
    settings, styles = timbre_settings(scale, setting, **overrides), load_styles(data)

    def compute(folder: Path) -> dict[str, Any]:
        run = train_timbre(settings, styles)
        save_model(folder, run.network)
        pairs = held_out_pairs(settings, styles)
        scores = transfer_scores(apply(run.model, pairs.content, pairs.style), *pairs)
        means = {name: float(values.mean()) for name, values in scores.items()}
        origin = {"data": styles.recordings.description, "scale": scale, **environment()}
        return {"validation": means, "settings": asdict(settings), **origin}

    return stored_run("timbre", _identity(settings, styles), compute, out=out)[1]


def _identity(
    settings: TimbreSettings, styles: Styles | None, unused: tuple[str, ...] = ()
) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(settings).items() if name not in unused}
    return {"settings": fields, "styles": styles and styles.key, "code": code_digest(__name__)}


def _stage(
    name: str,
    network: Autoencoder,
    learn: Callable[[Path], History],
    styles: Styles | None,
    unused: tuple[str, ...] = (),
) -> pd.DataFrame:
    """Train `network` in place, or give it the stored weights."""

    def compute(folder: Path) -> dict[str, Any]:
        with memory_advice("batch_size"):
            history = learn(folder / CHECKPOINT)
        save_model(folder, network)
        return {"history": history}

    identity = _identity(network.settings, styles, ("pairs", *unused))
    folder, result = stored_run(f"timbre-{name}", identity, compute)
    network.load_state_dict(load_weights(folder / WEIGHTS)[0])
    network.eval()
    return pd.DataFrame(result["history"])
