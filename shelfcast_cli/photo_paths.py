"""Whether the photos that a column names are there."""

from pathlib import Path

import pandas as pd

from shelfcast.photos.decoding import UnusablePhoto, read

SAMPLE_ROWS = 30


def share_found(photos: pd.Series, folder: Path) -> float:
    """The share of a sample of the filled cells that can be read, where paths start at the folder."""
    filled = photos[photos != ""].dropna()
    return float(filled.iloc[:: len(filled) // SAMPLE_ROWS + 1].map(lambda cell: _is_found(cell, folder)).mean())


def _is_found(cell: object, folder: Path) -> bool:
    try:
        return bool(read(cell, folder))
    except UnusablePhoto:
        return False
