"""Exercises of chapters 14 to 18: leaks, repeats, votes and long files."""

import torch
from torch import Tensor, tensor

from uatrlib.exercises.checking import Case, exercise


@exercise(
    Case(((0, 30), (15, 45)), 15, "They share the time from the later start to the earlier end."),
    Case(((0, 30), (45, 75)), 0, "Segments that do not meet share nothing, not less than nothing."),
)
def shared_seconds(a: tuple[float, float], b: tuple[float, float]) -> float:
    return max(0, min(a[1], b[1]) - max(a[0], b[0]))


@exercise(
    Case(
        (["a", "a", "b", "c", "b"], {"b"}), ([0, 1, 3], [2, 4]), "A ship goes wholly to one side."
    ),
)
def split_by_ship(ships: list[str], test_ships: set[str]) -> tuple[list[int], list[int]]:
    test = [i for i, ship in enumerate(ships) if ship in test_ships]
    return [i for i in range(len(ships)) if i not in test], test


@exercise(
    Case((tensor([3.0, 0]), tensor([1.0, 1])), 0.7071, "Divide the dot product by both lengths."),
    Case((tensor([1.0, 2]), tensor([-2.0, -4])), -1.0, "Opposite directions give -1."),
)
def cosine(a: Tensor, b: Tensor) -> Tensor:
    return a @ b / (a.norm() * b.norm())


@exercise(
    Case((101, 11, 1), 0.1, "One of the two has 10 batch mates among the 100 other segments."),
    Case((101, 51, 3), 0.875, "Take one minus the chance of missing in every epoch."),
)
def chance_to_meet(segments: int, batch_size: int, epochs: int) -> float:
    return 1 - (1 - (batch_size - 1) / (segments - 1)) ** epochs


@exercise(
    Case(
        (tensor([0, 0, 0, 1]),),
        [1 / 6, 1 / 6, 1 / 6, 1 / 2],
        "Each class gets an equal share, divided among its segments. Try bincount.",
    )
)
def balanced_odds(labels: Tensor) -> Tensor:
    odds = 1 / labels.bincount()[labels]
    return odds / odds.sum()


@exercise(
    Case(
        (tensor([[0.4, 0.7], [0.5, 0.3]]),),
        (0.5, 0.7),
        "Honest is the mean over seeds of the last epoch; lucky is the largest number anywhere.",
    )
)
def honest_and_lucky(accuracies: Tensor) -> tuple[Tensor, Tensor]:
    return accuracies[:, -1].mean(), accuracies.max()


@exercise(
    Case(
        (tensor([10.0, 50, 80]), tensor([False, True, False]), 0.5),
        [5, 50, 40],
        "A generator keeps its pace, so its lines stay.",
    )
)
def at_speed(frequencies: Tensor, from_generator: Tensor, speed: float) -> Tensor:
    return torch.where(from_generator, frequencies, speed * frequencies)


@exercise(
    Case(([("a", "b"), ("a", "t"), ("t", "b"), ("b", "b")], {"t"}), [0, 3], "A style leaks too."),
)
def safe_samples(sources: list[tuple[str, str]], test_ships: set[str]) -> list[int]:
    return [i for i, pair in enumerate(sources) if test_ships.isdisjoint(pair)]


@exercise(
    Case(
        (tensor([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0]]),),
        1,
        "Average the probabilities first; do not count the winners.",
    )
)
def label_of_file(probabilities: Tensor) -> Tensor:
    return probabilities.mean(0).argmax()


@exercise(
    Case(
        (["tug", "tug", "cargo", "tug"], 15),
        [[0, "tug"], [30, "cargo"], [45, "tug"]],
        "Keep the first segment, and each whose label differs from the one before.",
    )
)
def changes(labels: list[str], hop_seconds: float) -> list[tuple[float, str]]:
    new = [i for i in range(len(labels)) if i == 0 or labels[i] != labels[i - 1]]
    return [(i * hop_seconds, labels[i]) for i in new]
