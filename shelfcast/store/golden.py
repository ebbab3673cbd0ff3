"""`golden.json`: made-up rows and a model's answers to them, by which any host can check itself and the file."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

from shelfcast.errors import ShelfcastError
from shelfcast.scoring.model import Model

FORMAT = 1
TOLERANCE = 1e-3
"""Relative. Processors round differently, but damage is never this small."""


def record(model: Model, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    answers = {name: np.ma.masked_invalid(own).tolist() for name, own in _answers(model, rows).items()}
    by_row = [dict(zip(answers, row, strict=True)) for row in zip(*answers.values(), strict=True)]
    return {"format": FORMAT, "rows": rows, "answers": by_row}


def verify(version_folder: Path) -> None:
    """Raises unless the version's model gives the answers that it gave when it was trained."""
    model, file = Model.load(version_folder / "model.onnx"), version_folder / "golden.json"
    try:
        golden = orjson.loads(file.read_bytes())
        answers = _answers(model, golden["rows"])
        recorded = np.array([[row[name] for row in golden["answers"]] for name in answers], np.float64)
        agrees = np.allclose(list(answers.values()), recorded, TOLERANCE, 1e-6, equal_nan=True)
    except Exception as error:  # damage can fail anywhere in the graph, under any of ONNX Runtime's exceptions
        raise ShelfcastError(f"{version_folder} is damaged ({type(error).__name__}). Train anew.") from error
    if not agrees:
        raise ShelfcastError(f"{version_folder} is damaged: its answers differ from those in {file.name}. Train anew.")


def _answers(model: Model, rows: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    frame = pd.DataFrame(rows, dtype=object)
    for spec in model.manifest.inputs:
        if spec.kind == "photo":
            frame[spec.column] = [cell and base64.b64decode(cell) for cell in frame[spec.column]]
    return model.answer(model.prepare(frame))
