"""Exercises of chapters 1 to 3: sound, segments and features."""

import math

import torch
from torch import Tensor

from uatrlib.exercises.checking import Case, exercise


@exercise(
    Case((120, 1, 4), 8.0, "120 rpm is two turns a second, and each turn brings four blades."),
    Case((900, 5, 3), 9.0, "The gearbox makes the propeller turn more slowly than the engine."),
)
def blade_rate(rpm: float, gear_ratio: float, blades: int) -> float:
    return rpm / 60 / gear_ratio * blades


@exercise(
    Case((torch.tensor([10.0, -10.0]),), 20.0, "Ten times the amplitude is 20 dB."),
    Case((torch.tensor([6.0, 4.0, 6.0, 4.0]),), 0.0, "Subtract the mean first: it is not sound."),
)
def level_db(x: Tensor) -> Tensor:
    return 10 * torch.log10((x - x.mean()).square().mean())


@exercise(
    Case((60, 30, 15), 3, "They start at 0, 15 and 30 s."),
    Case((74, 30, 15), 3, "A segment from 45 s would run past the end."),
    Case((19, 30, 15), 1, "A short recording is looped into one segment."),
)
def count_segments(duration: float, seconds: float, hop: float) -> int:
    return 1 + max(0, math.floor((duration - seconds) / hop))


@exercise(
    Case((["a", "b"], ["b", "c", "c", "d"]), 0.25, "One test segment in four is of a known ship."),
    Case((["a", "a"], ["a", "a", "a", "e"]), 0.75, "Count test segments, not ships."),
)
def leaked_share(train_ships: list[str], test_ships: list[str]) -> float:
    return sum(ship in train_ships for ship in test_ships) / len(test_ships)


@exercise(
    Case((8.0,), 0.25, "Two bins must fit between the lines, and a bin is 1 / frame wide."),
    Case((0.5,), 4.0, "Closer lines need longer frames."),
)
def frame_seconds_for(spacing_hz: float) -> float:
    return 2 / spacing_hz


@exercise(
    Case(
        (torch.tensor([1.0, 0, -1, 0, 1, 1, 1, 1]), 4),
        [[0, 16], [4, 0], [0, 0]],
        "Reshape to [frames, frame], use torch.fft.rfft, square the magnitude and transpose.",
    )
)
def power_spectrogram(x: Tensor, frame: int) -> Tensor:
    return torch.fft.rfft(x.reshape(-1, frame)).abs().square().T
