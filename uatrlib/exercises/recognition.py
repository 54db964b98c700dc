"""Exercises of chapters 4 to 9: the recogniser, pruning, smoothness and the paper's results."""

import math

import torch
from torch import Tensor, tensor

from uatrlib.exercises.checking import Case, exercise

LN3 = math.log(3)


@exercise(
    Case((tensor([[90.0, 0], [10, 0]]),), 0.5, "Average the recalls of the rows: 1 and 0."),
    Case((tensor([[3.0, 1], [2, 2]]),), 0.625, "Divide the diagonal by the row sums."),
)
def macro_recall(confusion: Tensor) -> Tensor:
    return (confusion.diagonal() / confusion.sum(1)).mean()


@exercise(
    Case(
        (tensor([LN3]), tensor([[1.0], [0]]), tensor([[4.0, 0], [0, 8]])),
        [3.0, 2.0],
        "The weights are a softmax over the places: here 3/4 and 1/4.",
    ),
    Case(
        (tensor([LN3 / 2] * 4), tensor([[1.0] * 4, [0] * 4]), tensor([[4.0], [0]])),
        [3.0],
        "Divide the dot products by the square root of the size of q.",
    ),
)
def attend(q: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return (keys @ q / len(q) ** 0.5).softmax(0) @ values


@exercise(
    Case(
        (tensor([[0.0, 0], [LN3, 0]]),),
        [[0.6931, 0.8370], [0.6931, 0.5623]],
        "Row i holds -Σ pᵢ·log pⱼ, with p the softmax of each row of s.",
    )
)
def pairwise_cross_entropy(s: Tensor) -> Tensor:
    return -s.softmax(1) @ s.log_softmax(1).T


@exercise(
    Case(
        (tensor([[0.0, 0.1, 9], [0.1, 0, 9], [9, 9, 0]]), 1.0),
        [0, 2],
        "A segment is not its own repeat, and the first of a pair stays.",
    ),
    Case(
        (tensor([[0.0, 0.1, 9], [0.1, 0, 0.1], [9, 0.1, 0]]), 1.0),
        [0, 2],
        "Segment 1 is gone, so it cannot remove segment 2.",
    ),
)
def survivors(scores: Tensor, epsilon: float) -> list[int]:
    kept: list[int] = []
    for j in range(len(scores)):
        if all(scores[i, j] >= epsilon for i in kept):
            kept.append(j)
    return kept


@exercise(
    Case((tensor([[1.0, 2]]), tensor([[6.0, 7]])), 0.0, "Both give the same softmax."),
    Case(
        (tensor([[0.0, 0], [0, 0]]), tensor([[LN3, 0], [0, 0]])),
        LN3 / 8,
        "Add both directions, sum over classes, then average over the batch.",
    ),
)
def symmetric_kl(z: Tensor, z_tilde: Tensor) -> Tensor:
    log_p, log_q = z.log_softmax(1), z_tilde.log_softmax(1)
    return ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum(1).mean()


@exercise(
    Case((1.0, 1.0, 20.0), 0.1, "20 dB is a factor of ten in amplitude."),
    Case((4.0, 2.0, 0.0), 2.0, "At 0 dB the noise is as strong as the signal."),
)
def noise_gain(signal_rms: float, noise_rms: float, snr_db: float) -> float:
    return signal_rms / noise_rms * 10 ** (-snr_db / 20)


@exercise(
    Case(
        (tensor([[0.0, 0]]), tensor([[LN3, 0]]), tensor([0])),
        (math.log(2) + math.log(4 / 3)) / 2,
        "Both sets of logits meet the label; average the two cross-entropies.",
    )
)
def augmentation_loss(z: Tensor, z_tilde: Tensor, y: Tensor) -> Tensor:
    return torch.nn.functional.cross_entropy(torch.cat([z, z_tilde]), torch.cat([y, y]))


@exercise(
    Case((88.79, 116), 103, "Multiply, divide by 100 and round."),
    Case((82.76, 116), 96, "Round to the nearest whole segment."),
)
def segments_right(accuracy_percent: float, test_segments: int) -> int:
    return round(accuracy_percent * test_segments / 100)


@exercise(
    Case(
        ({1e-4: (0.6, 0.9), 1e-5: (0.7, 0.5)},),
        0.5,
        "Choose by the first number of each pair, and only then look at the second.",
    )
)
def honest_score(results: dict[float, tuple[float, float]]) -> float:
    validation, test = max(results.values(), key=lambda pair: pair[0])
    return test


@exercise(
    Case(([100, 100, 50, 50], 8), (0.25, 0.5), "Pruning is judged on the epochs that were run."),
    Case(([80, 80], 2), (0.0, 0.0), "Nothing was pruned, and no epoch was skipped."),
)
def savings(segments_by_epoch: list[int], max_epochs: int) -> tuple[float, float]:
    epochs = len(segments_by_epoch)
    return 1 - sum(segments_by_epoch) / (epochs * segments_by_epoch[0]), 1 - epochs / max_epochs


@exercise(
    Case(([62, 70, 66], [60, 66, 60]), (4.0, 1.1547), "Subtract seed by seed: 2, 4 and 6."),
)
def gain_and_error(with_method: list[float], without: list[float]) -> tuple[Tensor, Tensor]:
    gains = torch.tensor(with_method).float() - torch.tensor(without)
    return gains.mean(), gains.std() / len(gains) ** 0.5


@exercise(
    Case(([3, 2, 1, 2, 3, 1.5, 1], 2), 5, "Epoch 3 is best, and epochs 4 and 5 are no better."),
    Case(([3, 2, 1], 2), 3, "If it never stops, every epoch runs."),
)
def epochs_run(losses: list[float], patience: int) -> int:
    best = 0
    for epoch, loss in enumerate(losses):
        if loss < losses[best]:
            best = epoch
        if epoch - best >= patience:
            return epoch + 1
    return len(losses)
