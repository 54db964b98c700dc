"""The recorded runs of chapters 14 to 17."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from uatrlib.datasets import load_recordings
from uatrlib.errors import require_known
from uatrlib.experiments import gap, leakage, repeats, synthesis
from uatrlib.experiments.recorded import write_recorded

TABLES: dict[str, Callable[[str | Path, str, Sequence[int]], pd.DataFrame]] = {
    "leakage": leakage.leakage_runs,
    "finding": repeats.finding_runs,
    "thinning": repeats.thinning_runs,
    "ablations": gap.ablation_runs,
    "speeds": lambda data, scale, seeds: synthesis.synthesis_runs(synthesis.SPEEDS, scale, seeds),
    "suspects": gap.suspect_runs,
    "rivals": gap.rival_runs,
    "synthesis": synthesis.synthesis_runs,
    "final": gap.final_runs,
}


def record_beyond(data: str, scale: str, seeds: int, out: Path, only: Sequence[str] = ()) -> None:
    """Run every table, or `only` those named, and write each with its provenance."""
    recordings = load_recordings(data)
    command = f"uatr beyond-record --data {recordings.placeholder} --scale {scale} --seeds {seeds}"
    for table in only:
        require_known("table", table, TABLES)
    for table in only or TABLES:
        name, source = recordings.placeholder.lower(), recordings.description
        if table == "speeds":
            name, source = "simulated", "simulated speed trial"
        runs = TABLES[table](data, scale, range(seeds))
        write_recorded(out, f"{name}_{table}", runs, command=command, data=source, scale=scale)
