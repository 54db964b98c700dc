"""`uatr transfer`: files of any length and rate, without seams."""

import pytest
import soundfile
import torch
from torch import nn

from uatrlib import audio, cli_timbre
from uatrlib.errors import InputError
from uatrlib.runtime import save_weights
from uatrlib.timbre.metrics import correlation
from uatrlib.timbre.model import SHIPPED, WEIGHTS, TimbreModel, load_model
from uatrlib.timbre.settings import RATE, TimbreSettings
from uatrlib.timbre.transfer import HOP, WINDOW, crossfade, transfer_file, windows


@pytest.fixture(scope="module")
def model():
    return load_model()


def tone(seconds, rate=RATE):
    t = torch.arange(round(seconds * rate), dtype=torch.float64) / rate
    return (0.5 * torch.sin(2 * torch.pi * 217.3 * t)).float()


def write_pair(folder, content, style, rates=(RATE, RATE)):
    paths = folder / "content.wav", folder / "style.flac", folder / "out.wav"
    for path, x, rate in zip(paths, (content, style), rates, strict=False):
        audio.write(path, x, rate)
    return paths


def hiss(seconds, rate=RATE):
    return 0.1 * torch.randn(round(seconds * rate), generator=torch.Generator().manual_seed(1))


def level_db(x, seconds=0.25):
    return 20 * audio.rms(x.unfold(0, round(seconds * RATE), round(seconds * RATE)))[:, 0].log10()


@pytest.mark.parametrize("samples", [RATE, WINDOW, WINDOW + HOP - 1, WINDOW + HOP, 200_001])
def test_windows_and_crossfade_give_the_signal_back(samples):
    x = torch.randn(1, samples)
    cut = list(windows(x.split(30_000, -1)))
    assert max(window.shape[-1] for window in cut) < WINDOW + HOP
    torch.testing.assert_close(torch.cat(list(crossfade(window[0] for window in cut))), x[0])


def test_windows_come_before_the_input_ends():
    endless = (torch.zeros(1, 30_000) for _ in iter(int, 1))
    assert next(crossfade(window[0] for window in windows(endless))).shape == (HOP,)


def test_a_long_file_has_no_seams_in_its_lines_or_its_noise(tmp_path, model):
    paths = write_pair(tmp_path, tone(12.3, 44_100), hiss(2, 48_000), (44_100, 48_000))
    transfer_file(model, *paths)
    y, c = audio.read(paths[2]), tone(12.3)
    assert soundfile.info(paths[2]).samplerate == RATE and len(y) == len(c)
    local = correlation(y.unfold(0, 4000, 2000), c.unfold(0, 4000, 2000))
    assert local.min() > 0.69 and local.max() < 0.76
    noise = level_db(y - c * (y @ c) / (c @ c))
    assert noise.max() - noise.min() < 1.2  # separate noises would dip by 3 dB at each join


def test_a_slow_fade_of_the_style_reaches_the_noise(tmp_path, model):
    paths = write_pair(tmp_path, tone(10), hiss(10) * torch.logspace(0, -1, 10 * RATE))
    transfer_file(model, *paths)
    level = level_db(audio.read(paths[2]).diff(n=2, prepend=torch.zeros(2)), seconds=1)
    assert level.diff().tolist() == pytest.approx([-2] * 9, abs=0.8)


@pytest.mark.parametrize("balance", [0.0, 0.25, 1.0])
def test_balance_is_the_lines_share_of_the_power(tmp_path, balance):
    paths = write_pair(tmp_path, tone(1), hiss(4))
    cli_timbre.transfer(*paths, balance=balance)
    assert correlation(audio.read(paths[2]), tone(1)) == pytest.approx(balance**0.5, abs=0.03)


def test_silent_stretches_stay_silent(tmp_path, model):
    gap = torch.zeros(8 * RATE)
    paths = write_pair(tmp_path, torch.cat([gap, tone(3)]), torch.cat([gap, hiss(3)]))
    transfer_file(model, *paths)
    y = audio.read(paths[2])
    assert y[: 4 * RATE].abs().max() < 1e-3 and y[-2 * RATE :].std() > 0.03


def test_bad_requests_are_refused_and_write_nothing(tmp_path, model):
    content, style, out = write_pair(tmp_path, tone(1), hiss(1))
    kept = content.read_bytes()
    (tmp_path / "link.wav").symlink_to(content)
    refusals = [
        ("also an input", (content, style, content)),
        ("also an input", (content, style, tmp_path / "link.wav")),
        ("ending in", (content, style, tmp_path / "out.txt")),
        ("no such file", (content, tmp_path / "missing.wav", out)),
        ("balance", (content, style, out, 1.5)),
        ("balance", (content, style, out, float("nan"))),
    ]
    for message, arguments in refusals:
        with pytest.raises(InputError, match=message):
            transfer_file(model, *arguments)
    with pytest.raises(InputError, match="no balance"):
        transfer_file(TimbreModel(TimbreSettings(width=4)), content, style, out, 0.5)
    assert content.read_bytes() == kept and len(list(tmp_path.iterdir())) == 3


def test_the_papers_model_transfers_files_too(tmp_path, model):
    plain = load_model()
    plain.mixer = None
    paths = write_pair(tmp_path, tone(6), hiss(1))
    transfer_file(plain, *paths)
    assert correlation(audio.read(paths[2]), tone(6)) > 0.8  # no noise was added


def test_another_kind_of_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="no model"):
        load_model(tmp_path)
    save_weights(tmp_path / WEIGHTS, nn.Linear(1, 1))
    with pytest.raises(InputError, match="not a timbre model"):
        load_model(tmp_path)


def test_the_shipped_model_is_small_and_heard_no_recording():
    assert (SHIPPED / WEIGHTS).stat().st_size < 1_000_000
    assert '"data": "simulated fleet"' in (SHIPPED / "result.json").read_text()
