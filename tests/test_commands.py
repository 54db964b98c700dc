import csv
import json
import resource
import subprocess
import sys
import time


def settings_of(short):
    return [word for name, value in short.items() for word in ("--set", f"{name}={value}")]


def test_help_and_inspect_start_without_torch(hums):
    script = "import sys; from uatrlib import cli, datasets; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_inspect(uatr, hums):
    (hums / "low/empty.wav").touch()
    found = json.loads(uatr("inspect", hums, "--json").stdout)
    assert (found["recordings"], found["classes"], found["seconds"]) == (
        16,
        {"high": 8, "low": 8},
        192,
    )
    assert len(found["problems"]) == 1 and "empty.wav" in found["problems"][0]


def test_train_then_predict(uatr, hums, short, tmp_path, write_sound):
    (hums / "low").rename(hums / "=1+1")
    recipe = ["--method", "smooth", "--prune", "1e-5", *settings_of(short | {"epochs": 10})]
    trained = uatr("train", "--data", hums, *recipe, "--out", tmp_path / "run")
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert f"Accuracy {result['accuracy']:.1%}" in trained.stdout
    assert result["settings"]["epsilon"] == 1e-5 and sum(result["segments"].values()) == 16 * 7
    assert len({file for files in result["recordings"].values() for file in files}) == 16
    write_sound(tmp_path / "a, b.wav", hertz=103), write_sound(tmp_path / "c.wav", hertz=603)
    predicted = uatr("predict", "run", "a, b.wav", "missing.wav", "c.wav", cwd=tmp_path)
    rows = [row[:2] for row in csv.reader(predicted.stdout.splitlines())]
    assert rows == [["file", "label"], ["a, b.wav", "'=1+1"], ["c.wav", "high"]]
    assert (predicted.returncode, predicted.stderr) == (
        1,
        "missing.wav: no such file. Check the name.\n",
    )


def test_a_mistake_gets_one_line(uatr, tmp_path):
    failed = uatr("train", "--set", "epoch=3", "--out", tmp_path / "run")
    assert (failed.returncode, failed.stderr) == (
        1,
        "Unknown setting 'epoch'. Did you mean 'epochs'?\n",
    )


def test_a_full_disk_and_a_kill_lose_nothing(uatr, hums, short, tmp_path):
    words = [
        "train",
        "--data",
        hums,
        "--prune",
        "0.3",
        *settings_of(short | {"epochs": 12}),
        "--out",
    ]
    uatr(*words, tmp_path / "whole")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    full = uatr(*words, tmp_path / "cut", preexec_fn=no_room)
    assert full.returncode == 1 and len(full.stderr.splitlines()) == 1
    command = [sys.executable, "-m", "uatrlib", *map(str, words), tmp_path / "cut"]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "cut/checkpoint.pt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "cut/result.json").exists()
    twins = [subprocess.Popen(command) for _ in range(2)]  # two processes on one folder
    assert [twin.wait() for twin in twins] == [0, 0]
    from safetensors.numpy import load_file

    cut, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("cut", "whole"))
    assert all((cut[name] == whole[name]).all() for name in whole)
