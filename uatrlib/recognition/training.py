"""The paper's training loop (sections 2 and 3.3). Chapters 5 to 7 build it in cells."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from uatrlib.errors import InputError, require_tensor
from uatrlib.recognition.batches import Batches, method_loss
from uatrlib.recognition.compiling import compiled, repays_compiling
from uatrlib.recognition.evaluation import require_finite_loss, validate
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.network import Recogniser
from uatrlib.recognition.pruning import Pruner, Score
from uatrlib.recognition.regularization import Perturbation
from uatrlib.recognition.settings import Settings
from uatrlib.recognition.wrappers import CropVoting, MakeNetwork, OwnNetwork
from uatrlib.runtime import Checkpoints, Precision, clock, progress, seeded


@dataclass(frozen=True)
class OwnParts:
    """What a reader may put in place of the paper's parts."""

    feature: nn.Module | None = None
    network: MakeNetwork | None = None
    score: Score | None = None
    perturb: Perturbation | None = None

    def names(self) -> list[str]:
        return [name for name, part in vars(self).items() if part is not None]

    def require_used(self, s: Any) -> None:
        """Refuse a part that these settings would never call."""
        if self.names() and s.method == "best":
            raise InputError(f"The method 'best' takes no {self.names()[0]} of yours. Use another.")
        if self.perturb and s.method not in ("smooth", "augment"):
            raise InputError(f"The method '{s.method}' never calls perturb. Use 'smooth'.")
        if self.score and not s.epsilon:
            raise InputError("Without a threshold the score is never called. Set epsilon.")


def build_network(
    spectrogram: nn.Module, x: Tensor, classes: int, s: Settings, own: MakeNetwork | None = None
) -> nn.Module:
    """An untrained network on the CPU, for the features of waveforms like `x` `[n, samples]`."""
    example = spectrogram(x[:, : s.crop_samples]).float().cpu()
    network: nn.Module
    if own is None:
        network = Recogniser(example.shape[1], classes, s.width, s.heads)
    else:
        network = OwnNetwork(own, example, classes)
    return CropVoting(network, example.shape[-1]) if s.crop_seconds else network


def warmup_cosine(epoch: float, warmup_epochs: int, epochs: int) -> float:
    """The share of the full learning rate: a straight rise, then half a cosine down to zero."""
    if epoch < warmup_epochs:
        return epoch / warmup_epochs
    return (1 + math.cos(math.pi * (epoch - warmup_epochs) / max(1, epochs - warmup_epochs))) / 2


def should_stop(validation_losses: list[float], tau: int, patience: int) -> bool:
    """Whether `patience` epochs have passed without a better loss, counting from τ. 0 is never."""
    losses = validation_losses[tau:]
    return 0 < patience < len(losses) and int(np.argmin(losses)) < len(losses) - patience


class Trainer:
    """One network, trained on the segments `train`."""

    def __init__(self, inputs: Inputs, train: np.ndarray, s: Settings, own: OwnParts | None = None):
        self.inputs, self.s, own = inputs, s, own or OwnParts()
        with seeded(s.seed):
            x = inputs.segments.waveforms(train[:2])
            self.model = build_network(inputs.spectrogram, x, len(inputs.classes), s, own.network)
            self.batches = Batches(inputs, train, s, own.perturb)
        self.pruning_layer = self.model.to(inputs.device).get_submodule("pruning_layer")
        pruning = list(self.pruning_layer.parameters())
        rest = [p for p in self.model.parameters() if p not in set(pruning)]
        groups: list[dict[str, Any]] = [
            {"params": rest, "full_lr": s.learning_rate},
            {"params": pruning, "full_lr": s.pruning_rate},
        ]
        self.optimizer = torch.optim.Adam(groups, fused=True)
        # Values of a reader's own feature or network may not fit half precision.
        ours = own.feature is None and own.network is None
        self.precision = Precision(inputs.device, half_on_cpu=True, enabled=ours)
        self.forward: Callable[[Tensor], tuple[Tensor, Tensor]] = self.model
        if ours and repays_compiling(inputs, len(train), s):
            self.forward = compiled(self.model)
            self.batches.spectrogram = compiled(inputs.spectrogram)
        self.pruner = Pruner(
            train, s.epsilon, s.tau, labels=inputs.labels, score=own.score, seed=s.seed
        )
        if own.score:  # a mistake in it should not wait for τ epochs
            with torch.no_grad():
                z, embeddings = self.model.eval()(inputs.clean(train[[0, 1, -1]])[0])
            require_tensor("score", own.score(z, embeddings), [3, 3])
        self.history: list[dict[str, Any]] = []

    def fit(self, validation: np.ndarray, checkpoint: Path | None = None) -> "Trainer":
        """Train to the last epoch, or until the loss on `validation` stops falling."""
        s, device, checkpoints = self.s, self.inputs.device, Checkpoints(checkpoint)
        if saved := checkpoints.load():
            self.load_state_dict(saved)
        title = f"{'Resumed' if saved else 'Training'} ({s.method}, seed {s.seed})"
        for epoch in progress(range(len(self.history), s.epochs), title):
            losses = [row["validation_loss"] for row in self.history] if len(validation) else []
            if should_stop(losses, s.tau, s.patience):
                break
            started = clock(device)
            with seeded(s.seed, epoch + 1):
                row = self.train_epoch(epoch)
            if len(validation):
                row |= validate(self.model, self.inputs, validation)
            self.history.append({**row, "seconds": clock(device) - started})
            checkpoints.save_if_due(self.state_dict)
        self.model.eval()
        return self

    def train_epoch(self, epoch: int) -> dict[str, float]:
        """One pass over the segments that are left."""
        s, total = self.s, torch.zeros((), device=self.inputs.device)
        self.model.train()
        batches = self.pruner.next_epoch(s.batch_size)
        for step, batch in enumerate(batches):
            share = warmup_cosine(epoch + (step + 0.5) / len(batches), s.warmup_epochs, s.epochs)
            for group in self.optimizer.param_groups:
                group["lr"] = share * group["full_lr"]
            x, y = self.batches(batch)
            with self.precision.autocast():
                z, embeddings = self.forward(x)
            z, embeddings = z.float(), embeddings[: len(y)].detach().float()
            pruning_scores = self.pruning_layer(embeddings)
            loss = method_loss(z, y, s) + F.cross_entropy(pruning_scores, y)
            self.precision.step(loss, self.optimizer)
            total += F.cross_entropy(z[: len(y)].detach(), y, reduction="sum")
            self.pruner.prune(batch, pruning_scores, embeddings)
        if epoch < len(s.random_removals):
            self.pruner.remove_at_random(s.random_removals[epoch])
        count = sum(map(len, batches))
        return {"epoch": epoch, "segments": count, "train_loss": require_finite_loss(total / count)}

    def _parts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("model", "optimizer", "precision", "pruner")}

    def state_dict(self) -> dict[str, Any]:
        """All that changes during training."""
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return {**parts, "history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.history = state["history"]
