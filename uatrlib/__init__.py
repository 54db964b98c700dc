"""Underwater acoustic target recognition: the methods behind the book."""

import importlib
from typing import Any

__version__ = "0.2.5"

# Each public name and its home. They load on first use, as torch takes seconds to import.
_HOMES = {
    "load_recordings": "datasets",
    "audit_split": "datasets.splits",
    "run_recognition": "experiments.recognition",
    "cross_validate": "experiments.recognition",
    "Run": "experiments.run",
    "Predictor": "experiments.prediction",
    "report_metrics": "experiments.sweep",
    "Recogniser": "recognition.network",
    "Pruner": "recognition.pruning",
    "smooth_loss": "recognition.regularization",
    "white_noise": "recognition.regularization",
    "adain": "timbre.adain",
    "Quantizer": "timbre.quantizer",
    "Autoencoder": "timbre.network",
    "load_model": "timbre.model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'uatrlib' has no attribute '{name}'")
    return getattr(importlib.import_module(f"uatrlib.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
