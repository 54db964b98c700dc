"""Run a notebook with papermill, with its parameters checked and typed first."""

import ast
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from uatrlib.errors import InputError, require_known
from uatrlib.experiments.scales import as_type
from uatrlib.storage import atomic_path


def read_notebook(path: Path) -> Any:
    try:
        return nbformat.read(path, as_version=4)
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"{path}: is no notebook. Name an .ipynb file.") from error


def default_parameters(path: Path) -> dict[str, Any]:
    """The names that the `parameters` cell sets, with their values where those are literals."""
    cells = [c for c in read_notebook(path).cells if "parameters" in c.metadata.get("tags", ())]
    if not cells:
        raise InputError(f"{path}: has no cell tagged 'parameters'. Tag one.")
    defaults = {}
    for line in ast.parse(cells[0].source).body:
        if isinstance(line, ast.Assign | ast.AnnAssign):
            target = line.targets[0] if isinstance(line, ast.Assign) else line.target
            defaults[ast.unparse(target)] = getattr(line.value, "value", None)
    return defaults


def typed_parameters(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse unknown names, and give each value the type of its default."""
    for name in given:
        require_known("parameter", name, defaults)
    return {name: as_type(name, value, type(defaults[name])) for name, value in given.items()}


def checked_parameters(namespace: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Inside a notebook: its parameters, or an error if papermill injected a misspelt one.

    Plain papermill only warns of an unknown name, and then runs the defaults.
    """
    for source in namespace.get("In", ()):
        if source.startswith("# Parameters\n"):
            for line in ast.parse(source).body:
                if isinstance(line, ast.Assign):
                    require_known("parameter", ast.unparse(line.targets[0]), names)
    return {name: namespace[name] for name in names}


def execute(
    source: Path, target: Path, parameters: Mapping[str, Any], folder: Path, env: Mapping[str, str]
) -> str | None:
    """Run a notebook in `folder` and write it to `target`. Returns its error, if it had one."""

    class ThisPython(AsyncKernelManager):
        # A kernel named "python3" may belong to another environment.
        @property
        def kernel_spec(self) -> KernelSpec:
            argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            return KernelSpec(argv=[*argv, "--log-level=CRITICAL"], language="python")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**{**options, "cwd": folder, "env": {**os.environ, **env}})

    with atomic_path(target) as temporary:
        try:
            papermill.execute_notebook(
                source,
                temporary,
                dict(parameters),
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                kernel_manager_class=ThisPython,
            )
        except papermill.PapermillExecutionError as error:
            return f"{error.ename}: {error.evalue}"
        except RuntimeError as error:  # the kernel died, perhaps for want of memory
            temporary.touch()
            return f"{type(error).__name__}: {error}"
    return None


def share_of_threads(jobs: int) -> dict[str, str]:
    """An environment in which `jobs` kernels together use each core once."""
    threads = str(max(1, (os.cpu_count() or 1) // jobs))
    return {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", threads)}


def default_jobs() -> int:
    """Up to four kernels: small networks gain more from separate cores than from threads."""
    return min(4, os.cpu_count() or 1)
