"""Reloads an exported file, and requires the answers of the learners that were trained."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from shelfcast.errors import ShelfcastError
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import Prepared

TOLERANCE = 1e-3
"""Of the file against the learners, which round differently."""
BATCH_TOLERANCE = 1e-4
"""Of the file against itself, in other batches and on more threads."""
_CHANCES_OF_A_LIMIT = ("p_flop", "p_hit", "p_sell_out")

type Answers = Mapping[str, np.ndarray] | pd.DataFrame


def check_export(content: bytes, rows: Prepared, wanted: Answers) -> None:
    """Every row must agree."""
    answers = Model(content).answer(rows)
    _require_agreement(answers, wanted, TOLERANCE, "the learners that were trained")
    for batch_rows, threads in ((1, 1), (37, 2)):
        again = Model(content, threads=threads).answer(rows, batch_rows)
        _require_agreement(again, answers, BATCH_TOLERANCE, f"itself in batches of {batch_rows} on {threads} threads")


def _require_agreement(answers: Answers, wanted: Answers, tolerance: float, what: str) -> None:
    for name in map(str, wanted):
        found, right = np.asarray(answers[name]), np.asarray(wanted[name])
        if _moves_in_steps(name, right):
            agrees = np.isnan(found) == np.isnan(right)
        else:
            agrees = np.isclose(found, right, tolerance, tolerance, equal_nan=name != "expected")
        if wrong := np.count_nonzero(~agrees.reshape(len(agrees), -1).all(axis=1)):
            raise ShelfcastError(
                f'The exported file disagrees with {what}: "{name}" differs in {wrong} of {len(agrees)} rows. '
                "Nothing was published. Try another `method`, and report this."
            )


def _moves_in_steps(name: str, values: np.ndarray) -> bool:
    """A rounded buy, the likeliest rating and the chance of a limit can jump at the last bit of a forecast.

    They are read off the same distribution as `expected`, which cannot.
    """
    return name in _CHANCES_OF_A_LIMIT or (name != "expected" and bool(np.all(values % 1 == 0)))
