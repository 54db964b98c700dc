"""Device, precision, seeds, weights and checkpoints: once, for both papers."""

import json
import os
import pickle
import platform
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator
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
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.cuda.init()  # so that `seeded` finds the card's generator
    return torch.device("cuda")


@contextmanager
def seeded(*seed: int) -> Iterator[None]:
    """Seed Python, NumPy and torch for a block, and then give the caller's random state back.

    Seeding each epoch with `(seed, epoch)` makes a run resumable.
    """
    mixed = int(np.random.SeedSequence(seed).generate_state(1)[0])
    python_state, numpy_state = random.getstate(), np.random.get_state()
    cards = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(cards):
        random.seed(mixed)
        np.random.seed(mixed)
        torch.default_generator.manual_seed(mixed)
        for card in cards:
            torch.cuda.default_generators[card].manual_seed(mixed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def cpu_has_bfloat16() -> bool:
    """Whether this CPU multiplies bf16 itself. Emulated, it is slower than float32."""
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Precision:
    """Mixed precision: fp16 with loss scaling on a GPU, where cuDNN has more kernels than for bf16.

    A CPU stays in float32, unless `half_on_cpu` allows bf16 and the CPU has it.
    """

    def __init__(
        self, device: torch.device, half_on_cpu: bool = False, enabled: bool = True
    ) -> None:
        self.device = device
        self.dtype: torch.dtype | None = None
        if enabled and device.type == "cuda":
            self.dtype = torch.float16
        elif enabled and half_on_cpu and cpu_has_bfloat16():
            self.dtype = torch.bfloat16
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)

    def state_dict(self) -> dict[str, Any]:
        return self.scaler.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state:  # a run begun without loss scaling has none to go on with
            self.scaler.load_state_dict(state)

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


class _NotebookLine:
    """An output line for one bar. A notebook paints stderr red, and cannot stack bars there."""

    handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.strip()}
        if self.handle is None and text.strip():
            self.handle = display(line, raw=True, display_id=True)
        elif self.handle is not None and text not in ("", "\r"):
            self.handle.update(line, raw=True)


def progress(items: Iterable[Item], description: str) -> "tqdm[Item]":
    """A progress bar for a person at a terminal or notebook, and none in logs or a built site."""
    in_notebook = "ipykernel" in sys.modules
    hidden = not (in_notebook or sys.stderr.isatty()) or bool(os.environ.get("UATR_STATIC"))
    place = {"file": _NotebookLine(), "position": 0, "mininterval": 0.5} if in_notebook else {}
    return tqdm(items, desc=description, leave=False, disable=hidden, delay=0.5, **place)


def save_weights(path: Path, model: nn.Module, description: dict[str, Any] | None = None) -> None:
    """Write a model as safetensors, with whatever is needed to build it again."""
    tensors = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
    metadata = {"format": str(FORMAT), "description": json.dumps(description or {})}
    with atomic_path(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(tensors, metadata))


def load_weights(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The state and description that `save_weights` wrote, with its `format`. Runs no pickle."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        state = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: no model could be read. Name a finished run.") from error
    require_format(path, metadata.get("format"))
    return state, {**json.loads(metadata["description"]), "format": int(metadata["format"])}


class Checkpoints:
    """The state from which an unfinished run goes on. With no `path`, nothing is kept.

    The larger the state, the longer the wait between two of them, so that a run on Colab does
    not write gigabytes to Drive.
    """

    BYTES_A_SECOND = 200_000

    def __init__(self, path: Path | None) -> None:
        self.path, self._due = path, time.monotonic()

    def load(self) -> dict[str, Any] | None:
        """The last checkpoint, unless there is none or it is cut off. Runs no pickled code."""
        if self.path is None or not self.path.exists():
            return None
        try:
            return torch.load(self.path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            return None

    def save_if_due(self, state: Callable[[], dict[str, Any]]) -> None:
        """Call this after each epoch. `state()` gives tensors and plain values."""
        if self.path is not None and time.monotonic() >= self._due:
            with atomic_path(self.path) as temporary, temporary.open("wb") as file:
                torch.save(state(), file)
            self._due = time.monotonic() + self.path.stat().st_size / self.BYTES_A_SECOND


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
