"""Smooth training as a competent user would write it, with our network, segments and batches.

torchaudio features as bands × frames, fresh noise, float32, two forward passes, and features
recomputed at each step.
Usage: python -m benchmarks.plain_recognition DATA SCALE EPOCHS SEED [SECONDS BETWEEN SEGMENTS]
"""

import sys
import time

import numpy as np
import soundfile
import torch
import torch.nn.functional as F
import torchaudio
from torch import Tensor

from uatrlib.datasets.segments import loop_to, segment_table
from uatrlib.datasets.splits import make_split
from uatrlib.experiments.preparation import resolve
from uatrlib.recognition.network import Recogniser
from uatrlib.recognition.regularization import smooth_loss
from uatrlib.recognition.training import warmup_cosine
from uatrlib.runtime import pick_device


def main(data: str, scale: str, epochs: str, seed: str, hop_seconds: str = "15") -> None:
    recordings, s = resolve(data, scale, epochs=epochs, seed=seed, segment_hop_seconds=hop_seconds)
    device = pick_device()
    table = segment_table(recordings, s.segment_seconds, s.segment_hop_seconds)
    split, segments = make_split(table, s.split), []
    for path, (_, part) in zip(recordings.table.path, table.groupby("recording"), strict=True):
        sound, rate = soundfile.read(path, dtype="float32")
        whole = torchaudio.functional.resample(torch.from_numpy(sound), rate, s.rate).to(device)
        for start in part.start:
            x = loop_to(whole[round(start * s.rate) :], round(s.segment_seconds * s.rate))
            segments.append((x - x.mean()) / x.std())
    labels = torch.tensor(table.label.factorize()[0])
    frame, hop = round(s.frame_seconds * s.rate), round(s.hop_seconds * s.rate)
    mel = torchaudio.transforms.MelSpectrogram(
        s.rate, frame, hop_length=hop, n_mels=s.bands, center=False, norm="slaney"
    ).to(device)
    torch.manual_seed(s.seed)
    model = Recogniser(s.bands, int(labels.max()) + 1, s.width, s.heads).to(device)
    model.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    optimizer = torch.optim.Adam(model.parameters())

    def logits(x: Tensor) -> Tensor:
        level = 10 * F.avg_pool1d(mel(x), s.frame_pool).clamp_min(1e-10).log10()
        pictures = (level - level.mean((1, 2), keepdim=True)) / 20
        return model.classifier(model.pool(model.resnet(pictures[:, None])))

    def batches(rows: np.ndarray) -> list[np.ndarray]:
        return np.array_split(rows, -(-len(rows) // s.batch_size))

    def load(batch: np.ndarray) -> tuple[Tensor, Tensor]:
        return torch.stack([segments[i] for i in batch]), labels[batch].to(device)

    @torch.no_grad()
    def accuracy(rows: np.ndarray) -> float:
        model.eval()
        right = [(logits(x).argmax(1) == y).sum().item() for x, y in map(load, batches(rows))]
        return sum(right) / len(rows)

    for epoch in range(s.epochs):
        started = time.perf_counter()
        model.train()
        share = warmup_cosine(epoch + 0.5, s.warmup_epochs, s.epochs)
        optimizer.param_groups[0]["lr"] = share * s.learning_rate
        for x, y in map(
            load, batches(np.random.default_rng([s.seed, epoch]).permutation(split.train))
        ):
            snr = torch.empty(len(x), device=device).uniform_(s.min_snr_db, s.max_snr_db)
            noisy = torchaudio.functional.add_noise(x, torch.randn_like(x), snr)
            optimizer.zero_grad()
            loss = smooth_loss(logits(x), logits(noisy), y, s.alpha)
            loss.backward()
            optimizer.step()
        print(f"Loss {loss.item():.3f}", end=", ")  # which also waits for the GPU
        print(f"{len(split.train) / (time.perf_counter() - started):.1f} segments a second")
        accuracy(split.validation)
    print(f"Accuracy {accuracy(split.test):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
