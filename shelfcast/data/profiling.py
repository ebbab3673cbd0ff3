"""Summing tonight's data up as a profile."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shelfcast.columns import json_keys, values
from shelfcast.data.dataset import Dataset
from shelfcast.data.profile import ColumnProfile, Profile
from shelfcast.photos.decoding import photo_in
from shelfcast.scoring.manifest import Input, InputKind

FEWEST_SHARING = 5
MOST_CATEGORIES = 20
BATCH_ROWS = 100_000
OUT_OF_PROPORTION, FEWEST_OUTLYING = 30, 3

Cells = Mapping[Input, pd.Series]
"""Each input's values as a model sees them: floats with NaN where missing, or text that is empty there."""


@dataclass(frozen=True)
class Survey:
    cells: Cells
    row_hashes: np.ndarray
    profile: Profile


def survey_rows(dataset: Dataset, inputs: Sequence[Input]) -> Survey:
    cells = read_cells(dataset.rows.set_axis(dataset.ids), inputs)  # so that errors name the id
    row_hashes = hash_rows([pd.Series(dataset.target), *cells.values()])
    return Survey(cells, row_hashes, _profile_rows(dataset, cells, row_hashes))


def read_cells(frame: pd.DataFrame, inputs: Sequence[Input]) -> Cells:
    present = [each for each in inputs if each.column in frame]
    cells = {each: _plain_cells(frame[each.column], each) for each in present if not each.key}
    for column in dict.fromkeys(each.column for each in present if each.key):
        keyed = [each for each in present if each.key and each.column == column]
        found = json_keys.look_up(frame[column], [each.key for each in keyed])
        cells |= {each: pd.Series(texts, dtype="str") for each, texts in zip(keyed, found, strict=True)}
    return {each: cells[each] for each in present}


def _plain_cells(column: pd.Series, as_input: Input) -> pd.Series:
    match as_input.kind:
        case "number":
            return pd.Series(values.numbers(column))
        case "date":
            return pd.Series(values.days(column))
        case "photo":
            photos = (photo_in(cell) or "" for cell in column)
            names = [photo if isinstance(photo, str) else hashlib.sha256(photo).hexdigest() for photo in photos]
            return pd.Series(names, dtype="str")
    return pd.Series(values.texts(column, as_input.numeric), dtype="str")


def hash_rows(columns: Sequence[pd.Series]) -> np.ndarray:
    """A number per row, the same for rows that are the same. In batches, since pandas hashes text as objects."""
    frame = pd.concat(columns, axis=1, ignore_index=True)
    batches = (frame.iloc[start : start + BATCH_ROWS] for start in range(0, max(len(frame), 1), BATCH_ROWS))
    return np.concatenate([pd.util.hash_pandas_object(batch, index=False, categorize=False) for batch in batches])


def _profile_rows(dataset: Dataset, cells: Cells, row_hashes: np.ndarray) -> Profile:
    _, copies = np.unique(row_hashes, return_counts=True)
    return Profile(
        rows_read=dataset.rows_read,
        products=len(dataset.products),
        rows=len(dataset.rows),
        unique=np.count_nonzero(copies == 1) / max(len(row_hashes), 1),
        target=_profile_column(dataset.settings.target or "units", "number", pd.Series(dataset.target)),
        columns=tuple(_profile_input(each, column, dataset) for each, column in cells.items()),
        sales=dataset.sales,
    )


def _profile_input(used: Input, cells: pd.Series, dataset: Dataset) -> ColumnProfile:
    column = _profile_column(used.label, used.kind, cells)
    if used.kind != "number" or not dataset.settings.definition.from_sales or not (cells > 0).any():
        return column
    waiting = dataset.products[[used.column]].set_axis(dataset.products[dataset.id].array)[dataset.unlaunched]
    new = read_cells(waiting, [used])[used]
    (least, middle, most), new = cells[cells > 0].quantile([0.01, 0.5, 0.99]), new[new > 0]
    outlying = ~new.between(min(middle / OUT_OF_PROPORTION, least), max(middle * OUT_OF_PROPORTION, most))
    return column.model_copy(update={"outlying": outlying.mean() if outlying.sum() >= FEWEST_OUTLYING else 0.0})


def _profile_column(label: str, kind: InputKind, cells: pd.Series) -> ColumnProfile:
    filled = filled_cells(cells)
    column = ColumnProfile(
        label=label,
        kind=kind,
        filled=len(filled) / max(len(cells), 1),
        varies=len(filled) > 0 and bool((filled != filled.iloc[0]).any()),
    )
    if len(filled) < FEWEST_SHARING or kind in ("date", "photo"):
        return column
    if kind == "category":
        counts = filled.value_counts().head(MOST_CATEGORIES)
        column = column.model_copy(update={"categories": tuple(counts.index[counts >= FEWEST_SHARING])})
    else:
        column = column.model_copy(update={"deciles": _deciles(_measured(filled))})
    return column.model_copy(update={"shares": tuple(bin_shares(column, filled).round(5).tolist())})


def filled_cells(cells: pd.Series) -> pd.Series:
    return cells.dropna() if cells.dtype.kind == "f" else cells[cells != ""]


def _measured(filled: pd.Series) -> np.ndarray:
    return (filled if filled.dtype.kind == "f" else filled.str.len()).to_numpy(np.float64)


def _deciles(figures: np.ndarray) -> tuple[float, ...]:
    ordered = np.sort(figures)
    starts = np.linspace(0, len(ordered) - FEWEST_SHARING, 11)[1:-1].round().astype(int)
    return tuple(float(f"{(ordered[start : start + FEWEST_SHARING] / FEWEST_SHARING).sum():.4g}") for start in starts)


def bin_shares(column: ColumnProfile, filled: pd.Series) -> np.ndarray:
    if column.kind == "category":
        named = filled.value_counts().reindex(column.categories, fill_value=0).to_numpy()
        return np.append(named, len(filled) - named.sum()) / len(filled)
    bins = np.searchsorted(column.deciles, _measured(filled))
    return np.bincount(bins, minlength=len(column.deciles) + 1) / len(filled)
