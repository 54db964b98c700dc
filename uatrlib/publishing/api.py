"""The API reference, written from the library's docstrings when the site is built."""

import ast
from collections.abc import Iterator

from uatrlib.fingerprint import PACKAGE

UNLISTED = ("cli", "exercises", "publishing", "_")


def api_markdown() -> str:
    """A section for each module, with its documented public functions, classes and methods."""
    lines = []
    for file in sorted(PACKAGE.rglob("*.py"), key=lambda f: (len(f.parts), f)):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        if not any(part.startswith(UNLISTED) for part in parts):
            module = ast.parse(file.read_bytes())
            lines += [f"## {'.'.join(parts)}", ast.get_docstring(module) or "", *_entries(module)]
    return "\n" + "\n\n".join(lines) + "\n"


def _entries(owner: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[str]:
    for node in owner.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            if docstring := ast.get_docstring(node):
                yield f"**`{prefix}{node.name}`**`{_arguments(node)}`\\\n{_as_text(docstring)}"
            if isinstance(node, ast.ClassDef):
                yield from _entries(node, f"{node.name}.")


def _arguments(node: ast.FunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.ClassDef):
        starts = [f for f in node.body if isinstance(f, ast.FunctionDef) and f.name == "__init__"]
        return _arguments(starts[0]) if starts else "(…)"
    return f"({ast.unparse(node.args).removeprefix('self').removeprefix('cls').lstrip(', ')})"


def _as_text(docstring: str) -> str:
    """Outside code spans, the underscores of symbols such as f_mask are not emphasis."""
    spans = docstring.split("`")
    spans[::2] = [span.replace("_", r"\_").replace("[", r"\[") for span in spans[::2]]
    return "`".join(spans)
