"""Check a student's function against hand-worked cases, and offer the solution."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from uatrlib.display.text import listing, source_of
from uatrlib.display.view import View


@dataclass(frozen=True)
class Case:
    """Arguments, the answer worked by hand, and a hint for those who get another."""

    arguments: tuple[Any, ...]
    expected: Any
    hint: str


@dataclass(frozen=True)
class Exercise:
    solution: Callable[..., Any]
    cases: tuple[Case, ...]

    def mistake(self, attempt: Callable[..., Any]) -> str | None:
        """What is wrong with an attempt, or None if nothing is."""
        for case in self.cases:
            call = f"{self.solution.__name__}({', '.join(map(_short, case.arguments))})"
            try:
                answer = attempt(*copy.deepcopy(case.arguments))
            except Exception as error:  # a student's slip must not stop "Run all"
                return f"{call} raised {type(error).__name__}: {error}. {case.hint}"
            if answer is None or answer is ...:
                return "Not solved yet: replace the dots with your code and run the cell again."
            if not _same(answer, case.expected):
                return f"{call} gave {_short(answer)}, not {_short(case.expected)}. {case.hint}"
        return None

    def check(self, attempt: Callable[..., Any]) -> View:
        """The verdict on an attempt, above the folded solution."""
        source = source_of(self.solution)
        solution = listing(source[source.index(f"def {self.solution.__name__}") :])
        verdict = escape(self.mistake(attempt) or "Correct.")
        return View(
            f'<p class="uatr-verdict"><b>{verdict}</b></p>'
            f'<details class="uatr-solution"><summary>Solution</summary>{solution}</details>'
        )


def exercise(*cases: Case) -> Callable[[Callable[..., Any]], Exercise]:
    """Turn a solution into an exercise."""
    return lambda solution: Exercise(solution, cases)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _short(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_short, value[:8]))}{', …' * (len(value) > 8)}]"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)


def _same(answer: Any, expected: Any) -> bool:
    answer, expected = _plain(answer), _plain(expected)
    if isinstance(expected, list):
        same_length = isinstance(answer, list) and len(answer) == len(expected)
        return same_length and all(map(_same, answer, expected))
    if isinstance(expected, int | float) and isinstance(answer, int | float):
        return bool(np.isclose(answer, expected, rtol=1e-3, atol=1e-4))
    return bool(answer == expected)
