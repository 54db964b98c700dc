"""The `uatr` command: argument parsing only. Imports wait, so that `--help` is instant."""

import json
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from uatrlib import cli_timbre
from uatrlib.cli_options import DATA_HELP, Changes, Scale, assignments
from uatrlib.errors import InputError

app = typer.Typer(
    help="Underwater acoustic target recognition: a book that runs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Data = Annotated[str, typer.Option(help=DATA_HELP)]
Classes = Annotated[int | None, typer.Option(help="ShipsEar's task: 9 (the paper's) or 5.")]


@app.command()
def book(
    data: Data = "simulated",
    scale: Scale = "quick",
    seed: int = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Chapters to run at once.")] = None,
    publish_audio: Annotated[bool, typer.Option(help="Embed audio that is not simulated.")] = False,
) -> None:
    """Run the chapters that changed and build the site in _build/html."""
    from uatrlib.publishing.build import build_book

    print(build_book(Path.cwd(), data, scale, seed, jobs, publish_audio))


@app.command()
def set_repository(address: str) -> None:
    """Point the Colab buttons and set-up cells at https://github.com/OWNER/NAME."""
    from uatrlib.publishing.sources import point_at_repository

    point_at_repository(Path.cwd(), address)


@app.command()
def inspect(
    data: Annotated[str, typer.Argument(help=DATA_HELP)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    classes: Classes = None,
) -> None:
    """Say what a data set holds and which files are bad."""
    from uatrlib.datasets import scan_recordings

    recordings = scan_recordings(data, classes or 9)
    print(json.dumps(recordings.summary(), indent=1) if as_json else recordings.report())
    raise typer.Exit(bool(recordings.problems) and not as_json)


@app.command()
def train(
    out: Annotated[Path, typer.Option(help="The folder for the model and result.json.")],
    data: Data = "simulated",
    scale: Scale = "quick",
    split: Annotated[str | None, typer.Option(help="authors, recording, ship or segment.")] = None,
    fold: Annotated[int | None, typer.Option(help="0 to 3.")] = None,
    feature: Annotated[str | None, typer.Option(help="mel, stft or cqt.")] = None,
    method: Annotated[str | None, typer.Option(help="plain, augment, gan, smooth or best.")] = None,
    prune: Annotated[float | None, typer.Option(metavar="EPS", help="Such as 1e-5.")] = None,
    seed: int | None = None,
    classes: Classes = None,
    changes: Changes = None,
    force: Annotated[bool, typer.Option(help="Train again though this run is finished.")] = False,
) -> None:
    """Train and test one recogniser. An interrupted run goes on where it stopped."""
    from uatrlib.beyond.descriptors import BestSettings
    from uatrlib.experiments.recognition import run_recognition
    from uatrlib.recognition.settings import Settings

    named: dict[str, Any] = {"split": split, "fold": fold, "feature": feature, "method": method}
    named |= {"epsilon": prune, "seed": seed, "shipsear_classes": classes}
    overrides = {name: value for name, value in named.items() if value is not None}
    overrides = assignments(changes, [*vars(Settings()), *vars(BestSettings())], overrides)
    print(run_recognition(data, scale, force=force, out=out, **overrides).report())


@app.command()
def predict(model: Annotated[Path, typer.Argument(metavar="DIR")], files: list[Path]) -> None:
    """Print file,label,confidence for each file, from a run's folder."""
    from uatrlib.experiments.prediction import Predictor
    from uatrlib.storage import csv_text

    table, problems = Predictor.load(model).predict_files(files)
    print(csv_text(table), end="")
    if problems:
        raise InputError("\n".join(problems))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def sweep(
    context: typer.Context,
    notebook: Path,
    out: Annotated[Path, typer.Option(help="The folder for notebooks, results.csv and a plot.")],
    jobs: Annotated[int | None, typer.Option(min=1, help="Local processes.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
) -> None:
    """Run NOTEBOOK for each combination of -p NAME V1,V2 ... (repeat -p for a grid)."""
    from uatrlib.experiments.sweep import run_sweep

    words = context.args
    if len(words) % 3 or set(words[::3]) - {"-p"} or len(set(words[1::3])) < len(words) // 3:
        raise InputError(f"Cannot read '{' '.join(words)}'. Write -p NAME V1,V2 once a parameter.")
    grid = {name: values.split(",") for name, values in zip(words[1::3], words[2::3], strict=True)}
    results = run_sweep(notebook, grid, out, jobs, scheduler)
    print(f"{len(results)} points in {out / 'results.csv'}")
    if (results.status == "failed").any():
        failed = results[results.status == "failed"]
        raise InputError("\n".join(failed.notebook + " failed: " + failed.error))


@app.command()
def record(
    data: Data,
    scale: Scale = "quick",
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    other_seeds: Annotated[int, typer.Option(min=1, help="Seeds for STFT and CQT.")] = 1,
    out: Path = Path("book/results"),
) -> None:
    """Run every table and figure of the pruning paper and write them for the book."""
    from uatrlib.experiments.pruning_paper import record_paper

    record_paper(data, scale, seeds, other_seeds, out)


@app.command()
def beyond_record(
    data: Data,
    scale: Scale = "quick",
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    only: Annotated[
        list[str] | None, typer.Option(metavar="TABLE", help="Such as leakage.")
    ] = None,
    out: Path = Path("book/results"),
) -> None:
    """Run the experiments that go beyond the papers and write them for the book."""
    from uatrlib.experiments.beyond import record_beyond

    record_beyond(data, scale, seeds, out, only or ())


for command in (cli_timbre.transfer, cli_timbre.timbre_train, cli_timbre.timbre_record):
    app.command()(command)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"  # type: ignore[assignment]
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(str(error))
