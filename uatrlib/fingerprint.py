"""Keys that change when code changes, so that a stored result is never stale."""

import ast
import functools
import hashlib
import inspect
import pickle
import sys
import sysconfig
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from uatrlib.errors import InputError
from uatrlib.storage import digest

PACKAGE = Path(__file__).parent


@functools.cache
def code_digest(*parts: str) -> str:
    """A key for files and folders of this library, such as `"audio.py", "recognition"`."""
    paths = [PACKAGE / part for part in parts]
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) or [path])]
    return digest([_logic(file) for file in files])


def _logic(file: Path) -> str:
    """The source less comments, docstrings and layout, which change no result."""
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node):  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.unparse(tree)


def function_digest(function: object) -> str:
    """A key for a reader's function, with the helpers, variables and defaults that it uses."""
    return digest(_describe(function, ()))


def _describe(value: Any, parents: tuple[int, ...]) -> object:
    if value is None or isinstance(value, bool | int | float | complex | str | bytes):
        return repr(value)
    if id(value) in parents:
        return "recursion"
    if hasattr(type(value), "detach"):
        value = value.detach().cpu().numpy()  # a tensor's pickle holds its address
    parts = _parts(value)
    if parts is not None:
        return [_describe(part, (*parents, id(value))) for part in parts]
    try:
        return hashlib.sha256(pickle.dumps(value)).hexdigest()
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"Your function uses a {type(value).__name__}, whose changes cannot be detected. "
            "Let it use only functions, numbers, arrays and tensors."
        ) from error


def _parts(value: Any) -> list[Any] | None:
    """What a value's behaviour depends on, or None if it is plain data."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, ModuleType):
        return [value.__name__] if _is_installed(value) else _members(value)
    if inspect.isfunction(value):
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        own = not _is_installed(inspect.getmodule(value))
        return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, own and used]
    if inspect.isclass(value):
        if _is_installed(inspect.getmodule(value)):
            return [value.__module__, value.__qualname__]
        return [value.__bases__, *_members(value)]
    if isinstance(value, property):
        return [value.fget]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if hasattr(value, "__dict__") and callable(value) and not inspect.isbuiltin(value):
        return [type(value), vars(value)]
    if hasattr(value, "__dict__") and not _is_installed(inspect.getmodule(type(value))):
        return [type(value), vars(value)]
    return None


def _members(owner: object) -> list[Any]:
    members = vars(owner).items()
    return [item for item in members if callable(item[1]) or not item[0].startswith("__")]


def _names(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if inspect.iscode(part) for name in _names(part)]
    return [*code.co_names, *inner]


def _is_installed(module: ModuleType | None) -> bool:
    """Whether a module belongs to Python or a library rather than to the reader."""
    if module is None or module.__name__ == "__main__":
        return False
    file = getattr(module, "__file__", None) or ""
    return (
        module.__name__.partition(".")[0] in (*sys.stdlib_module_names, "uatrlib", "torch")
        or file.startswith(sysconfig.get_path("purelib"))
        or "-packages" in file
    )
