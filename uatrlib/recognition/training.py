"""The paper's training loop (sections 2 and 3.3). Chapter 4."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from uatrlib.datasets.splits import Split
from uatrlib.recognition.evaluation import validate
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.losses import SecondBatch, method_loss, second_batch_for
from uatrlib.recognition.network import Recogniser
from uatrlib.recognition.pruning import Pruner, Score, cross_entropy_score
from uatrlib.recognition.regularization import Perturbation
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import (
    Precision,
    clock,
    load_checkpoint,
    progress,
    save_checkpoint,
    seed_everything,
)


class State:
    """All that changes during training, and so all that a checkpoint holds."""

    def __init__(self, inputs: Inputs, train: np.ndarray, s: Settings):
        seed_everything(s.seed)
        self.model = Recogniser(inputs.shape[0], len(inputs.classes), s.width, s.heads)
        self.model.to(inputs.device)
        pruning = self.model.pruning_layer.parameters
        rest = [p for p in self.model.parameters() if p not in set(pruning())]
        groups: list[dict[str, Any]] = [
            {"params": rest, "full_lr": s.learning_rate},
            {"params": pruning(), "full_lr": s.pruning_rate},
        ]
        self.optimizer = torch.optim.Adam(groups, fused=True)
        self.precision = Precision(inputs.device)
        self.pruner = Pruner(train, inputs.labels.numpy(), [])
        self.history: list[dict[str, Any]] = []
        self.setup_seconds = 0.0

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "optimizer": self.optimizer, "scaler": self.precision.scaler}

    def save(self, path: Path | None) -> None:
        if path:
            parts = {name: part.state_dict() for name, part in self._parts().items()}
            save_checkpoint(path, {**parts, "history": self.history, "pruned": self.pruner.record})

    def resume(self, path: Path | None) -> None:
        if saved := load_checkpoint(path):
            for name, part in self._parts().items():
                part.load_state_dict(saved[name])
            self.history, self.pruner.record = saved["history"], saved["pruned"]


def warmup_cosine(epoch: float, warmup_epochs: int, epochs: int) -> float:
    """The share of the full learning rate: a straight rise, then half a cosine down to zero."""
    if epoch < warmup_epochs:
        return epoch / warmup_epochs
    return (1 + math.cos(math.pi * (epoch - warmup_epochs) / max(1, epochs - warmup_epochs))) / 2


def should_stop(validation_losses: list[float], tau: int, patience: int) -> bool:
    """Whether `patience` epochs have passed without a better loss, counting from τ. 0 is never."""
    losses = validation_losses[tau:]
    return 0 < patience < len(losses) and int(np.argmin(losses)) < len(losses) - patience


def train(
    inputs: Inputs,
    split: Split,
    s: Settings,
    score: Score = cross_entropy_score,
    perturb: Perturbation | None = None,
    checkpoint: Path | None = None,
    second_batch: SecondBatch | None = None,
) -> State:
    """Train on `split.train`, stop on `split.validation`, and never touch `split.test`."""
    state = State(inputs, split.train, s)
    state.resume(checkpoint)
    started = clock(inputs.device)
    second_batch = second_batch or second_batch_for(inputs, split.train, s, perturb)
    state.setup_seconds = clock(inputs.device) - started
    for epoch in progress(range(len(state.history), s.epochs), f"Training ({s.method})"):
        if should_stop([row["validation_loss"] for row in state.history], s.tau, s.patience):
            break
        started = clock(inputs.device)
        row = train_epoch(state, inputs, second_batch, score, epoch, s)
        row |= validate(state.model, inputs, split.validation)
        state.history.append({**row, "seconds": clock(inputs.device) - started})
        state.save(checkpoint)
    return state


def train_epoch(
    state: State, inputs: Inputs, second_batch: SecondBatch, score: Score, epoch: int, s: Settings
) -> dict[str, float]:
    """One pass over the segments that are left."""
    seed_everything(s.seed, epoch)
    rng, model = np.random.default_rng([s.seed, epoch]), state.model.train()
    kept, total = rng.permutation(state.pruner.kept), torch.zeros((), device=inputs.device)
    batches = np.array_split(kept, math.ceil(len(kept) / s.batch_size))
    for step, batch in enumerate(batches):
        share = warmup_cosine(epoch + (step + 0.5) / len(batches), s.warmup_epochs, s.epochs)
        for group in state.optimizer.param_groups:
            group["lr"] = share * group["full_lr"]
        x, y = inputs.clean(batch)
        joint = torch.cat([x, *second_batch(batch, y)])
        with state.precision.autocast():
            z, embeddings = model(joint)
        z, embeddings = z.float(), embeddings[: len(y)].detach().float()
        pruning_scores = model.pruning_layer(embeddings)
        loss = method_loss(z, y, s) + F.cross_entropy(pruning_scores, y)
        state.precision.step(loss, state.optimizer)
        total += F.cross_entropy(z[: len(y)].detach(), y, reduction="sum")
        if s.epsilon and epoch >= s.tau:
            scores = score(pruning_scores.detach(), embeddings)
            state.pruner.prune(batch, scores, s.epsilon, epoch, rng)
    if epoch < len(s.random_removals):
        state.pruner.remove_at_random(s.random_removals[epoch], epoch, rng)
    return {"epoch": epoch, "segments": len(kept), "train_loss": total.item() / len(kept)}
