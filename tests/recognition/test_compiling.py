"""Compiling changes the speed of a run, and nothing else."""

import pytest
import torch

from uatrlib import run_recognition
from uatrlib.fingerprint import code_digest
from uatrlib.recognition import training
from uatrlib.recognition.inputs import Spectrogram
from uatrlib.recognition.settings import Settings


def test_compiling_leaves_the_keys_of_stored_results_as_they_were():
    before = code_digest("uatrlib.recognition.inputs")
    spectrogram = Spectrogram(Settings(rate=8000, bands=16))
    torch.compile(spectrogram, backend="eager")(torch.randn(2, 4000))
    assert code_digest("uatrlib.recognition.inputs") == before


@pytest.fixture
def graphs(monkeypatch):
    """The graphs that torch.compile traces. Each runs as it is, which needs no C compiler."""
    traced, compile = [], torch.compile

    def backend(graph, inputs, options):
        traced.append(graph)
        return graph

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", lambda f, **rest: compile(f, backend=backend, **rest))
    return traced


def test_a_compiled_run_ends_and_shrinking_batches_are_not_compiled_again(
    hums, short, graphs, monkeypatch
):
    recipe = short | {"method": "smooth", "random_removals": (9,) * 5, "patience": 0}
    recipe["learning_rate"] = 3e-4  # at a higher rate, mere rounding sends two runs apart
    eager = run_recognition(hums, **recipe)
    monkeypatch.setattr(training, "repays_compiling", lambda *_: True)
    fused = run_recognition(hums, **recipe, force=True)
    assert fused.history.segments.nunique() == 6
    assert len(graphs) == 4  # the feature and the network, at two sizes each
    assert fused.history.train_loss.tolist() == pytest.approx(eager.history.train_loss, rel=0.05)
