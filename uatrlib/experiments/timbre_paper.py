"""Paper 2 as a whole: the comparisons, the recorded run and the making of a model folder."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from uatrlib.datasets.styles import Styles, load_styles
from uatrlib.experiments.recorded import write_recorded
from uatrlib.experiments.store import stored_run
from uatrlib.experiments.timbre import (
    CODE,
    improved,
    timbre_settings,
    train_autoencoder,
    train_timbre,
    without,
)
from uatrlib.experiments.timbre_scores import (
    Method,
    Pairs,
    baseline_at,
    code_counts,
    codebook_use,
    held_out_content,
    held_out_pairs,
    rebuild_snr,
    references,
    score,
    score_table,
    table_1,
)
from uatrlib.fingerprint import code_digest
from uatrlib.runtime import environment
from uatrlib.timbre.baseline import filtered_noise
from uatrlib.timbre.model import TimbreModel, load_model, save_model
from uatrlib.timbre.settings import TimbreSettings

PAPER, IMPROVED, BASELINE = "paper's method", "improved", "filtered noise"


def compare(settings: TimbreSettings, styles: Styles, pairs: Pairs) -> pd.DataFrame:
    """The paper's method, the improved one, and the baseline at the improved one's correlation."""
    paper = score(train_timbre(replace(settings, excitation=False), styles).model, pairs)
    ours = score(train_timbre(improved(settings), styles).model, pairs)
    rival = score(baseline_at(ours["time_correlation"]), pairs)
    return pd.DataFrame({PAPER: paper, IMPROVED: ours, BASELINE: rival}).T


def trade_off(
    settings: TimbreSettings,
    styles: Styles,
    pairs: Pairs,
    weights: Iterable[float] = (0.1, 1, 10, 100),
    balances: Iterable[float] = (0.15, 0.35, 0.53, 0.75, 0.95),
) -> pd.DataFrame:
    """Scores as each method's control moves: λ for the paper's, the balance for the others."""
    model = train_timbre(improved(settings), styles).model
    points: list[tuple[str, float | None, Method]] = []
    for weight in weights:
        weighted = replace(settings, excitation=False, style_weight=float(weight))
        points.append((PAPER, weight, train_timbre(weighted, styles).model))
    for balance in balances:
        points.append((IMPROVED, balance, partial(model, balance=balance)))
        points.append((BASELINE, balance, partial(filtered_noise, balance=balance)))
    points += [(name, None, references(styles)[name]) for name in ("content", "unrelated ship")]
    rows = [{"method": name, "control": x, **score(method, pairs)} for name, x, method in points]
    return pd.DataFrame(rows)


def ablations(
    settings: TimbreSettings, styles: Styles, pairs: Pairs, retrain: bool = True
) -> pd.DataFrame:
    """Scores with one part left out. `retrain` adds the rows that need networks of their own."""
    whole = train_timbre(improved(settings), styles).model
    methods: dict[str, Method] = {
        IMPROVED: whole,
        f"{IMPROVED}, mixer untrained": without(whole, "mixer"),
        f"{IMPROVED}, no autoencoder": without(whole, "autoencoder"),
    }
    if retrain:
        lacking = {
            ", no AdaIN": replace(settings, adain=False),
            ", no quantizer": replace(settings, quantize=False),
        }
        for name, changed in lacking.items():
            methods[IMPROVED + name] = train_timbre(improved(changed), styles).model
        for name, changed in {"": settings, **lacking}.items():
            methods[PAPER + name] = train_timbre(replace(changed, excitation=False), styles).model
    return score_table(methods, pairs)


def realism(settings: TimbreSettings, styles: Styles, pairs: Pairs) -> pd.DataFrame:
    """Table I for the content, the paper's method, the improved one and the baseline."""
    methods: dict[str, Method] = {
        "content": references(styles)["content"],
        PAPER: train_timbre(replace(settings, excitation=False), styles).model,
        IMPROVED: train_timbre(improved(settings), styles).model,
        BASELINE: partial(filtered_noise, balance=settings.balance),
    }
    return table_1(train_autoencoder(settings, styles)[0], methods, pairs)


def stage_1_summary(settings: TimbreSettings) -> pd.DataFrame:
    """Codebook use at each level, and the reconstruction's SNR, on validation ships."""
    network, content = train_autoencoder(settings)[0], held_out_content(settings)[1]
    use = codebook_use(code_counts(network, content)).reset_index()
    return use.assign(snr_db=rebuild_snr(network, content), seed=settings.seed)


def make_model(data: str, scale: str, out: Path, **overrides: Any) -> dict[str, Any]:
    """Train a model, improved unless told otherwise, into a folder that `uatr transfer` reads."""
    settings, styles = (
        timbre_settings(scale, **{"excitation": True, **overrides}),
        load_styles(data),
    )
    identity = {"settings": asdict(settings), "styles": styles.segments.key}

    def compute(folder: Path) -> dict[str, Any]:
        model: TimbreModel = train_timbre(settings, styles).model
        save_model(folder, model)
        scores = score(model, held_out_pairs(settings, styles))
        origin = {"data": styles.recordings.description, "scale": scale, **environment()}
        measured = {name: None if pd.isna(value) else value for name, value in scores.items()}
        return {"validation": measured, "settings": asdict(settings), **origin}

    return stored_run(
        "timbre", {**identity, "code": code_digest(*CODE, "timbre")}, compute, out=out
    )[1]


def record_paper(
    data: str, other: str, scale: str, seeds: int, out: Path, **overrides: Any
) -> None:
    """Run every comparison and write `timbre_*.csv` for the chapters to show.

    Curves and ablations use the validation ships. Only the final models meet the test ships, and
    the styles of `other`, a data set on which nothing was trained.
    """
    settings = timbre_settings(scale, **overrides)
    styles, others = load_styles(data), load_styles(other)
    sets = "".join(f" --set {name}={value}" for name, value in overrides.items())
    names = " ".join(source.recordings.placeholder for source in (styles, others))

    def write(name: str, table: pd.DataFrame) -> None:
        write_recorded(
            out,
            f"timbre_{name}",
            table,
            command=f"uatr timbre-record {names} --scale {scale} --seeds {seeds}{sets}",
            data="simulated lines" if name == "stage_1" else styles.recordings.description,
            scale=scale,
            other=f"{others.recordings.description}, {len(others.recordings.table)} recordings",
            ships=styles.summary().ships.to_dict(),
            settings=asdict(settings),
        )

    runs = [replace(settings, seed=settings.seed + i) for i in range(seeds)]
    validation = held_out_pairs(settings, styles)
    write("trade_off", trade_off(settings, styles, validation))
    write("ablations", ablations(settings, styles, validation).reset_index(names="method"))
    write("stage_1", pd.concat(map(stage_1_summary, runs)))
    final = {
        "test": held_out_pairs(settings, styles, "test"),
        "other": held_out_pairs(settings, others, "all"),
    }
    tables = []
    for name, pairs in final.items():
        fixed: dict[str, Method] = {**references(styles), "shipped": load_model()}
        tables.append(score_table(fixed, pairs).assign(styles=name))
        tables += [compare(run, styles, pairs).assign(styles=name, seed=run.seed) for run in runs]
    write("scores", pd.concat(tables).reset_index(names="method"))
    write("table_1", realism(settings, styles, final["test"]).reset_index())
