"""Device, precision, seeds, weights and checkpoints: once, for both papers."""

import ctypes
import json
import os
import platform
import random
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from tqdm import tqdm

from uatrlib import __version__
from uatrlib.errors import InputError
from uatrlib.storage import FORMAT, atomic_path, require_format

Item = TypeVar("Item")


def pick_device() -> torch.device:
    """The GPU if there is one, else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def reuse_freed_memory() -> None:
    """Have glibc keep large freed blocks. Else every batch pays the kernel for fresh pages."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)


def seed_everything(*seed: int) -> None:
    """Seed Python, NumPy and torch. Seeding with `(seed, epoch)` makes a run resumable."""
    mixed = int(np.random.SeedSequence(seed).generate_state(1)[0])
    random.seed(mixed)
    np.random.seed(mixed)
    torch.manual_seed(mixed)


class Precision:
    """Mixed precision: bf16 where native, fp16 with loss scaling on a T4, float32 on a CPU."""

    def __init__(self, device: torch.device, dtype: torch.dtype | None = None) -> None:
        if dtype is None and device.type == "cuda":
            # torch.cuda.is_bf16_supported() also counts slow emulation.
            native = torch.cuda.get_device_capability(device)[0] >= 8
            dtype = torch.bfloat16 if native else torch.float16
        self.device, self.dtype = device, dtype
        self.scaler = torch.amp.GradScaler(device.type, enabled=dtype == torch.float16)

    def autocast(self) -> torch.autocast:
        """The context for a forward pass."""
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype is not None)

    def step(self, loss: Tensor, optimizer: torch.optim.Optimizer) -> None:
        """One gradient step down `loss`."""
        optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(optimizer)
        self.scaler.update()


def home_for(size: int, device: torch.device) -> torch.device:
    """Where to keep `size` bytes: on the GPU if they take under a quarter of what is free."""
    fits = device.type == "cuda" and size < torch.cuda.mem_get_info(device)[0] / 4
    return device if fits else torch.device("cpu")


@contextmanager
def memory_advice(setting: str) -> Iterator[None]:
    """Turn running out of memory into a message that names the setting to lower."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "can't allocate memory" in str(error):
            raise InputError(f"Out of memory. Lower {setting}, or use a smaller scale.") from error
        raise


def progress(items: Iterable[Item], description: str) -> "tqdm[Item]":
    """A progress bar for a person at a terminal or notebook, and none in logs or a built site."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    hidden = not watched or bool(os.environ.get("UATR_STATIC"))
    return tqdm(items, desc=description, leave=False, disable=hidden)


def save_weights(path: Path, model: nn.Module, description: dict[str, Any] | None = None) -> None:
    """Write a model as safetensors, with whatever is needed to build it again."""
    tensors = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    metadata = {"format": str(FORMAT), "description": json.dumps(description or {})}
    with atomic_path(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(tensors, metadata))


def load_weights(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The state and the description that `save_weights` wrote. Runs no pickled code."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        state = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: no model could be read. Name a finished run.") from error
    require_format(path, metadata.get("format"))
    return state, json.loads(metadata["description"])


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    """Write the tensors and plain values from which an unfinished run goes on."""
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        torch.save(state, file)


def load_checkpoint(path: Path | None) -> dict[str, Any] | None:
    """The last checkpoint, if there is one. Runs no pickled code."""
    if path is None or not path.exists():
        return None
    return torch.load(path, map_location="cpu", weights_only=True)


def clock(device: torch.device) -> float:
    """Seconds, once the device has caught up. On one CPU thread, other processes do not count."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    elif torch.get_num_threads() == 1:
        return time.process_time()
    return time.perf_counter()


def environment() -> dict[str, Any]:
    """The versions and hardware to keep beside a result."""
    libraries = {name: version(name) for name in ("torch", "numpy", "soundfile")}
    cpu = f"{platform.machine()} CPU, {torch.get_num_threads()} thread(s)"
    return {
        "versions": {"uatrlib": __version__, "python": platform.python_version(), **libraries},
        "hardware": torch.cuda.get_device_name() if torch.cuda.is_available() else cpu,
    }
