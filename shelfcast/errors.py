"""The errors that reach users as one line, and the exit status of each."""

from collections.abc import Iterable
from difflib import get_close_matches


class ShelfcastError(Exception):
    """A job could not be done. The message says why, and what to do."""

    exit_status = 1


class InputError(ShelfcastError):
    """The usage, the settings or the data are wrong."""

    exit_status = 2


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the first few."""
    names = {name.casefold(): name for name in known}
    if close := get_close_matches(wanted.casefold(), names, n=1):
        return f'Did you mean "{names[close[0]]}"?'
    listed = ", ".join(f'"{name}"' for name in list(names.values())[:12])
    return f"Choose from {listed}{', ...' if len(names) > 12 else ''}." if names else "There are none."
