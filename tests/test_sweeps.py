import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from uatrlib.errors import InputError
from uatrlib.experiments.sweep import run_sweep

SWEEP = Path(__file__).parents[1] / "notebooks/sweep.ipynb"
BODY = """
import os, pathlib
from uatrlib.experiments.sweep import report_metrics
with open(pathlib.Path(folder) / "calls", "a") as calls:
    calls.write("x")
if n == 2 and (pathlib.Path(folder) / "broken").exists():
    raise ValueError("point two is broken")
report_metrics({"product": epsilon * n, "worker": os.environ.get("WORKER", "none")})
"""


@pytest.fixture
def notebook(tmp_path):
    parameters = f"epsilon = 0.0\nn = 1\nfolder = {str(tmp_path)!r}"
    cells = [nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})]
    cells.append(nbformat.v4.new_code_cell(BODY))
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "toy.ipynb")
    return tmp_path / "toy.ipynb"


def test_a_failed_point_is_reported_and_alone_runs_again(uatr, notebook, tmp_path):
    words = [
        "sweep",
        notebook,
        "-p",
        "epsilon",
        "1e-5",
        "-p",
        "n",
        "1,2,3",
        "--out",
        tmp_path / "out",
    ]
    (tmp_path / "broken").touch()
    first = uatr(*words, "--jobs", 2)
    assert first.returncode == 1 and "point two is broken" in first.stderr
    assert list(pd.read_csv(tmp_path / "out/results.csv").status) == ["ok", "failed", "ok"]
    (tmp_path / "broken").unlink()
    assert uatr(*words).returncode == 0
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert list(results["product"]) == pytest.approx([1e-5, 2e-5, 3e-5])
    assert (tmp_path / "calls").read_text() == "xxxx"
    assert all((tmp_path / "out" / name).exists() for name in ["results.png", *results.notebook])


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"epsilom": [1]}, "Did you mean 'epsilon'"),
        ({"epsilon": ["small"]}, "Give a number"),
        ({"epsilon": range(1000), "n": range(1000)}, "over 10000 points"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(notebook, tmp_path, grid, message):
    with pytest.raises(InputError, match=message):
        run_sweep(notebook, grid, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_dask_cluster_does_the_work(notebook, tmp_path):
    from dask.distributed import Client

    dask, loopback = [sys.executable, "-m", "dask"], ["--host", "127.0.0.1", "--no-dashboard"]
    loopback += [
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        tmp_path / "scheduler.json",
    ]
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *loopback])]
    for name in "ab":
        command = [*dask, "worker", "--nthreads", "1", "--no-nanny", *loopback]
        processes.append(subprocess.Popen(command, env={**os.environ, "WORKER": name}))
    try:
        while not (tmp_path / "scheduler.json").exists() and processes[0].poll() is None:
            time.sleep(0.2)
        with Client(scheduler_file=tmp_path / "scheduler.json") as client:
            client.wait_for_workers(2, timeout=120)
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]
        results = run_sweep(
            notebook, {"epsilon": [1], "n": [1, 2]}, tmp_path / "out", scheduler=address
        )
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert list(results["product"]) == [1, 2] and set(results.worker) == {"a", "b"}


def test_plain_papermill_gets_numbers_and_refuses_a_misspelling(tmp_path):
    (tmp_path / "point.yaml").write_text("epsilon: 1e-5\nmethod: smooth\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-m", "papermill", SWEEP, tmp_path / "one.ipynb"]

    def run(*words):
        env = {**os.environ, "PATH": path, "UATR_STORE": str(tmp_path / "store")}
        return subprocess.run([*command, *words], capture_output=True, text=True, env=env)

    assert run("-f", tmp_path / "point.yaml").returncode == 0
    (result,) = (tmp_path / "store").rglob("result.json")
    assert json.loads(result.read_text())["settings"]["epsilon"] == 1e-5
    misspelt = run("-p", "epsilom", "1e-5")
    assert misspelt.returncode and "Did you mean 'epsilon'" in misspelt.stderr
