import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from jupyter_client.connect import LocalPortCache

from uatrlib.errors import InputError
from uatrlib.experiments import notebooks
from uatrlib.experiments.sweep import run_sweep
from uatrlib.experiments.sweep_report import summarise, sweep_figure, write_report

SWEEP = Path(__file__).parents[1] / "notebooks/sweep.ipynb"


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Write a notebook from its parameters and its body, in a working folder of its own."""
    monkeypatch.chdir(tmp_path)

    def write(parameters, body):
        body = f"import os\nfrom uatrlib.experiments.sweep import report_metrics\n{body}"
        first = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
        notebook = nbformat.v4.new_notebook(cells=[first, nbformat.v4.new_code_cell(body)])
        nbformat.write(notebook, tmp_path / "toy.ipynb")
        return tmp_path / "toy.ipynb"

    return write


def test_a_failed_point_alone_runs_again_and_a_new_one_joins_the_table(uatr, toy):
    body = """
with open("calls", "a") as calls:
    calls.write("x")
assert not (snr == 10 and os.path.exists("broken")), "ten is broken"
report_metrics({"twice": snr * 2})
"""
    notebook = toy("%matplotlib inline\nsnr = -5\ndata = 'table.parquet'", body)
    Path("broken").touch()
    first = uatr("sweep", notebook, "-p", "snr", "-10,10", "--out", "out")
    assert first.returncode == 1 and "ten is broken" in first.stderr
    assert list(pd.read_csv("out/results.csv").status) == ["ok", "failed"]
    Path("broken").unlink()
    assert list(run_sweep(notebook, {"snr": [-10, 10]}, "out").twice) == [-20, 20]
    assert list(run_sweep(notebook, {"snr": [3]}, "out").twice) == [6]
    results = pd.read_csv("out/results.csv")
    assert list(results.twice) == [-20, 20, 6] and results.up_to_date.all()
    assert Path("calls").read_text() == "xxxx"
    assert all(Path("out", name).exists() for name in ["results.png", *results.notebook])


@pytest.mark.parametrize(
    ("default", "given", "expected"),
    [
        ("-5", "-10", -10),
        ("0.0", "1e-5", 1e-5),
        ("None", "-10", -10),
        ("None", "1e-5", 1e-5),
        ("None", "mel", "mel"),
        ("None", "false", False),
        ("2 ** 3", "10", 10),
        ("()", "[0,20]", [0, 20]),
        ("'a'", "10", "10"),
    ],
)
def test_a_value_arrives_with_its_type(toy, default, given, expected):
    defaults = notebooks.default_parameters(toy(f"x = {default}", ""))
    value = notebooks.typed_parameters({"x": given}, defaults)["x"]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"epsilom": [1]}, "Did you mean 'epsilon'"),
        ({"epsilon": ["small"]}, "Give a number"),
        ({"epsilon": range(1000), "seed": range(1000)}, "over 10000 points"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(tmp_path, grid, message):
    with pytest.raises(InputError, match=message):
        run_sweep(SWEEP, grid, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_changed_file_or_module_gives_a_new_result(toy):
    body = "import mine\nreport_metrics({'m': mine.GAIN * int(open(table).read())})"
    notebook = toy("table = 'table.txt'", body)
    found = []
    for gain, number in [("1", "2"), ("1", "30"), ("100", "30")]:
        Path("mine.py").write_text(f"GAIN = {gain}")
        Path("table.txt").write_text(number)
        run_sweep(notebook, {}, "out")
        found += list(pd.read_csv("out/results.csv").m)
    assert found == [2, 30, 3000]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has sockets with a mere name")
def test_a_point_runs_though_its_port_was_taken_while_its_kernel_started(toy, monkeypatch):
    notebook = toy("x = 0", "report_metrics({'twice': 2 * x})")
    with socket.create_server(("127.0.0.1", 0)) as rival:
        monkeypatch.setattr(
            LocalPortCache, "find_available_port", lambda *_: rival.getsockname()[1]
        )
        monkeypatch.setattr(LocalPortCache, "return_port", lambda *_: None)
        assert list(run_sweep(notebook, {"x": [1, 2]}, "out").twice) == [2, 4]


def test_points_share_no_state_and_a_dead_kernel_spares_the_rest(toy):
    body = """
import numpy.random
if n == 1:
    os._exit(1)
numpy.visits = getattr(numpy, "visits", 0) + 1
report_metrics({"visits": numpy.visits, "draw": numpy.random.rand()})
"""
    results = run_sweep(toy("n = 0", body), {"n": [0, 1, 2]}, "out", jobs=1)
    assert list(results.status) == ["ok", "failed", "ok"]
    assert list(results)[:5] == ["n", "status", "notebook", "visits", "draw"]
    assert list(results.visits[[0, 2]]) == [1, 1] and results.draw[0] != results.draw[2]


def test_each_card_gets_one_job(toy, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    assert notebooks.default_jobs() == 2
    notebook = toy("n = 0", "report_metrics({'card': os.environ['CUDA_VISIBLE_DEVICES']})")
    assert set(run_sweep(notebook, {"n": [0, 1]}, "out").card) == {"3", "5"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_a_running_cell_and_keeps_what_has_finished(toy):
    body = """
