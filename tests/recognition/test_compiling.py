"""Compiling changes the speed of a run, and nothing else."""

import torch

from uatrlib.fingerprint import code_digest
from uatrlib.recognition.inputs import Spectrogram
from uatrlib.recognition.settings import Settings


def test_compiling_leaves_the_keys_of_stored_results_as_they_were():
    before = code_digest("uatrlib.recognition.inputs")
    spectrogram = Spectrogram(Settings(rate=8000, bands=16))
    torch.compile(spectrogram, backend="eager")(torch.randn(2, 4000))
    assert code_digest("uatrlib.recognition.inputs") == before
