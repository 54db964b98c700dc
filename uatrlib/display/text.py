"""Tables, notes and source listings. Whatever the reader's data says stays text."""

import inspect
import textwrap
from html import escape
from typing import Any

import pandas as pd
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from uatrlib.display.view import View
from uatrlib.experiments.recorded import read_recorded
from uatrlib.runtime import environment


def note(text: str) -> View:
    """A sentence that a cell computed."""
    return View(f'<p class="tex2jax_ignore" style="overflow-wrap:anywhere">{escape(text)}</p>')


def table(frame: pd.DataFrame, caption: str = "", digits: int = 3, index: bool = False) -> View:
    """A table that scrolls sideways on a phone."""
    with pd.option_context("display.max_colwidth", None):
        html = frame.to_html(
            index=index, border=0, na_rep="", float_format=lambda value: f"{value + 0.0:.{digits}g}"
        )
    body = View(f'<div class="uatr-table tex2jax_ignore" style="overflow-x:auto">{html}</div>')
    return note(caption) + body if caption else body


def listing(source: str) -> str:
    """Highlighted Python, on its own light background."""
    layout = "color:#222;background:#f8f8f8;padding:.6em;overflow-x:auto;font-size:.8rem"
    formatter = HtmlFormatter(noclasses=True, nowrap=True)
    return f'<pre style="{layout}">{highlight(source, PythonLexer(), formatter)}</pre>'


def source_of(code: Any) -> str:
    return textwrap.dedent(inspect.getsource(code))


def show_source(*code: Any) -> View:
    """The library's real source of functions or classes, never a pasted copy."""
    modules = ", ".join(dict.fromkeys(part.__module__ for part in code))
    sources = "\n\n".join(map(source_of, code))
    return View(f"<small><code>{escape(modules)}</code></small>{listing(sources)}")


def provenance(name: str) -> View:
    """What made a recorded table."""
    made = read_recorded(name)[1]
    return note(
        f"Our recorded run. Data: {made['data']}. Scale: {made['scale']}. {made['hardware']}. "
        f"Command: {made['command']} (commit {made['commit']})."
    )


def colophon(data: str, scale: str, seed: int) -> View:
    """What made this page. `data` is a data set's description, never its path."""
    made = environment()
    versions = ", ".join(f"{name} {number}" for name, number in made["versions"].items())
    return note(f"Data: {data}. Scale: {scale}. Seed: {seed}. {made['hardware']}; {versions}.")
