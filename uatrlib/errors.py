"""The one error that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A bad file or setting. The message names the cause and the remedy, a line for each."""


def require_known(kind: str, name: object, known: Iterable[object]) -> None:
    """Refuse a name that is not among the known ones, and suggest the nearest."""
    names = [str(option) for option in known]
    if str(name) not in names:
        nearest = get_close_matches(str(name), names, n=1)
        advice = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
        raise InputError(f"Unknown {kind} '{name}'. {advice}")
