"""The content, the styles, and the stages of training."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from uatrlib import audio
from uatrlib.datasets.styles import load_styles, split_sizes
from uatrlib.errors import InputError
from uatrlib.experiments import timbre as experiments
from uatrlib.experiments.timbre import content_lines, content_source, improved, train_timbre
from uatrlib.experiments.timbre_paper import make_model, record_paper
from uatrlib.experiments.timbre_scores import held_out_content, rebuild_snr
from uatrlib.runtime import seed_everything
from uatrlib.simulation.machinery import Machinery
from uatrlib.simulation.narrowband import narrowband_signals, render, ship_lines
from uatrlib.timbre import training
from uatrlib.timbre.bands import band_shares
from uatrlib.timbre.losses import spectral_style_loss
from uatrlib.timbre.mixer import Mixer
from uatrlib.timbre.model import load_model
from uatrlib.timbre.network import Autoencoder
from uatrlib.timbre.settings import TimbreSettings

TINY = TimbreSettings(**experiments.SHRINK)


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("UATR_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("UATR_CACHE", str(tmp_path / "cache"))
    seed_everything(0)


def write_ships(folder, ships):
    """Two recordings of each ship, 7 s long, with a tone that names the ship."""
    rows = ["file,label,ship"]
    for ship in range(ships):
        for take in range(2):
            tone = torch.sin(2 * torch.pi * 100 * (ship + 1) * torch.arange(56_000) / 8000)
            audio.write(folder / f"{ship}-{take}.wav", 0.3 * tone + 0.1 * torch.randn(56_000), 8000)
            rows.append(f"{ship}-{take}.wav,boat,ship{ship}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return str(folder)


def ships_heard(frames):
    return set((torch.fft.rfft(frames).abs().argmax(1) / 300).round().int().tolist())


def test_a_ships_lines_lie_at_its_rates_and_are_all_of_its_sound():
    lines = ship_lines(Machinery(600, 6, 4, 2.5, 3), np.random.default_rng(0), high=False)
    assert {4, 12, 5, 30, 60} <= set(lines.frequency.tolist())  # shaft, blade, cylinder, firing
    power = torch.fft.rfft(render(lines)).abs().square()
    assert power[(3 * lines.frequency).round().long().unique()].sum() / power.sum() > 0.9999


def test_signals_reach_up_to_6_khz_and_a_ship_changes_only_its_speed():
    lines = narrowband_signals(range(50), 4)
    assert len(lines.frequency) == 200 and 5000 < lines.frequency.max() <= 6000
    ratio = (lines.frequency[0] / lines.frequency[1])[lines.amplitude[0] > 0]
    assert ratio.std() < 1e-9 and ratio[0] != 1


def test_held_out_content_is_from_other_ships():
    train, test = (content_lines(TINY, part).amplitude[:, 0].tolist() for part in ("train", "test"))
    assert (len(train), len(test)) == (28, 4) and not set(train) & set(test)


def test_styles_are_split_by_ship(tmp_path):
    styles = load_styles(write_ships(tmp_path / "data", 10))
    assert styles.summary().values.tolist() == [[7, 14, 28], [2, 4, 8], [1, 2, 4]]
    heard = [ships_heard(styles.take(part, 8)) for part in ("validation", "test")]
    heard.append(ships_heard(styles.draw(100, 48_000)))
    assert [len(ships) for ships in heard] == [2, 1, 7] and len(set().union(*heard)) == 10
    assert [len(range(3)[part]) for part in split_sizes(3).values()] == [1, 1, 1]


def test_training_styles_vary_in_gain_and_polarity(tmp_path):
    styles = load_styles(write_ships(tmp_path / "data", 3))
    drawn, frames = styles.draw(200, 48_000), styles.take("train", 4)
    match = drawn @ frames.T / 48_000
    gain = match.gather(1, match.abs().argmax(1, keepdim=True))
    assert gain.min() < -1.8 and gain.max() > 1.8 and 0.5 <= gain.abs().min() < 0.6


def test_too_few_ships_are_refused(tmp_path):
    with pytest.raises(InputError, match="2 ship.*needs 3"):
        train_timbre(TINY, load_styles(write_ships(tmp_path / "data", 2)))


def test_stage_1_learns_to_rebuild_unseen_ships():
    s = replace(TINY, width=12, codes=64, rebuild_steps=60, batch_size=4, learning_rate=3e-3)
    assert rebuild_snr(experiments.train_autoencoder(s)[0], held_out_content(s)[1]) > 6


def test_stage_2_moves_only_the_decoders():
    network, contents = Autoencoder(TINY), content_source(TINY)
    training.learn_to_rebuild(network, contents, TINY)
    before = {name: value.clone() for name, value in network.state_dict().items()}
    training.learn_to_restyle(network.train(), contents, torch.randn, TINY)
    same = {name: torch.equal(value, before[name]) for name, value in network.state_dict().items()}
    assert same == {name: not name.startswith("decoders") for name in before}


def test_the_mixer_starts_as_the_baseline_and_learns_to_beat_it():
    def hum(count, samples):  # lines that fill the very bands where white noise is strongest
        return torch.randn(count, samples + 4).diff(n=4)

    mixer, balance = Mixer(), torch.full((4, 1), 0.3)
    lines, style = band_shares(hum(4, 48_000)), band_shares(torch.randn(4, 48_000))

    def error():
        return spectral_style_loss(0.3 * lines + 0.7 * mixer(lines, style, balance), style).mean()

    torch.testing.assert_close(mixer(lines, style, balance), style)
    before = error()
    training.learn_to_mix(mixer, hum, torch.randn, replace(TINY, epochs=100, mixer_steps=2))
    assert error() < 0.9 * before


@pytest.mark.parametrize("saves_before_the_cut", [1, 3, 5])
def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, saves_before_the_cut):
    styles, save, saved = (
        load_styles(write_ships(tmp_path / "data", 3)),
        training.save_checkpoint,
        [],
    )
    unbroken = train_timbre(improved(TINY), styles).model.state_dict()

    def save_then_stop(path, state):
        save(path, state)
        saved.append(path)
        if len(saved) == saves_before_the_cut:
            raise KeyboardInterrupt

    monkeypatch.setenv("UATR_STORE", str(tmp_path / "second"))
    monkeypatch.setattr(training, "save_checkpoint", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        train_timbre(improved(TINY), styles)
    resumed = train_timbre(improved(TINY), styles).model.state_dict()
    assert len(saved) == 3 * TINY.epochs  # no epoch was trained twice
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


def test_a_diverged_run_is_not_stored(tmp_path):
    with pytest.raises(InputError, match="diverged"):
        experiments.train_autoencoder(replace(TINY, learning_rate=1e20))
    assert not list(tmp_path.rglob("result.json"))


@pytest.mark.parametrize(
    "change", [{"width": 0}, {"balance": 1.5}, {"crop_seconds": 4}, {"ships": 3}, {"widht": 8}]
)
def test_an_impossible_setting_is_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        experiments.timbre_settings("quick", **change)


def test_a_model_folder_loads_and_is_not_overwritten(tmp_path):
    data, out = write_ships(tmp_path / "data", 3), tmp_path / "model"
    make_model(data, "quick", out, **experiments.SHRINK)
    assert load_model(out).settings == improved(TINY)
    with pytest.raises(InputError, match="other settings"):
        make_model(data, "quick", out, **experiments.SHRINK, seed=1)


def test_recording_writes_every_table_without_a_local_path(tmp_path):
    data = write_ships(tmp_path / "data", 3)
    record_paper(data, data, "quick", 1, tmp_path / "results", **experiments.SHRINK)
    files = list((tmp_path / "results").iterdir())
    names = {"scores", "trade_off", "ablations", "stage_1", "table_1"}
    assert {file.stem for file in files} == {f"timbre_{name}" for name in names}
    assert not any(str(tmp_path) in file.read_text() for file in files)
