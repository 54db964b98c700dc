"""From a folder of recordings to a table, segments and splits."""

from uatrlib.datasets.recordings import Recordings, load_recordings, scan_recordings

__all__ = ["Recordings", "load_recordings", "scan_recordings"]
