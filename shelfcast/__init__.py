"""Retail forecasts as self-contained ONNX files: `shelfcast.load(path).score(frame)`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from shelfcast.errors import InputError, ShelfcastError

if TYPE_CHECKING:
    from shelfcast.scoring.model import Model

# ONNX Runtime reports usage to its maker unless told otherwise, before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["InputError", "ShelfcastError", "load"]


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model's folder in the store (its live version), one version's folder, or a `.onnx` file."""
    from shelfcast.scoring.model import Model

    return Model.load(path)
