"""Keys that change when code changes, so that a stored result is never stale.

A key is made from the functions and constants that are loaded, not from files. So it follows the
code that runs, even if a file is edited under a live kernel, and comments do not count.
"""

import dis
import functools
import hashlib
import importlib
import importlib.metadata
import inspect
import pickle
import sys
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from uatrlib.errors import InputError
from uatrlib.storage import file_digest

PACKAGE = Path(__file__).parent
LITERALS = (type(None), bool, int, float, complex, str, bytes)


def code_digest(*modules: str) -> str:
    """A key for the named modules of this library, and for all that they import from it."""
    return function_digest([importlib.import_module(name) for name in modules])


def function_digest(function: object) -> str:
    """A key for a function, class or object, with the helpers and values that it uses."""
    key, waiting = hashlib.sha256(), [function]
    seen: dict[int, tuple[int, object]] = {}  # holding each object keeps its id its own
    while waiting:
        value = waiting.pop()
        if isinstance(value, LITERALS):
            key.update(f"{value!r},".encode())
        elif id(value) in seen:
            key.update(f"again {seen[id(value)][0]},".encode())
        else:
            if not isinstance(value, tuple | frozenset | CodeType):  # Python shares these at will
                seen[id(value)] = len(seen), value
            parts = _parts(value)
            waiting += [*parts, len(parts)]
    return key.hexdigest()[:20]


def _parts(value: Any) -> list[Any]:
    """What a value's behaviour depends on."""
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, ModuleType):
        return [value.__name__] if _is_installed(value.__name__) else _members(value)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if inspect.isclass(value):
        if _is_installed(value.__module__):
            return [value.__module__, value.__qualname__]
        return [_library_module(value.__module__), value.__bases__, *_members(value)]
    if isinstance(value, Path):
        if value.is_relative_to(PACKAGE):
            return [value.relative_to(PACKAGE).as_posix()]
        return [str(value), file_digest(value) if value.is_file() else None]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if type(value).__module__ in ("typing", "types", "collections.abc"):
        return [repr(value)]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    if hasattr(type(value), "detach"):  # a tensor's pickle holds its address and device
        return [value.detach().cpu().numpy()]
    is_own, is_layer = not _is_installed(type(value).__module__), hasattr(value, "forward")
    if hasattr(value, "__dict__") and (is_own or is_layer):
        return [type(value), vars(value)]
    try:
        return [hashlib.sha256(pickle.dumps(value)).hexdigest()]
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"Your code uses a {type(value).__name__}, whose changes cannot be detected. "
            "Let it use only functions, modules, numbers, arrays and tensors."
        ) from error


def _function_parts(function: FunctionType) -> list[Any]:
    code, home = function.__code__, function.__globals__.get("__name__", "__main__")
    # A cell is empty if its variable was set only in a branch that did not run.
    closure = [() if c == CellType() else (c.cell_contents,) for c in function.__closure__ or ()]
    if _is_installed(home):
        return [home, code.co_qualname, closure]
    logic = [_instructions(code, function.__doc__), function.__defaults__, function.__kwdefaults__]
    names, imports = _references(code)
    used = _library_module(home) or [function.__globals__.get(name) for name in names]
    return [*logic, closure, used, [importlib.import_module(name) for name in imports]]


@functools.cache
def _instructions(code: CodeType, docstring: str | None) -> str:
    constants = [value for value in code.co_consts if value is None or value != docstring]
    return function_digest([code.co_code, constants, code.co_names])


@functools.cache
def _references(code: CodeType) -> tuple[list[str], list[str]]:
    """The global names that code reads, and the modules of this library that it imports."""
    names, imports, source = [], [], ""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            names.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            source = step.argval
            imports.append(source)
        elif step.opname == "IMPORT_FROM":
            imports.append(f"{source}.{step.argval}")
        elif isinstance(step.argval, CodeType):
            inner_names, inner_imports = _references(step.argval)
            names, imports = names + inner_names, imports + inner_imports
    files = {name: PACKAGE.parent.joinpath(*name.split(".")) for name in imports}
    ours = [name for name in imports if name.partition(".")[0] == PACKAGE.name]
    return names, [n for n in ours if files[n].is_dir() or files[n].with_suffix(".py").is_file()]


def _members(owner: object) -> list[Any]:
    # A package gains its submodules as they are imported, and they say nothing of its own code.
    # Nor does what torch.compile leaves in a module, under names such as __compiled_fn_1.
    return [
        (name, value)
        for name, value in vars(owner).items()
        if ((callable(value) and name.endswith("__")) or not name.startswith(("__", "_abc_")))
        and not (isinstance(value, ModuleType) and hasattr(owner, "__path__"))
    ]


def _library_module(name: str) -> ModuleType | None:
    return sys.modules[name] if name.partition(".")[0] == PACKAGE.name else None


@functools.cache
def _is_installed(module: str) -> bool:
    """Whether a module belongs to Python or another library, and not to us or the reader."""
    top = module.partition(".")[0]
    if top in ("__main__", PACKAGE.name):
        return False
    file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    home = file.parent.parent if file.stem == "__init__" else file.parent
    # Wherever pip puts a library, as with --target on a cluster, it lists the files beside them.
    listed = (
        library.locate_file(name)
        for library in importlib.metadata.distributions(path=[str(home)])
        if library.read_text("RECORD")
        for name in library.files or ()
    )
    return top in sys.stdlib_module_names or "-packages" in str(file) or file in listed
