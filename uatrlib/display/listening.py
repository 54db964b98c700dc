"""First impressions of a data set."""

import os

from uatrlib import audio
from uatrlib.datasets import Recordings
from uatrlib.datasets.download import download_deepship
from uatrlib.display.signals import plot_spectra
from uatrlib.display.sound import RATE, player
from uatrlib.display.text import note
from uatrlib.display.view import View
from uatrlib.errors import InputError
from uatrlib.storage import shrunk

SHORT_CLIPS = {"Passengership/16.wav": "A passenger ship", "Tanker/50.wav": "A tanker"}


def hear_classes(recordings: Recordings, seconds: float = 6, most: int = 9) -> View:
    """A player for the middle of one recording of each class, and their spectra."""
    view, clips = note(f"Data: {recordings.description}."), {}
    for row in recordings.table.groupby("label").head(1).head(most).itertuples():
        start = max(0, (row.duration - seconds) / 2)
        clips[row.label] = audio.standardize(audio.read(row.path, RATE, start, seconds))
        view += player(clips[row.label], RATE, row.label, simulated=recordings.simulated)
    return view + plot_spectra(clips, RATE, resolution_hz=4)


def hear_real_ships() -> View:
    """Players for two public DeepShip clips, or a note on why there are none."""
    # A site may not publish the clips, and tests do not use the network.
    if os.environ.get("UATR_STATIC") or shrunk():
        return note("These clips are not ours to publish: run the chapter to hear them.")
    try:
        folder = download_deepship(only=SHORT_CLIPS)
    except InputError:
        return note("The clips could not be fetched. The chapter goes on without them.")
    view = note("Data: real, from DeepShip.")
    for name, caption in SHORT_CLIPS.items():
        view += player(audio.read(folder / name, RATE), RATE, caption, simulated=False)
    return view
