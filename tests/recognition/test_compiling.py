"""Compiling changes the speed of a run, and nothing else."""

from types import SimpleNamespace

import pytest
import torch

from uatrlib import run_recognition
from uatrlib.audio import standardize
from uatrlib.experiments.preparation import SCALES
from uatrlib.fingerprint import code_digest
from uatrlib.recognition import training
from uatrlib.recognition.compiling import compiled_noisy_features
from uatrlib.recognition.inputs import Spectrogram
from uatrlib.recognition.regularization import white_noise
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import seeded


def test_compiling_leaves_the_keys_of_stored_results_as_they_were():
    before = code_digest("uatrlib.recognition.inputs")
    spectrogram = Spectrogram(Settings(rate=8000, bands=16))
    torch.compile(spectrogram, backend="eager")(torch.randn(2, 4000))
    assert code_digest("uatrlib.recognition.inputs") == before


def test_a_compiled_run_ends_and_shrinking_batches_are_not_compiled_again(
    hums, short, graphs, monkeypatch
):
    recipe = short | {"method": "smooth", "random_removals": (9,) * 5, "patience": 0}
    recipe["max_snr_db"] = 50  # too faint for half precision, whose rounding would change the run
    eager = run_recognition(hums, **recipe, perturb=lambda x: white_noise(x, 5, 50))
    monkeypatch.setattr(training, "repays_compiling", lambda *_: True)
    fused = run_recognition(hums, **recipe, force=True)
    assert fused.history.segments.nunique() == 6
    assert len(graphs) == 4  # the feature and the network, at two sizes each
    assert fused.history.train_loss.tolist() == pytest.approx(eager.history.train_loss, rel=0.05)


@pytest.mark.parametrize("scale", SCALES)
def test_compiled_noisy_features_are_those_of_the_plain_steps(scale, graphs):
    s = SCALES[scale]
    x = 300 + 1000 * torch.sin(0.3 * torch.arange(2.0 * s.rate)).expand(2, -1)
    spectrogram = Spectrogram(s)
    with seeded(0):
        plain = spectrogram(white_noise(standardize(x), s.min_snr_db, s.max_snr_db))
    with seeded(0):
        fused = compiled_noisy_features(SimpleNamespace(spectrogram=spectrogram), s)(x)
    assert 20 * (fused - plain).abs().mean() < 0.05  # decibels
