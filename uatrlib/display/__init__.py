"""Plots, players, sliders and source listings. Each returns a `View` for a cell to show."""

from uatrlib.display.interaction import explore
from uatrlib.display.sound import player
from uatrlib.display.text import colophon, note, provenance, show_source, table
from uatrlib.display.view import View, figure, picture

__all__ = [
    "View",
    "colophon",
    "explore",
    "figure",
    "note",
    "picture",
    "player",
    "provenance",
    "show_source",
    "table",
]
