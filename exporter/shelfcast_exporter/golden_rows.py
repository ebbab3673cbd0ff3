"""Rows for `golden.json`. They exercise every input and give no product away."""

import base64
import io
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import orjson
import pyarrow.compute as pc
from PIL import Image

from shelfcast.scoring.manifest import Input
from shelfcast.scoring.runtime import Prepared

ROWS = 12
FEWEST_SHARING = 5
"""A value is written out only if this many rows have it."""
_TEXTS = (
    "Blue cotton shirt, pack of 3",
    "CAFÉ crème 250 g ☕😀",
    "緑茶 セット 1.5 l",
    "brand new with tags!",
    "never seen",
)


def golden_rows(inputs: Sequence[Input], prepared: Prepared) -> list[dict[str, Any]]:
    """The last row is as empty as a row can be."""
    random = np.random.default_rng(0)
    rows: list[dict[str, Any]] = [{} for _ in range(ROWS)]
    for spec in inputs:
        cells = _made_up_cells(spec, prepared[spec.name], random)
        for row, cell in zip(rows, [*cells[:-1], cells[-1] if spec.today_if_missing else None], strict=True):
            *parents, leaf = spec.column, *spec.key
            for parent in parents:
                row = row.setdefault(parent, {}) if isinstance(row.get(parent, {}), dict) else {}
            row.setdefault(leaf, cell)
    return [
        {name: orjson.dumps(cell).decode() if isinstance(cell, dict) else cell for name, cell in row.items()}
        for row in rows
    ]


def _made_up_cells(spec: Input, seen: Any, random: np.random.Generator) -> list[Any]:
    if spec.kind == "photo":
        return [_picture(random) for _ in range(2)] + [None] * (ROWS - 2)
    if spec.kind in ("number", "date"):
        known = seen[~np.isnan(seen)]
        low, high = np.quantile(known, [0.2, 0.8]) if len(known) > 4 * FEWEST_SHARING else (1, 100)
        drawn = random.uniform(low, high, ROWS)
        if spec.kind == "date":
            return [(date(1970, 1, 1) + timedelta(int(days))).isoformat() for days in drawn]
        return [float(f"{number:.4g}") for number in drawn]
    counts = pc.value_counts(seen[:50_000]).to_pylist() if spec.kind == "category" else []
    shared = [count["values"] for count in counts if count["counts"] >= FEWEST_SHARING]
    return random.choice([*shared[:20], _TEXTS[-1]] if shared else _TEXTS, ROWS).tolist()


def _picture(random: np.random.Generator) -> str:
    file = io.BytesIO()
    Image.fromarray(random.integers(0, 256, (4, 3, 3), np.uint8)).resize((30, 40)).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
