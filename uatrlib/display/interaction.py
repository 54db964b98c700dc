"""Sliders: live with a kernel, and pre-rendered on the static site."""

import os
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import ipywidgets

from uatrlib.display.view import View

SHOW_FRAME = (
    "const root = this.closest('.uatr-slider');"
    "root.querySelectorAll('audio').forEach(sound => sound.pause());"
    "root.querySelectorAll('.uatr-frame').forEach((frame, i) => {"
    "frame.hidden = i != this.value;"
    "if (!frame.hidden) root.querySelector('output').value = frame.dataset.value; });"
)


def explore(draw: Callable[..., View], **choices: Sequence[Any]) -> View | ipywidgets.Widget:
    """Show `draw(**values)` with a slider for each argument, starting at the middle choices.

    The static site keeps the first slider, with a frame for each of its choices.
    """
    values = {name: options[len(options) // 2] for name, options in choices.items()}
    if os.environ.get("UATR_STATIC"):
        # The site shows only the first slider, but an error behind another must fail the build too.
        for name, options in list(choices.items())[1:]:
            for end in (options[0], options[-1]):
                draw(**{**values, name: end})
        return _prerendered(draw, values, *next(iter(choices.items())))
    # Drawn here first: an error inside a widget's callback would not fail the cell.
    output = ipywidgets.HTML(draw(**values).html)
    sliders = {
        name: ipywidgets.SelectionSlider(
            options=list(options), value=values[name], description=name, continuous_update=False
        )
        for name, options in choices.items()
    }

    def redraw(_change: object) -> None:
        output.value = draw(**{name: slider.value for name, slider in sliders.items()}).html

    for slider in sliders.values():
        slider.style.description_width = "initial"
        slider.observe(redraw, "value")
    return ipywidgets.VBox([*sliders.values(), output])


def _prerendered(
    draw: Callable[..., View], values: dict[str, Any], name: str, options: Sequence[Any]
) -> View:
    start = len(options) // 2
    frames = "".join(
        f'<div class="uatr-frame" data-value="{escape(str(option))}"{" hidden" * (i != start)}>'
        f"{draw(**{**values, name: option}).html}</div>"
        for i, option in enumerate(options)
    )
    return View(
        f'<div class="uatr-slider"><label><code>{escape(name)}</code> '
        f'<input type="range" min="0" max="{len(options) - 1}" value="{start}" autocomplete="off" '
        f'oninput="{SHOW_FRAME}"></label> <output>{escape(str(options[start]))}</output>'
        f"{frames}</div>"
    )
