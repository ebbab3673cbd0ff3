"""Finds a model's columns in a DataFrame and turns each into the array that its input takes."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shelfcast.columns import json_keys, lists, values
from shelfcast.columns.names import match_columns
from shelfcast.errors import InputError, suggestion
from shelfcast.scoring.manifest import Input

Embed = Callable[[pd.Series], np.ndarray]
MANY_COLUMNS = 5


def find_column(frame: pd.DataFrame, name: str) -> str | None:
    """The column of that name, or else the one that differs only in case or in how its words are joined."""
    columns = frame.columns
    if name not in columns:
        return next(iter(match_columns([name], [label for label in columns.tolist() if isinstance(label, str)])), None)
    if not columns.is_unique and columns.tolist().count(name) > 1:
        raise InputError(f'Several columns are called "{name}". Keep one of them.')
    return name


def prepare_columns(frame: pd.DataFrame, inputs: Sequence[Input], embed: Embed | None) -> dict[str, Any]:
    prepared = _plain_numbers(frame, [spec for spec in inputs if spec.kind == "number"])
    columns = {spec.name: _column(frame, spec, inputs) for spec in inputs if spec.name not in prepared}
    prepared |= {
        spec.name: _convert(columns[spec.name], spec, embed) for spec in inputs if spec.name in columns and not spec.key
    }
    for name in {spec.column for spec in inputs if spec.key}:
        keyed = [spec for spec in inputs if spec.key and spec.column == name]
        found = json_keys.look_up(columns[keyed[0].name], [spec.key for spec in keyed])
        prepared |= {spec.name: texts for spec, texts in zip(keyed, found, strict=True)}
    return prepared


def with_photo_flags(prepared: Mapping[str, Any], inputs: Sequence[Input]) -> dict[str, Any]:
    """A missing photo's embedding is NaN."""
    return {**prepared, **{spec.flag: ~np.isnan(prepared[spec.name][:, 0]) for spec in inputs if spec.flag}}


def _plain_numbers(frame: pd.DataFrame, inputs: Sequence[Input]) -> dict[str, Any]:
    """A single row's finite numbers, all at once: making a Series of each costs more than scoring the row."""
    if len(frame) != 1 or len(inputs) < MANY_COLUMNS or not frame.columns.is_unique:
        return {}
    row = dict(zip(frame.columns.tolist(), frame.to_numpy(object)[0], strict=True))
    cells = {spec.name: row.get(spec.column) for spec in inputs}
    plain = {name: cell for name, cell in cells.items() if isinstance(cell, (int, float)) and abs(cell) < 1e300}
    return dict(zip(plain, np.array(list(plain.values()), np.float64)[:, None], strict=True))


def _column(frame: pd.DataFrame, spec: Input, inputs: Sequence[Input]) -> pd.Series:
    if (found := find_column(frame, spec.column)) is not None:
        return frame[found]
    if spec.optional:
        return pd.Series(np.nan, frame.index, name=spec.column)
    taken = {other.column for other in inputs}
    spare = [str(label) for label in frame.columns if label not in taken]
    remedy = suggestion(spec.column, spare) if spare else ""
    remedy = remedy if remedy.startswith("Did") else "Add it; its values may be empty."
    raise InputError(f'The model needs a column "{spec.column}". {remedy}')


def _convert(column: pd.Series, spec: Input, embed: Embed | None) -> Any:
    if spec.kind == "number":
        return values.numbers(column)
    if spec.kind == "date":
        days = values.days(column)
        return np.nan_to_num(days, nan=time.time() // 86_400) if spec.today_if_missing else days
    if spec.kind == "series":
        return lists.padded(column, spec.width or 1, spec.ahead)
    if spec.kind == "photo":
        assert embed
        return embed(column)
    return values.texts(column, spec.numeric)
