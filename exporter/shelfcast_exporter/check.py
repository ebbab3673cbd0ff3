"""Reloads an exported file, and requires the answers of the learners that were trained."""

import numpy as np
import pandas as pd

from shelfcast.errors import ShelfcastError
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import Prepared

TOLERANCE = 1e-3
"""Of the file against the learners, which round differently."""
BATCH_TOLERANCE = 1e-5
"""Of the file against itself, in other batches and on more threads."""
_ROUNDED_SHARE = 0.01
"""The share of rows that may fall on the other side of a rounding or of a tree's threshold."""


def check_export(content: bytes, rows: Prepared, wanted: pd.DataFrame) -> None:
    answers = pd.DataFrame(Model(content).answer(rows))
    _require_agreement(answers, wanted, TOLERANCE, "the learners that were trained")
    for batch_rows, threads in ((1, 1), (37, 2)):
        again = pd.DataFrame(Model(content, threads=threads).answer(rows, batch_rows))
        _require_agreement(again, answers, BATCH_TOLERANCE, f"itself in batches of {batch_rows} on {threads} threads")


def _require_agreement(answers: pd.DataFrame, wanted: pd.DataFrame, tolerance: float, what: str) -> None:
    for name in wanted:
        agrees = np.isclose(answers[name], wanted[name], tolerance, tolerance, equal_nan=True)
        if (~agrees).sum() > max(1, _ROUNDED_SHARE * len(agrees)) or answers["prediction"].isna().any():
            raise ShelfcastError(
                f'The exported file disagrees with {what}: "{name}" differs in {(~agrees).sum()} of {len(agrees)} '
                "rows. Nothing was published. Try another `method`, and report this."
            )
