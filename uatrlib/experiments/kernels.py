"""Jupyter kernels of this Python, which can be stopped at once and can start warm.

Importing PyTorch takes as long as a short run. So on Linux a template process imports it once,
and each kernel is a fork of the template: quick to start, and sharing no state with another.
"""

import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

QUIET = "--log-level=CRITICAL"


class PortlessManager(AsyncKernelManager):
    """Jupyter picks TCP ports well before a kernel binds them, and another may take one between.

    On Linux a socket can have a name in place of a port, and leaves no file behind.
    """

    def __init__(self, **options: Any):
        if sys.platform == "linux":
            options |= {"transport": "ipc", "ip": f"@uatr-{uuid.uuid4().hex}"}
        super().__init__(**options)


class Kernels:
    """Starts kernels in `folder`, with `env` added. They are forks if `preload` names modules."""

    def __init__(self, folder: Path, env: Mapping[str, str], preload: Sequence[str] = ()):
        self.folder, self.env = folder, {**os.environ, **env}
        self.stopped = False
        self._started: list[psutil.Process] = []
        self._lock = threading.Lock()
        self._template: Any = None
        if preload and sys.platform == "linux":
            self.env.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
            self._template = subprocess.Popen(
                [sys.executable, "-m", __name__, *preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=folder,
                env=self.env,
                text=True,
                start_new_session=True,  # Ctrl-C is for the caller, who then calls `stop`
            )

    def manager(self) -> type[AsyncKernelManager]:
        """What papermill takes as `kernel_manager_class`."""
        kernels = self

        class Forker(LocalProvisioner):
            async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
                self.pid = self.pgid = kernels._fork(cmd[3:])
                self.process = _Fork(self.pid)  # type: ignore[assignment]
                return self.connection_info

        class ThisPython(PortlessManager):
            # A kernel named "python3" may belong to another environment.
            @property
            def kernel_spec(self) -> KernelSpec:
                argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
                return KernelSpec(argv=[*argv, QUIET], language="python")

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                if kernels._template:
                    self.provisioner = Forker(kernel_spec=self.kernel_spec, parent=self)
                await super().start_kernel(**options | {"cwd": kernels.folder, "env": kernels.env})
                kernels._started.append(psutil.Process(self.provisioner.pid))  # type: ignore[union-attr]
                if kernels.stopped:
                    kernels.stop()

        return ThisPython

    def stop(self) -> None:
        """End every kernel now, even in the middle of a cell."""
        self.stopped = True
        for process in self._started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        if self._template and self._template.returncode is None:
            self._template.kill()
            with self._lock:
                self._template.communicate()

    def _fork(self, arguments: list[str]) -> int:
        with self._lock, suppress(OSError, ValueError):
            print(json.dumps(arguments), file=self._template.stdin, flush=True)
            return int(self._template.stdout.readline())
        raise RuntimeError("The process that starts kernels has ended.")


class _Fork(psutil.Process):
    """A forked kernel, with the part of `subprocess.Popen` that Jupyter uses."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() else 0


def _be_template(modules: list[str]) -> None:
    """Import `modules`, then fork a kernel for each line of arguments and answer with its id."""
    from ipykernel.kernelapp import launch_new_instance

    gc.disable()
    for name in modules:
        with suppress(ImportError):  # the notebook reports it, at the right line
            importlib.import_module(name)
    if "torch" in sys.modules:
        importlib.import_module("torch._dynamo")  # every optimizer does, at its first use
    gc.freeze()  # else each fork's collector would copy and search all these modules
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # no zombies
    template = os.getpid()
    while line := sys.stdin.readline():
        if kernel := os.fork():
            print(kernel, flush=True)
            continue
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for name in {"numpy.random", "torch"} & set(sys.modules):
            sys.modules[name].seed()  # else every fork would draw the same numbers
        launch_new_instance([*json.loads(line), f"--IPKernelApp.parent_handle={template}"])
        return


if __name__ == "__main__":
    _be_template(sys.argv[1:])
