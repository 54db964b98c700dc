import struct

import numpy as np
import pytest
import soundfile

from uatrlib import audio
from uatrlib.datasets import load_recordings, scan_recordings
from uatrlib.datasets.segments import Segments
from uatrlib.errors import InputError

RATE = 8000
X = np.round(np.random.default_rng(0).normal(0, 0.1, 2 * RATE) * 2**15) / 2**15  # exact in 16 bits


@pytest.mark.parametrize(
    ("name", "kind", "subtype"),
    [
        ("a.wav", "WAV", "PCM_16"),
        ("a.wav", "WAV", "PCM_24"),
        ("a.wav", "WAV", "PCM_32"),
        ("a.wav", "WAV", "FLOAT"),
        ("Ría de Vigo.WAV", "WAVEX", "PCM_24"),
        ("a.wav", "RF64", "PCM_24"),
        ("a.flac", "FLAC", "PCM_16"),
    ],
)
def test_lossless_formats_give_the_same_samples(tmp_path, name, kind, subtype):
    soundfile.write(tmp_path / name, X, RATE, subtype, format=kind)
    assert np.allclose(audio.read(tmp_path / name), X - X.mean(), atol=4e-5)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_lossy_formats_keep_their_tone(tmp_path, write_sound, name):
    path = write_sound(tmp_path / "c" / name, rate=16_000, hertz=440)
    assert load_recordings(path.parent).table.duration[0] == pytest.approx(4, abs=0.2)
    assert abs(np.fft.rfft(audio.read(path, 2000)[:2000])).argmax() == 440


@pytest.mark.parametrize("rate", [8000, 44_100, 52_734, 384_000])
def test_any_rate_gives_the_same_tone(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", 0.5 * np.sin(200 * np.pi * np.arange(rate) / rate), rate)
    expected = 0.5 * np.sin(200 * np.pi * np.arange(2000) / 2000)
    assert np.allclose(
        audio.read(tmp_path / "a.wav", 2000)[100:-100], expected[100:-100], atol=2e-3
    )


def test_channels_are_averaged_and_dc_is_removed(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([2 * X + 0.03, 0 * X], 1), RATE, "FLOAT")
    assert np.allclose(audio.read(tmp_path / "a.wav"), X - X.mean(), atol=1e-6)


def test_a_recorders_extra_chunks_change_nothing(tmp_path):
    soundfile.write(tmp_path / "a.wav", X, RATE)
    plain, chunk = (tmp_path / "a.wav").read_bytes(), b"iXML" + struct.pack("<I", 6) + b"<x/>  "
    body = plain[8:36] + chunk + plain[36:] + chunk
    (tmp_path / "b.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert audio.read(tmp_path / "b.wav").equal(audio.read(tmp_path / "a.wav"))


def test_all_bad_files_are_named_at_once(tmp_path, write_sound):
    good = write_sound(tmp_path / "c/good.wav")
    (tmp_path / "c/empty.wav").touch()
    (tmp_path / "c/cut.wav").write_bytes(good.read_bytes()[:9000])
    (tmp_path / "c/._good.wav").write_bytes(b"litter")
    write_sound(tmp_path / "c/short.wav", seconds=0.2)
    write_sound(tmp_path / "c/slow.wav", rate=500)
    soundfile.write(tmp_path / "c/silent.wav", np.full(RATE, 0.25), RATE)
    soundfile.write(tmp_path / "c/nan.wav", np.r_[np.nan, X], RATE, "FLOAT")
    found = scan_recordings(tmp_path)
    causes = {"cut": "cut off", "empty": "empty", "nan": "NaN", "short": "under 1 s"}
    causes |= {"silent": "silent", "slow": "500 Hz"}
    assert list(found.table.file) == ["good.wav"]
    for problem, (name, cause) in zip(found.problems, causes.items(), strict=True):
        assert f"{name}.wav" in problem and cause in problem and "\n" not in problem
    with pytest.raises(InputError, match=r"(?s)cut\.wav.*slow\.wav"):
        load_recordings(tmp_path)


def test_a_copy_and_a_hidden_nan_stop_training(tmp_path):
    (tmp_path / "c").mkdir()
    soundfile.write(tmp_path / "c/a.wav", X, RATE, "PCM_16")
    soundfile.write(
        tmp_path / "c/b.flac", soundfile.read(tmp_path / "c/a.wav", dtype="int16")[0], RATE
    )
    soundfile.write(tmp_path / "c/n.wav", np.r_[X, np.nan, X], RATE, "FLOAT")
    with pytest.raises(
        InputError, match=r"(?s)b\.flac: is the same audio as .*a\.wav.*n\.wav.*NaN"
    ):
        Segments(load_recordings(tmp_path), 2000, 1, 1)


def test_a_cut_off_cache_file_is_made_again(tmp_path, write_sound, monkeypatch):
    monkeypatch.setenv("UATR_CACHE", str(tmp_path / "cache"))
    recordings = load_recordings(write_sound(tmp_path / "c/a.wav").parent)
    before = Segments(recordings, 2000, 2, 1).waveforms([2])
    (cached,) = (tmp_path / "cache/audio").glob("*.f32")
    cached.write_bytes(cached.read_bytes()[:100])
    assert Segments(recordings, 2000, 2, 1).waveforms([2]).equal(before)
