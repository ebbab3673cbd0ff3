"""Which columns and JSON keys become a model's inputs, as what, and why the others do not."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from shelfcast.columns import json_keys, values
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError, suggestion
from shelfcast.photos.decoding import photo_in
from shelfcast.scoring.manifest import Input
from shelfcast.settings import ColumnKind
from shelfcast_trainer.features.kind_rules import (
    Guess,
    Unusable,
    guess_from_words,
    guess_kind,
    is_json_object,
    is_numeric,
    spread,
)
from shelfcast_trainer.leakage.suspects import spellings

FEWEST_ROWS = 5
MOST_KEYS = 40
"""Of each JSON column."""
JSON_SAMPLE_ROWS = 20_000
RESERVED_NAMES = (
    r"prediction|expected|low|high|p_(flop|hit|sell_out|\d+)|recommended_buy|sell_through|buy|embedding|units_week_\d+"
)
IGNORED = Unusable('listed in "ignore"')

log = logging.getLogger(__name__)

Key = tuple[str, ...]


@dataclass(frozen=True)
class Choice:
    inputs: tuple[Input, ...]
    left_out: dict[str, str]
    """The reason, by the label of a column or a JSON key."""


@dataclass(frozen=True)
class Field:
    """A column or one of its JSON keys, and the verdict on it."""

    column: str
    key: Key
    verdict: Guess | Unusable

    @property
    def label(self) -> str:
        return ".".join((self.column, *self.key))

    @property
    def is_photo(self) -> bool:
        return self.verdict == Guess("photo")


def choose_inputs(dataset: Dataset, leaks: Mapping[str, str]) -> Choice:
    try:
        fields = [field for column in dataset.candidates for field in _fields(dataset, column, leaks)]
    except values.CellError as error:
        raise InputError(f"models.{dataset.name}: {error}") from None
    _check_settings(dataset, fields)
    fields = _within_inputs_setting(dataset, fields)
    choice = Choice(
        inputs=_named_inputs(fields, dataset.launch_column),
        left_out={field.label: field.verdict.reason for field in fields if isinstance(field.verdict, Unusable)},
    )
    if not choice.inputs and len(dataset.rows) >= FEWEST_ROWS and not dataset.settings.definition.by_week:
        raise InputError(f"models.{dataset.name}: {_nothing_to_learn_from(dataset, choice)}")
    return choice


def _fields(dataset: Dataset, column: str, leaks: Mapping[str, str]) -> Iterator[Field]:
    verdict = _ruled_out(dataset, column, (), leaks) or _infer_kind(dataset, column)
    if verdict == Guess("json"):
        yield from _json_fields(dataset, column, leaks)
    else:
        yield Field(column, (), verdict)


def _ruled_out(dataset: Dataset, column: str, key: Key, leaks: Mapping[str, str]) -> Unusable | None:
    if spellings(column, key) & set(dataset.settings.ignore):
        return IGNORED
    if column == "buy" and "buy" in dataset.settings.definition.settings and not dataset.settings.buy:
        return Unusable("the quantity bought is never a feature")
    labels = (".".join((column, *key[:depth])) for depth in range(len(key) + 1))
    return next((Unusable(leaks[label]) for label in labels if label in leaks), None)


def _infer_kind(dataset: Dataset, name: str) -> Guess | Unusable:
    """The kind must suit every product that will be scored, but only the labelled rows can teach anything."""
    taught = _filled(dataset.rows[name])
    if fault := _uninformative(taught, len(dataset.rows)):
        return fault
    # An error then names a row by its id, since rows are no longer in the table's order.
    column = _filled(dataset.products[name].set_axis(pd.Index(dataset.products[dataset.id])))
    if kind := dataset.settings.columns.get(name):
        return _forced(kind, column)
    return Guess("date") if name == dataset.launch_column else guess_kind(name, column)


def _forced(kind: ColumnKind, column: pd.Series) -> Guess:
    if read := {"number": values.numbers, "date": values.days}.get(kind):
        read(column)
    return Guess(kind, numeric=kind == "category" and is_numeric(column))


def _filled(column: pd.Series) -> pd.Series:
    filled = column.notna().to_numpy()
    if isinstance(column.dtype, pd.StringDtype):
        filled = filled & (column != "").to_numpy() & ~column.str.isspace().to_numpy(bool, na_value=False)
    elif column.dtype == np.object_:
        filled = filled & np.array([bool(cell if isinstance(cell, list) else photo_in(cell)) for cell in column], bool)
    return column if filled.all() else column[filled]


def _uninformative(filled: pd.Series, rows: int) -> Unusable | None:
    if len(filled) < FEWEST_ROWS:
        return Unusable(f"filled in fewer than {FEWEST_ROWS} rows" if len(filled) else "empty")
    has_gaps = rows - len(filled) >= FEWEST_ROWS  # "yes" or nothing is a flag
    if not has_gaps and _is_constant(spread(filled, 100)) and _is_constant(filled):
        return Unusable("the same in every row")
    return None


def _is_constant(filled: pd.Series) -> bool:
    first = filled.iloc[0]
    return all(cell == first for cell in filled) if filled.dtype == np.object_ else bool((filled == first).all())


def _json_fields(dataset: Dataset, column: str, leaks: Mapping[str, str]) -> Iterator[Field]:
    filled = _filled(dataset.rows[column])
    sample = spread(filled, JSON_SAMPLE_ROWS)
    rows = len(dataset.rows) * len(sample) // len(filled)
    # Malformed rows are reported once, when the inputs are read.
    documents = sample[[is_json_object(cell) for cell in values.texts(sample).to_pylist()]]
    coverage = json_keys.coverage(documents)
    # A rarer key's name may be somebody's private value, so it is not even listed.
    shared = sorted((key for key in coverage if coverage[key] >= FEWEST_ROWS), key=lambda key: (-coverage[key], key))
    ruled_out = {key: verdict for key in shared if (verdict := _ruled_out(dataset, column, key, leaks))}
    wanted = [key for key in shared if key not in ruled_out]
    keys = wanted[:MOST_KEYS] + [key for key in wanted[MOST_KEYS:] if _forced_key_kind(dataset, column, key)]

    for key, cells in zip(keys, json_keys.look_up(documents, keys), strict=True):
        found = pd.Series(cells.filter(pc.not_equal(pc.utf8_trim_whitespace(cells), "")), dtype="str")
        forced = _forced_key_kind(dataset, column, key)
        guess = _uninformative(found, rows) or (Guess(forced) if forced else guess_from_words(key[-1], found))
        yield Field(column, key, guess)
    yield from (Field(column, key, verdict) for key, verdict in ruled_out.items())
    if not coverage:
        yield Field(column, (), Unusable("JSON without any key"))
    elif rare := len(coverage) - len(keys) - len(ruled_out):
        rule = f"a key must be in {FEWEST_ROWS} rows, and among the {MOST_KEYS} commonest"
        yield Field(column, ("*",), Unusable(f"{rare:,} rarer key{'s' * (rare > 1)}: {rule}"))


def _forced_key_kind(dataset: Dataset, column: str, key: Key) -> ColumnKind | None:
    label = ".".join((column, *key))
    kind = dataset.settings.columns.get(label)
    if kind not in (None, "category", "text"):
        raise InputError(
            f'models.{dataset.name}.columns: the JSON key "{label}" can be "category" or "text", not "{kind}". '
            "Either way, the model reads the numbers and units in it."
        )
    return kind


def _check_settings(dataset: Dataset, fields: list[Field]) -> None:
    """A misspelt `ignore` would leave a cost or a leak in the model without a word."""
    if len(dataset.rows) < FEWEST_ROWS:
        return
    columns = set(dataset.products.columns)
    keys = {spelling for field in fields for spelling in spellings(field.column, field.key)}
    for setting in ("ignore", "keep", "columns"):
        known = columns | (keys if setting != "columns" else {field.label for field in fields})
        for name in getattr(dataset.settings, setting):
            if name in known:
                continue
            place = f"models.{dataset.name}.{setting}"
            owners = [field for field in fields if name.startswith(f"{field.column}.")]
            if not owners:
                raise InputError(f'{place}: there is no column or JSON key "{name}". {suggestion(name, sorted(known))}')
            if any(field.key for field in owners):  # keys come and go, which is no reason to stop a night
                log.warning('%s: "%s" is not among the frequent keys. %s', place, name, suggestion(name, sorted(known)))


def _within_inputs_setting(dataset: Dataset, fields: list[Field]) -> list[Field]:
    wanted = dataset.settings.inputs
    photos = [field for field in fields if field.is_photo]
    photo = next((field for field in photos if field.column in dataset.settings.columns), next(iter(photos), None))

    def narrowed(field: Field) -> Field:
        if isinstance(field.verdict, Guess) and wanted not in ("all", "photo" if field.is_photo else "tabular"):
            return Field(field.column, field.key, Unusable(f'inputs = "{wanted}"'))
        if photo and field.is_photo and field != photo:
            return Field(field.column, field.key, Unusable(f'a model takes one photo, and has "{photo.column}"'))
        return field

    return [narrowed(field) for field in fields]


def _named_inputs(fields: list[Field], launch_column: str | None) -> tuple[Input, ...]:
    columns = {field.column for field in fields}
    taken: set[str] = set()
    inputs = []
    for field in fields:
        if isinstance(field.verdict, Unusable) or field.verdict.kind == "json":
            continue
        name = _free_name(field.label, taken | (columns if field.key else columns - {field.column}))
        flag = _free_name(f"has_{name}", taken | columns) if field.is_photo else None
        taken |= {name, flag or name}
        launch = field.column == launch_column
        inputs.append(
            Input(
                name=name,
                column=field.column,
                key=field.key,
                kind=field.verdict.kind,
                numeric=field.verdict.numeric,
                optional=launch,
                today_if_missing=launch,
                flag=flag,
            )
        )
    return tuple(inputs)


def _free_name(wanted: str, taken: Collection[str]) -> str:
    # ONNX Runtime's Java binding garbles NUL, and everything past U+FFFF.
    stem = re.sub("[\0\U00010000-\U0010ffff]", "_", wanted) or "_"
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name not in taken and not re.fullmatch(RESERVED_NAMES, name))


def _nothing_to_learn_from(dataset: Dataset, choice: Choice) -> str:
    if dataset.settings.inputs == "photo":
        return (
            'inputs = "photo", but no column holds photos as file paths or bytes. Name one: columns = { x = "photo" }.'
        )
    reasons = "; ".join(f'"{label}": {reason}' for label, reason in list(choice.left_out.items())[:5])
    return f"no column is left to learn from{f' ({reasons})' * bool(reasons)}. Add columns that describe the products."
