"""Adaptive data pruning (section 2.1). Chapter 5."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

Score = Callable[[Tensor, Tensor], Tensor]


def cross_entropy_score(s: Tensor, embeddings: Tensor) -> Tensor:
    """CE(sᵢ, sⱼ) = -Σ pᵢ·log pⱼ for every pair, with p = softmax(s): `[n, classes] -> [n, n]`.

    The embeddings `[n, size]` are there for other scores. Values near 1e-6 need float64.
    """
    log_p = s.double().log_softmax(-1)
    return -log_p.exp() @ log_p.T


class Pruner:
    """The training segments that are left, and a record of those that went."""

    def __init__(self, train: np.ndarray, labels: np.ndarray, record: list[dict[str, Any]]):
        self.train, self.labels, self.record = train, labels, record

    @property
    def kept(self) -> np.ndarray:
        return np.setdiff1d(self.train, [entry["segment"] for entry in self.record])

    def prune(
        self,
        batch: np.ndarray,
        scores: Tensor,
        epsilon: float,
        epoch: int,
        rng: np.random.Generator,
    ) -> None:
        """Of each pair in the batch whose score is under ε, remove one at random for good."""
        score = scores.minimum(scores.T).cpu().numpy()  # CE is not symmetric: either order counts
        gone: set[int] = set()
        for pair in rng.permutation(np.argwhere(np.triu(score < epsilon, 1))):
            i, j = rng.permutation(pair)
            if gone.isdisjoint(pair) and self.remove(batch[i], epoch, batch[j], score[i, j]):
                gone.add(i)

    def remove_at_random(self, count: int, epoch: int, rng: np.random.Generator) -> None:
        """The control: remove `count` segments without looking at them."""
        for segment in rng.permutation(self.kept):
            if count > 0:
                count -= self.remove(segment, epoch)

    def remove(
        self, segment: int, epoch: int, beside: int | None = None, score: float | None = None
    ) -> bool:
        """Remove one segment and say so, unless it is the last of its class."""
        if (self.labels[self.kept] == self.labels[segment]).sum() == 1:
            return False
        entry = {"segment": segment, "epoch": epoch, "beside": beside, "score": score}
        self.record.append({name: np.asarray(value).item() for name, value in entry.items()})
        return True
