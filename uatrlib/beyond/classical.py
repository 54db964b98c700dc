"""A recogniser with no training, for networks to beat. Chapter 14."""

import torch
import torch.nn.functional as F
from torch import Tensor


def nearest_neighbours(known: Tensor, labels: Tensor, unknown: Tensor, k: int = 3) -> Tensor:
    """For each of `unknown` `[n, bands]`, the commonest label among its k nearest of `known`."""
    spread = known.std(0) + 1e-6
    nearest = torch.cdist(unknown / spread, known / spread).argsort(1)[:, :k]
    closer_counts_more = 1 + 0.01 / (1 + torch.arange(nearest.shape[1], device=labels.device))
    return (F.one_hot(labels)[nearest] * closer_counts_more[:, None]).sum(1).argmax(1)
