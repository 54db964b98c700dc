import shutil
from pathlib import Path

import pytest
import torch

from uatrlib.errors import InputError
from uatrlib.experiments import recognition
from uatrlib.experiments.prediction import Predictor
from uatrlib.experiments.pruning_paper import random_control
from uatrlib.experiments.recognition import cross_validate, prepare, resolve, run_recognition
from uatrlib.experiments.run import Run
from uatrlib.recognition import training
from uatrlib.runtime import memory_advice


def weights(run):
    return Predictor.load(run.folder).network.state_dict()


def same_weights(a, b):
    return all(map(torch.equal, weights(a).values(), weights(b).values()))


@pytest.mark.parametrize(
    "recipe",
    [
        {"method": "plain", "feature": "stft"},
        {"method": "augment", "feature": "cqt"},
        {"method": "smooth"},
        {"method": "gan", "gan_steps": 100},
    ],
)
def test_every_method_learns_an_easy_task(hums, short, recipe):
    assert run_recognition(hums, **short | {"epochs": 10}, **recipe).result["accuracy"] > 0.9


@pytest.mark.parametrize("method", ["gan", "smooth"])
def test_training_reads_no_test_segment_and_learns_from_no_validation_one(hums, short, method):
    recordings, s = resolve(hums, "quick", method=method, **short)
    inputs, split = prepare(recordings, s)
    expected = training.train(inputs, split, s).model.state_dict()
    inputs._clean = inputs._clean.clone()
    inputs._clean[split.test], inputs._clean[split.validation] = torch.nan, 0
    found = training.train(inputs, split, s).model.state_dict()
    assert all(map(torch.equal, found.values(), expected.values()))


def test_pruning_starts_at_tau_and_the_control_matches_it(hums, short):
    options = {**short, "epsilon": 0.3, "tau": 3, "pruning_rate": 0.05}
    run, twin = run_recognition(hums, **options), random_control(hums, "quick", **options)
    total = run.result["segments"]["train"]
    assert run.pruned.epoch.min() >= 3 and run.pruned.score.max() < 0.3
    assert 2 <= run.result["kept"] == total - len(run.pruned) < total / 2
    assert run.history.segments.is_monotonic_decreasing
    assert twin.history.segments.equals(run.history.segments)
    assert set(twin.pruned.segment) != set(run.pruned.segment)


def test_a_run_is_loaded_unless_anything_changed(hums, short, write_sound, tmp_path, monkeypatch):
    first = run_recognition(hums, **short)
    forced = run_recognition(hums, **short, force=True, out=tmp_path / "again")
    assert same_weights(first, forced) and not first.history.seconds.equals(forced.history.seconds)
    assert run_recognition(shutil.copytree(hums, tmp_path / "moved"), **short) == first
    assert not same_weights(run_recognition(hums, **short, seed=1), first)
    write_sound(tmp_path / "moved/low/0.wav", 12)
    assert run_recognition(tmp_path / "moved", **short).folder != first.folder
    monkeypatch.setattr(recognition, "CODE", recognition.CODE[1:])
    assert run_recognition(hums, **short).folder != first.folder


def test_a_students_function_is_used_and_its_edits_are_noticed(hums, short):
    def run(gain, source="lambda x: x + helper(x)"):
        notebook = {"torch": torch, "gain": gain, "__name__": "__main__"}
        exec(f"def helper(x): return gain * torch.randn_like(x)\nmine = {source}", notebook)
        return run_recognition(
            hums, **short | {"epochs": 2}, method="smooth", perturb=notebook["mine"]
        )

    first = run(0.1)
    assert run(0.1) == first
    assert not same_weights(run(0.5), first)
    assert not same_weights(run(0.1, "lambda x: x - helper(x)"), first)
    everything_alike = run_recognition(hums, **short, epsilon=1, score=lambda s, e: 0 * s @ s.T)
    assert everything_alike.result["kept"] == 2


def test_an_interrupted_run_ends_as_an_unbroken_one(hums, short, tmp_path, monkeypatch):
    options = {**short, "method": "smooth", "epsilon": 0.5, "pruning_rate": 0.05}
    whole, save, epochs = run_recognition(hums, **options), training.State.save, []

    def save_and_die(state, path):
        save(state, path)
        epochs.append(len(state.history))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training.State, "save", save_and_die)
        for _ in range(4):
            with pytest.raises(KeyboardInterrupt):
                run_recognition(hums, **options, out=tmp_path / "cut")
    resumed = run_recognition(hums, **options, out=tmp_path / "cut")
    assert epochs == [1, 2, 3, 4] and same_weights(resumed, whole)
    assert resumed.result["pruned"] == whole.result["pruned"] != []


@pytest.mark.parametrize("method", ["plain", "best"])
def test_a_diverged_run_is_not_stored(hums, tmp_path, method):
    with pytest.raises(InputError, match="diverged"):
        run_recognition(hums, method=method, learning_rate=1e30, out=tmp_path / "run")
    assert not (tmp_path / "run/result.json").exists()


def test_out_never_overwrites_another_run_or_an_input(hums, short, tmp_path):
    run = run_recognition(hums, **short, out=tmp_path / "run")
    for out in (run.folder, hums, hums / "low/0.wav"):
        with pytest.raises(InputError, match="Name a"):
            run_recognition(hums, **short, seed=1, force=True, out=out)
    assert Run.load(run.folder) == run


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"epsilom": 1e-5}, "Did you mean 'epsilon'"),
        ({"epochs": "many"}, "epochs is 'many'"),
        ({"width": 0}, "width is 0"),
        ({"split": "authors"}, "only for ShipsEar"),
        ({"fold": 4}, "fold"),
        ({"method": "best", "epsilon": 1e-5}, "no setting epsilon"),
    ],
)
def test_an_impossible_setting_is_named(hums, change, message):
    with pytest.raises(InputError, match=message):
        run_recognition(hums, **change)


def test_running_out_of_memory_names_the_setting():
    with pytest.raises(InputError, match="Lower batch_size"), memory_advice("batch_size"):
        torch.empty(2**60)


def test_cross_validation_tests_every_segment_once(hums, short):
    pooled = cross_validate(hums, "quick", "recording", **short | {"epochs": 1})
    assert torch.tensor(pooled["confusion"]).sum(1).tolist() == [8 * 7, 8 * 7]


def test_prediction_agrees_with_the_test_set_and_warns_of_a_narrow_band(hums, short, write_sound):
    run = run_recognition(hums, **short | {"epochs": 2})
    predictor = Predictor.load(run.folder)
    for file, part in run.predictions.groupby("file"):
        over_time = predictor.over_time(hums / file)
        assert list(over_time.index) == list(part.start)
        assert list(over_time.idxmax(axis=1)) == list(part.predicted)
    with pytest.warns(UserWarning, match="500 Hz"):
        predictor.predict(write_sound(hums.parent / "narrow.wav", rate=1000))


@pytest.mark.parametrize("name", ["plain", "best"])
def test_runs_stored_in_format_1_still_open(tmp_path, write_sound, name):
    """Trained on the `hums` fixture by the first release. Never make them again."""
    folder = Path(__file__).parent / "format_1" / name
    assert "Accuracy 100.0%" in Run.load(folder).report()
    for label, hertz in {"low": 103, "high": 603}.items():
        file = write_sound(tmp_path / "new.wav", 12, hertz=hertz)
        assert Predictor.load(folder).predict(file)[0] == label
