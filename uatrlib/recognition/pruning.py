"""Adaptive data pruning (section 2.1). Chapter 6."""

import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from uatrlib.errors import InputError, require_tensor

Score = Callable[[Tensor, Tensor], Tensor]  # from s and the embeddings to `[n, n]`
NEAR = 10  # a score within this factor of ε counts as near it


def pairwise_cross_entropy(s: Tensor) -> Tensor:
    """CE(sᵢ, sⱼ) = -Σ pᵢ·log pⱼ for every pair, with p = softmax(s): `[n, classes] -> [n, n]`."""
    log_p = s.double().log_softmax(-1)  # values near 1e-6 need float64
    return -log_p.exp() @ log_p.T


class Pruner:
    """Deals out batches of the training segments that are left, and removes the near repeats.

    `segments` is how many there are, or their numbers in a data set. Nothing is removed in the
    first `tau` epochs. Given `labels` for the whole data set, no class loses its last segment.
    """

    def __init__(
        self,
        segments: int | Sequence[int] | np.ndarray,
        epsilon: float = 1e-5,
        tau: int = 10,
        *,
        labels: Sequence[Any] | np.ndarray | Tensor | None = None,
        score: Score | None = None,
        seed: int = 0,
    ):
        self.segments = np.arange(segments) if isinstance(segments, int) else np.array(segments)
        self.epsilon, self.tau, self.score, self.seed = epsilon, tau, score, seed
        self.labels = None if labels is None else np.asarray(labels).tolist()
        self.epoch = -1  # the one under way, counted from 0
        self.removed: list[dict[str, Any]] = []  # segment, epoch, beside and score
        self.lowest_score = math.inf
        self._rng = np.random.default_rng(seed)
        self._sort_by_class()

    @property
    def kept(self) -> np.ndarray:
        """The numbers of the segments that are left."""
        return np.setdiff1d(self.segments, [entry["segment"] for entry in self.removed])

    def epochs(self, count: int, batch_size: int = 32) -> Iterator[list[list[int]]]:
        """Each epoch's batches, for a DataLoader's `batch_sampler`. Warns if ε was out of reach."""
        for _ in range(count):
            yield self.next_epoch(batch_size)
        if advice := threshold_advice(self.epsilon, self.lowest_score):
            warnings.warn(advice, stacklevel=2)

    def next_epoch(self, batch_size: int = 32) -> list[list[int]]:
        """Begin an epoch: shuffle the segments that are left into batches of nearly one size."""
        self.epoch += 1
        self._rng = np.random.default_rng([self.seed, self.epoch])
        order = self._rng.permutation(self.kept)
        return [part.tolist() for part in np.array_split(order, math.ceil(len(order) / batch_size))]

    def prune(self, batch: Sequence[int], s: Tensor, embeddings: Tensor | None = None) -> None:
        """Of each pair in a batch whose score is under ε, remove one at random for good.

        `s` is `[len(batch), classes]`: the pruning layer's outputs, or a model's own logits.
        """
        if self.epoch < 0:
            raise InputError("No epoch has begun. Take the batches from the pruner's `epochs`.")
        if self.epoch < self.tau or not self.epsilon or len(batch) < 2:
            return
        s = s.detach()
        embeddings = s if embeddings is None else embeddings.detach()
        table = self.score(s, embeddings) if self.score else pairwise_cross_entropy(s)
        require_tensor("score", table, [len(batch), len(batch)])
        scores = table.minimum(table.T).double().cpu().numpy()  # either order counts
        np.fill_diagonal(scores, np.inf)
        self.lowest_score = min(self.lowest_score, float(scores.min()))
        gone: set[int] = set()
        for pair in self._rng.permutation(np.argwhere(np.triu(scores < self.epsilon))):
            i, j = self._rng.permutation(pair)
            if gone.isdisjoint(pair) and self._remove(batch[i], int(batch[j]), float(scores[i, j])):
                gone.add(i)

    def remove_at_random(self, count: int) -> None:
        """The control: remove `count` segments without looking at them."""
        for segment in self._rng.permutation(self.kept):
            if count > 0 and self._remove(segment):
                count -= 1

    def _remove(self, segment: int, beside: int | None = None, score: float | None = None) -> bool:
        if self.labels:
            left = self._by_class[self.labels[segment]]
            if len(left) == 1:
                return False
            left.discard(int(segment))
        entry = {"segment": int(segment), "epoch": self.epoch, "beside": beside, "score": score}
        self.removed.append(entry)
        return True

    def _sort_by_class(self) -> None:
        self._by_class: defaultdict[Any, set[int]] = defaultdict(set)
        if self.labels:
            for segment in self.kept.tolist():
                self._by_class[self.labels[segment]].add(segment)

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint between two epochs must hold."""
        return {"epoch": self.epoch, "removed": self.removed, "lowest_score": self.lowest_score}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.epoch, self.removed = state["epoch"], state["removed"]
        self.lowest_score = state["lowest_score"]
        self._sort_by_class()


def threshold_advice(epsilon: float, lowest_score: float) -> str:
    """What to tell someone whose scores never came near their threshold; else nothing."""
    if not epsilon or lowest_score < NEAR * epsilon:
        return ""
    if math.isinf(lowest_score):
        return "Nothing was pruned, as no batch was scored. Train for more than tau epochs."
    return (
        f"Nothing was pruned: the lowest score was {lowest_score:.2g}, nowhere near "
        f"ε = {epsilon:g}. Raise ε, or train until the model is more confident."
    )
