import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import uatrlib
from uatrlib import runtime
from uatrlib.errors import InputError
from uatrlib.experiments import store
from uatrlib.experiments.store import CHECKPOINT, stored_run
from uatrlib.fingerprint import code_digest

EDITED = ["datasets/shipsear.py", "experiments/prediction.py", "timbre/settings.py"]


def test_keys_follow_the_code_that_runs(tmp_path):
    """One process edits files that it has loaded, and the next loads the edits."""
    shutil.copytree(Path(uatrlib.__file__).parent, tmp_path / "uatrlib")
    script = f"""
import importlib, pathlib, sys
from uatrlib.fingerprint import code_digest
def key(): return code_digest("uatrlib.experiments.recognition", "uatrlib.experiments.timbre")
print(key())
for name in {EDITED}:
    with open("uatrlib/" + name, "a") as file:
        file.write(sys.argv[1] + "\\n")
print(key())
for name in {EDITED}:
    sys.modules["uatrlib." + name[:-3].replace("/", ".")].EDITED_IN_MEMORY = 1
    print(key())
"""

    def keys(line):
        command = [sys.executable, "-c", script, line]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    first, after_comment, after_edit = keys("# a comment"), keys("X = 1"), keys("")
    assert first == after_comment and first[0] == first[1] != after_edit[0]
    assert len(set(first)) == 1 + len(EDITED)


def test_a_library_that_pip_put_in_any_folder_counts_as_installed(tmp_path, monkeypatch):
    """A lock has no key, so only a module that is known by its name alone may hold one."""
    for name in ("listed_by_pip", "written_by_the_reader"):
        (tmp_path / f"{name}.py").write_text("import threading\nLOCK = threading.Lock()\n")
    (tmp_path / "listed_by_pip-1.0.dist-info").mkdir()
    (tmp_path / "listed_by_pip-1.0.dist-info/RECORD").write_text("listed_by_pip.py,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert code_digest("listed_by_pip")
    with pytest.raises(InputError, match="uses a lock"):
        code_digest("written_by_the_reader")


@pytest.fixture
def run(tmp_path):
    """A run that counts its trainings, and tells whether it found a checkpoint."""

    def compute(folder):
        run.trainings += 1
        (folder / "model.safetensors").write_text("weights")
        return {"resumed": runtime.Checkpoints(folder / CHECKPOINT).load() is not None}

    def run(**options):
        return stored_run("toy", {}, compute, out=tmp_path, **options)[1]

    run.trainings = 0
    run()
    return run


def test_force_ignores_a_checkpoint_and_a_cut_off_one_is_passed_over(run, tmp_path):
    def leave_checkpoint(size):
        torch.save({"x": torch.ones(1000)}, tmp_path / CHECKPOINT)
        (tmp_path / CHECKPOINT).write_bytes((tmp_path / CHECKPOINT).read_bytes()[:size])
        (tmp_path / "result.json").unlink()

    for size, force, resumed in [(None, False, True), (None, True, False), (2000, False, False)]:
        leave_checkpoint(size)
        assert run(force=force) == {"resumed": resumed}
        assert not (tmp_path / CHECKPOINT).exists()


def test_a_missing_file_trains_anew_and_a_damaged_one_is_named(run, tmp_path):
    (tmp_path / "model.safetensors").unlink()
    run(), run()
    assert run.trainings == 2
    (tmp_path / "result.json").write_text('{"format": 1}')
    for read in (run, lambda: uatrlib.Run.load(tmp_path)):
        with pytest.raises(InputError, match="result.json: is damaged"):
            read()
    assert run(force=True) == {"resumed": False}


def test_loading_writes_nothing_so_a_store_may_be_read_only(run, tmp_path, monkeypatch):
    (tmp_path / ".lock").unlink(missing_ok=True)
    before = {path: path.stat().st_mtime_ns for path in [tmp_path, *tmp_path.iterdir()]}
    monkeypatch.delattr(store, "FileLock")
    assert run() == {"resumed": False} and run.trainings == 1
    assert {path: os.stat(path).st_mtime_ns for path in [tmp_path, *tmp_path.iterdir()]} == before


def test_an_hour_of_large_checkpoints_stays_under_a_gigabyte(tmp_path, monkeypatch):
    checkpoints, written = runtime.Checkpoints(tmp_path / CHECKPOINT), []

    def state():
        written.append(24_000_000)
        return {"x": torch.zeros(6_000_000)}

    start = runtime.time.monotonic()
    for second in range(0, 3600, 20):
        monkeypatch.setattr(runtime.time, "monotonic", lambda now=start + second: now)
        checkpoints.save_if_due(state)
    assert 0.3e9 < sum(written) < 1e9