if n == 1:
    open("pid.part", "w").write(str(os.getpid()))
    os.rename("pid.part", "pid")
    __import__("time").sleep(3600)
report_metrics({"m": n})
"""
    words = ["sweep", toy("n = 0", body), "-p", "n", "0,1,2", "--out", "out", "--jobs", "1"]
    process = subprocess.Popen(
        [sys.executable, "-m", "uatrlib", *words],
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job's is off
    )
    try:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.05)
        kernel = psutil.Process(int(Path("pid").read_text()))
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=300) != 0
    finally:
        process.kill()
    assert not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE
    assert list(pd.read_csv("out/results.csv").m) == [0]


def test_a_folder_of_format_1_keeps_every_row(tmp_path):
    shutil.copytree(Path(__file__).parent / "sweep_format_1", tmp_path, dirs_exist_ok=True)
    before = pd.read_csv(tmp_path / "out/results.csv")
    run_sweep(tmp_path / "square.ipynb", {"n": [4]}, tmp_path / "out")
    after = pd.read_csv(tmp_path / "out/results.csv").sort_values("n", ignore_index=True)
    pd.testing.assert_frame_equal(after[before.columns][:3], before)
    assert after.square[3] == 16 and list(after.up_to_date) == [False, False, False, True]


def test_the_summary_and_the_plot(tmp_path):
    results = pd.DataFrame(
        {
            "snr": [10, 10, -10, -10, -10],
            "name": ["a_1", "a_1", "50%", "50%", "50%"],
            "seed": [0, 1, 0, 1, 2],
            "status": ["ok", "ok", "ok", "ok", "failed"],
            "accuracy": [0.5, 0.7, 0.2, 0.2, None],
            "validation_accuracy": [0.1, 0.3, 0.4, 0.8, None],
            "up_to_date": True,
        }
    )
    parameters = ["snr", "name", "seed"]
    write_report(results, parameters, tmp_path)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert list(summary.snr) == [10, -10] and list(summary.seeds) == [2, 2]
    assert list(summary.accuracy_mean) == pytest.approx([0.6, 0.2])
    assert list(summary.accuracy_sd) == pytest.approx([0.02**0.5, 0])
    latex = (tmp_path / "summary.tex").read_text()
    assert r"10 & a\_1 & 2 & $0.2 \pm 0.141$ & $0.6 \pm 0.141$" in latex and r"50\%" in latex
    assert (tmp_path / "results.pdf").read_bytes().startswith(b"%PDF")
    first = sweep_figure(results, parameters).axes[0]
    assert first.get_ylabel() == "validation accuracy"
    assert [label.get_text() for label in first.get_xticklabels()] == ["-10", "10"]
    # Results of other code are never averaged with today's.
    mixed = results.assign(up_to_date=[True, False, True, True, True])
    assert list(summarise(mixed, parameters).seeds) == [1, 1, 2]
    write_report(results.assign(status="failed"), parameters, tmp_path)
    assert pd.read_csv(tmp_path / "summary.csv").empty


def test_a_dask_cluster_does_the_work(toy, tmp_path):
    from dask.distributed import Client

    notebook = toy("n = 0", "report_metrics({'m': n, 'worker': os.environ['WORKER']})")
    dask = [sys.executable, "-m", "dask"]
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    loopback += ["--scheduler-file", tmp_path / "scheduler.json"]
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
        results = run_sweep(notebook, {"n": [1, 2]}, "out", scheduler=address)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert list(results.m) == [1, 2] and set(results.worker) == {"a", "b"}


def test_every_setting_is_a_parameter_of_the_sweep_notebook():
    from uatrlib.experiments.recognition import SETTING_NAMES

    assert set(notebooks.default_parameters(SWEEP)) == {"data", "scale", *SETTING_NAMES}


def test_plain_papermill_reaches_any_setting(tmp_path, hums, short):
    lines = [f"{name}: {value}" for name, value in short.items()]
    (tmp_path / "point.yaml").write_text("\n".join([*lines, f"data: {hums}", "epsilon: 1e-5"]))
    command = [sys.executable, "-m", "papermill", SWEEP, tmp_path / "one.ipynb", "-p", "tau", "2"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "UATR_STORE": str(tmp_path / "store")}
    subprocess.run([*command, "-f", tmp_path / "point.yaml"], env=env, check=True)
    (result,) = (tmp_path / "store").rglob("result.json")
    settings = json.loads(result.read_text())["settings"]
    assert (settings["epsilon"], settings["tau"]) == (1e-5, 2)


def test_a_name_that_papermill_only_warns_of_is_an_error():
    from papermill.iorw import load_notebook_node
    from papermill.parameterize import parameterize_notebook

    injected = parameterize_notebook(load_notebook_node(str(SWEEP)), {"epsilom": 1e-5})
    namespace = {"In": [cell.source for cell in injected.cells]}
    with pytest.raises(InputError, match="Did you mean 'epsilon'"):
        notebooks.checked_parameters(namespace, ["epsilon"])
