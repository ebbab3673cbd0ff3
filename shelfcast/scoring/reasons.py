"""Why a product gets its answer: each input is blanked in turn, and the model file is asked again.

A blank input answers as the average product does, so the difference is what that input adds, whatever the learner.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shelfcast.scoring.manifest import Manifest
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import take_rows
from shelfcast.scoring.series_columns import FIRST_WEEK
from shelfcast.tasks import TASKS

DRIVERS = 3
SALES_SO_FAR = "sales so far"


def drivers(model: Model, frame: pd.DataFrame, photo_folder: Path) -> pd.DataFrame:
    """Each row's strongest effects in words, such as "brand: +18%", as the columns `driver_1`, `driver_2`..."""
    return strongest(effects(model, model.prepare(frame, photo_folder)), model.manifest.task).set_axis(frame.index)


def effects(model: Model, prepared: dict[str, Any]) -> pd.DataFrame:
    """What each driver adds to each row's answer: the log of a ratio, or stars for a rating."""
    whole = _level(model, prepared)
    added = {}
    for driver, names in driver_inputs(model.manifest).items():
        # A row that lacks the input cannot change. Skipping those makes sparse JSON keys cheap.
        rows = np.flatnonzero(np.any([present(prepared[name]) for name in names], axis=0))
        added[driver] = np.zeros(len(whole))
        if len(rows):
            added[driver][rows] = whole[rows] - _level(model, blanked(take_rows(prepared, rows), names))
    return pd.DataFrame(added, index=range(len(whole)))


def strongest(added: pd.DataFrame, task: str) -> pd.DataFrame:
    """Words for each row's largest effects. One that would round to nothing is left out."""
    sizes = added.to_numpy(dtype=float)
    order = np.argsort(-np.abs(sizes), axis=1, kind="stable")[:, :DRIVERS]
    names = added.columns.to_numpy()[order]
    sizes = np.take_along_axis(sizes, order, axis=1)
    if TASKS[task].log_floor is None:
        shown, pattern = np.round(sizes, 1), "{}: {:+.1f} " + TASKS[task].unit
    else:
        shown, pattern = np.round(np.expm1(sizes), 2), "{}: {:+.0%}"
    words = {
        place: [pattern.format(name, size) if size else None for name, size in zip(*column, strict=True)]
        for place, column in enumerate(zip(names.T, shown.T, strict=True))
    }
    table = pd.DataFrame(words, index=added.index, columns=range(DRIVERS), dtype="str")
    return table.rename(columns=lambda place: f"driver_{place + 1}")


def driver_inputs(manifest: Manifest) -> dict[str, list[str]]:
    """The inputs behind each driver. Past weeks go together, the buy moves no demand, and a date has no blank."""
    groups = defaultdict(list)
    for source in manifest.inputs:
        if source.kind == "series":
            groups[source.label if source.ahead else SALES_SO_FAR].append(source.name)
        elif TASKS[manifest.task].by_week and source.name == FIRST_WEEK:
            continue
        elif source.optional and source.name.startswith("units_week_"):
            groups[SALES_SO_FAR].append(source.name)
        elif not (source.optional and source.name == "buy"):
            groups[source.label].append(source.name)
    return groups


def blanked(prepared: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return prepared | {name: _blank(prepared[name]) for name in names}


def present(values: Any) -> np.ndarray:
    """Which rows of a prepared input have a value."""
    if _is_text(values):
        return np.asarray(pc.binary_length(values)) > 0
    return ~np.isnan(values) if values.ndim == 1 else ~np.isnan(values).all(axis=1)


def _level(model: Model, prepared: dict[str, Any]) -> np.ndarray:
    """The answer on the scale where effects add up.

    Prices and demand go by the typical answer: a blank widens the range, and that alone would raise their mean.
    """
    task = TASKS[model.manifest.task]
    answers = model.answer(prepared)
    answer = answers["expected"].sum(axis=1) if task.by_week else answers[task.point]
    return answer if task.log_floor is None else np.log(np.maximum(answer, task.log_floor))


def _blank(values: Any) -> Any:
    return pa.repeat(pa.scalar("", values.type), len(values)) if _is_text(values) else np.full_like(values, np.nan)


def _is_text(values: Any) -> bool:
    return not isinstance(values, np.ndarray)
