"""Underwater acoustic target recognition: the methods behind the book."""

__version__ = "0.1.0"
