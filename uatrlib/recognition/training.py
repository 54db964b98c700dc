"""The paper's training loop (sections 2 and 3.3). Chapter 4."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from uatrlib.datasets.splits import Split
from uatrlib.errors import InputError
from uatrlib.recognition.augmentation import train_gan
from uatrlib.recognition.evaluation import logits_of
from uatrlib.recognition.inputs import Inputs
from uatrlib.recognition.network import Recogniser
from uatrlib.recognition.pruning import Pruner, Score, cross_entropy_score
from uatrlib.recognition.regularization import Perturbation, smooth_loss, white_noise
from uatrlib.recognition.settings import Settings
from uatrlib.runtime import (
    Precision,
    clock,
    load_checkpoint,
    progress,
    save_checkpoint,
    seed_everything,
)


@dataclass
class Trained:
    """The last epoch's model, a row for each epoch and a row for each pruned segment."""

    model: Recogniser
    history: list[dict[str, Any]]
    pruned: list[dict[str, Any]]
    setup_seconds: float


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
    settings: Settings,
    score: Score = cross_entropy_score,
    perturb: Perturbation | None = None,
    checkpoint: Path | None = None,
) -> Trained:
    """Train on `split.train`, stop on `split.validation`, and never touch `split.test`."""
    s, device = settings, inputs.device
    started = clock(device)
    second_batch = _second_batch(inputs, split.train, s, perturb)
    setup_seconds = clock(device) - started
    seed_everything(s.seed)
    model = Recogniser(inputs.shape[0], len(inputs.classes), s.width, s.heads).to(device)
    optimizer, precision = _adam(model, s), Precision(device)
    stateful = {"model": model, "optimizer": optimizer, "scaler": precision.scaler}
    history, pruned = _resume(checkpoint, stateful)
    pruner = Pruner(split.train, inputs.labels.numpy(), pruned)

    for epoch in progress(range(len(history), s.epochs), f"Training ({s.method})"):
        if should_stop([row["validation_loss"] for row in history], s.tau, s.patience):
            break
        seed_everything(s.seed, epoch)
        started, rng = clock(device), np.random.default_rng([s.seed, epoch])
        kept, total = rng.permutation(pruner.kept), torch.zeros((), device=device)
        batches = np.array_split(kept, math.ceil(len(kept) / s.batch_size))
        model.train()
        for step, batch in enumerate(batches):
            share = warmup_cosine(epoch + (step + 0.5) / len(batches), s.warmup_epochs, s.epochs)
            for group in optimizer.param_groups:
                group["lr"] = share * group["full_lr"]
            x, y = inputs.clean(batch)
            joint = torch.cat([x, *second_batch(batch, y)])
            with precision.autocast():
                z, embeddings = model(joint)
            z, embeddings = z.float(), embeddings[: len(y)].detach().float()
            pruning_scores = model.pruning_layer(embeddings)
            loss = method_loss(z, y, s) + F.cross_entropy(pruning_scores, y)
            precision.step(loss, optimizer)
            total += F.cross_entropy(z[: len(y)].detach(), y, reduction="sum")
            if s.epsilon and epoch >= s.tau:
                scores = score(pruning_scores.detach(), embeddings)
                pruner.prune(batch, scores, s.epsilon, epoch, rng)
        if epoch < len(s.random_removals):
            pruner.remove_at_random(s.random_removals[epoch], epoch, rng)
        row = {"epoch": epoch, "segments": len(kept), "train_loss": total.item() / len(kept)}
        history.append(
            {**row, **_validate(model, inputs, split), "seconds": clock(device) - started}
        )
        if checkpoint:
            state = {name: part.state_dict() for name, part in stateful.items()}  # type: ignore[attr-defined]
            save_checkpoint(checkpoint, {**state, "history": history, "pruned": pruned})
    return Trained(model, history, pruned, setup_seconds)


def method_loss(z: Tensor, y: Tensor, settings: Settings) -> Tensor:
    """The loss for logits z of the clean batch followed by the method's second batch."""
    if settings.method == "smooth":
        return smooth_loss(z[: len(y)], z[len(y) :], y, settings.alpha)
    # Noisy and generated samples are taken at their word: they get the labels of their originals.
    return F.cross_entropy(z, torch.cat([y, y[: len(z) - len(y)]]))


def _second_batch(
    inputs: Inputs, train: np.ndarray, s: Settings, perturb: Perturbation | None
) -> Callable[[np.ndarray, Tensor], list[Tensor]]:
    """What a method adds to each clean batch: nothing, generated samples or noisy copies."""
    if s.method == "plain":
        return lambda batch, y: []
    if s.method == "gan":
        generator = train_gan(inputs, train, s)
        return lambda batch, y: [generator(y[: math.ceil(s.gan_share * len(y))])]
    perturb = perturb or partial(white_noise, min_snr_db=s.min_snr_db, max_snr_db=s.max_snr_db)
    return lambda batch, y: [inputs.spectrogram(perturb(inputs.segments.waveforms(batch)))]


def _adam(model: Recogniser, s: Settings) -> torch.optim.Adam:
    pruning = set(model.pruning_layer.parameters())
    groups = [
        {"params": [p for p in model.parameters() if p not in pruning], "full_lr": s.learning_rate},
        {"params": list(model.pruning_layer.parameters()), "full_lr": s.pruning_rate},
    ]
    return torch.optim.Adam(groups, fused=True)


def _resume(checkpoint: Path | None, stateful: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    saved = load_checkpoint(checkpoint)
    if saved is None:
        return [], []
    for name, part in stateful.items():
        part.load_state_dict(saved[name])
    return saved["history"], saved["pruned"]


def _validate(model: Recogniser, inputs: Inputs, split: Split) -> dict[str, float]:
    z, y = logits_of(model, inputs, split.validation), inputs.labels[split.validation]
    loss = F.cross_entropy(z, y).item()
    if not math.isfinite(loss):
        raise InputError("Training diverged: the loss is not finite. Lower learning_rate or alpha.")
    return {
        "validation_loss": loss,
        "validation_accuracy": (z.argmax(1) == y).float().mean().item(),
    }
