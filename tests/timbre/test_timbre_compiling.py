"""A long run on a recent GPU trains the network that any other run does."""

import pytest
import torch

from uatrlib.experiments.timbre import content_source, timbre_settings
from uatrlib.fingerprint import function_digest
from uatrlib.runtime import seeded
from uatrlib.timbre import training
from uatrlib.timbre.compiling import repays_compiling
from uatrlib.timbre.network import Autoencoder


def trained(settings):
    with seeded(0):
        network = Autoencoder(settings)
        network(torch.randn(2, 2000))  # fills the codebooks, as the forms break ties differently
    source = content_source(settings)
    rebuilt = training.learn_to_rebuild(network, source)
    restyled = training.learn_to_restyle(network, source, torch.randn)
    return network, [row["loss"] for row in rebuilt + restyled]


def test_the_compiled_forms_train_alike_and_do_not_stay_in_the_network(graphs, monkeypatch):
    settings = timbre_settings("tiny", blocks=2, learning_rate=0.02)
    usual, expected = trained(settings)
    monkeypatch.setattr(training, "repays_compiling", lambda *_: True)
    monkeypatch.setattr(training, "Replayed", lambda step: step)  # a CUDA graph needs a real card
    network, losses = trained(settings)
    assert any("argmin" in graph.code for graph in graphs)
    assert any("unbind" in graph.code for graph in graphs)
    assert losses == pytest.approx(expected, rel=1e-3)
    network.load_state_dict(usual.state_dict())
    assert function_digest(network) == function_digest(usual)


@pytest.mark.parametrize(
    ("card", "scale", "expected"), [(9, "paper", True), (9, "colab", False), (7, "paper", False)]
)
def test_only_long_runs_on_new_cards_are_compiled(card, scale, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (card, 0))
    settings = timbre_settings(scale)
    assert repays_compiling(settings, settings.rebuild_steps, torch.device("cuda")) == expected
