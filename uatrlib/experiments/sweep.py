"""A papermill run for each point of a grid, on local processes or a Dask cluster."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from uatrlib.datasets.recordings import data_digest
from uatrlib.errors import InputError
from uatrlib.experiments import notebooks
from uatrlib.fingerprint import code_digest
from uatrlib.storage import atomic_path, csv_text, digest, read_json, write_json

MAX_POINTS = 10_000
METRICS = "application/vnd.uatrlib.metrics.v1+json"


def report_metrics(metrics: Mapping[str, Any]) -> None:
    """Inside a swept notebook: hand numbers to `results.csv`, one column each."""
    from IPython.display import display

    plain = {name: getattr(value, "item", lambda v=value: v)() for name, value in metrics.items()}
    display({METRICS: plain, "text/plain": repr(plain)}, raw=True)


def run_sweep(
    notebook: Path | str,
    grid: Mapping[str, Sequence[Any]],
    out: Path | str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Run the points that are missing, and write `results.csv` and `results.png` in `out`."""
    notebook, out = Path(notebook).resolve(), Path(out).resolve()
    if math.prod(map(len, grid.values())) > MAX_POINTS:
        raise InputError(f"The grid has over {MAX_POINTS} points. Split it.")
    defaults = notebooks.default_parameters(notebook)
    combinations = (dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values()))
    points = [notebooks.typed_parameters(point, defaults) for point in combinations]
    cells = notebooks.read_notebook(notebook).cells
    code = [code_digest("."), [cell.source for cell in cells if cell.cell_type == "code"]]
    sources = [{**defaults, **point}.get("data") for point in points]
    contents = {data: data_digest(data) for data in set(sources) if isinstance(data, str)}
    named = {
        f"point-{digest(code, point, contents.get(data))[:12]}": point  # type: ignore[arg-type]
        for point, data in zip(points, sources, strict=True)
    }
    _claim(out, notebook)
    jobs = min(jobs or notebooks.default_jobs(), len(named))
    env = {} if scheduler else notebooks.share_of_threads(jobs)
    with _executor(jobs, scheduler) as executor:
        run = partial(_run_point, notebook, out, Path.cwd(), env)
        results = pd.DataFrame(executor.map(run, named, named.values()))
    _write_results(results, list(grid), out)
    return results


def _claim(out: Path, notebook: Path) -> None:
    """Take a new folder, or one that a sweep of this notebook left."""
    out.mkdir(parents=True, exist_ok=True)
    marker = out / "sweep.json"
    ours = marker.exists() and read_json(marker)["notebook"] == notebook.name
    if not ours and any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out}: holds other files. Name a new or empty folder.")
    write_json(marker, {"notebook": notebook.name})


@contextmanager
def _executor(jobs: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        with ThreadPoolExecutor(jobs) as pool:  # each thread only waits for its kernel's process
            yield pool
        return
    try:
        from dask.distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    with Client(scheduler) as client:
        yield client.get_executor(pure=False)


def _run_point(
    notebook: Path, out: Path, folder: Path, env: dict[str, str], name: str, point: dict[str, Any]
) -> dict[str, Any]:
    executed, finished = out / f"{name}.ipynb", out / f"{name}.json"
    with FileLock(out / f".{name}.lock"):
        if finished.exists() and executed.exists():
            return read_json(finished)["row"]
        error = notebooks.execute(notebook, executed, point, folder, env)
        row = {**point, "status": "failed" if error else "ok", "notebook": executed.name}
        if error:
            return {**row, "error": " ".join(error.split())}
        for cell in notebooks.read_notebook(executed).cells:
            for output in cell.get("outputs", ()):
                metrics = output.get("data", {}).get(METRICS, {})
                row |= {key: value for key, value in metrics.items() if key not in row}
        write_json(finished, {"row": {**row, "error": ""}})
        return read_json(finished)["row"]


def _write_results(results: pd.DataFrame, parameters: list[str], out: Path) -> None:
    from uatrlib.display.sweeps import sweep_figure

    with atomic_path(out / "results.csv") as temporary:
        temporary.write_text(csv_text(results), encoding="utf-8")
    with atomic_path(out / "results.png") as temporary:
        sweep_figure(results, parameters).savefig(temporary, dpi=130)
