"""Reading [plans]: the prices and drivers that are known ahead, by product, location and week."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import sqlalchemy as sa
from pandas.api.types import union_categoricals
from sqlalchemy import Engine

from shelfcast.columns.values import CellError, numbers, texts
from shelfcast.database import explained, read_batches, require_columns, selectable
from shelfcast.errors import InputError
from shelfcast.sales.calendar_days import cut_to_day, date_of, monday_of
from shelfcast.sales.daily_totals import no_keys, rows_in
from shelfcast.sales.reading import BATCH_ROWS, KeyNumbers, read_days
from shelfcast.settings import Plans

MOST_INDICATORS = 12
"""Of one text column. Its rarer values share one more."""

type Cells = np.ndarray | pd.Categorical


@dataclass(frozen=True)
class WeeklyPlans:
    """Each array has an element for each row of the plans."""

    keys: pd.DataFrame = field(default_factory=no_keys)
    """An empty `id` stands for all products, and an empty `location` for all locations."""
    key: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    monday: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    price: np.ndarray | None = None
    drivers: Mapping[str, np.ndarray] = field(default_factory=dict)
    """NaN or 0 where a row says nothing of the driver."""

    def spread(self, figures: np.ndarray, series: pd.DataFrame, mondays: range, blank: float) -> np.ndarray:
        """`[series, weeks]` of one figure. The most specific row wins, and among equals the greatest figure."""
        said = (self.monday >= mondays.start) & (self.monday < mondays.stop) & (np.abs(figures) > 0)
        by_key = np.full((len(self.keys), len(mondays)), np.nan, np.float32)
        np.fmax.at(by_key, (self.key[said], (self.monday[said] - mondays.start) // 7), figures[said])
        general = (self.keys == "").all(axis=1).to_numpy()
        for_all = np.nan_to_num(by_key[general][0], nan=blank) if general.any() else np.full(len(mondays), blank)
        shared = np.broadcast_to(for_all.astype(np.float32), (len(series), len(mondays)))
        if general[self.key[said]].all():
            return shared  # so that a holiday costs no memory for each series
        spread = shared.copy()
        for wanted in (series.assign(id=""), series.assign(location=""), series):
            found = rows_in(self.keys, wanted)
            rows = np.flatnonzero((found >= 0) & ~general[found])
            spread[rows] = np.where(np.isnan(own := by_key[found[rows]]), spread[rows], own)
        return spread


def read_plans(engine: Engine, source: Plans, zone: str | None) -> WeeklyPlans:
    with explained("plans"):
        rows = selectable(engine, source, "plans")
        require_columns(rows, source, "plans", (source.time, source.product, source.location, source.price))
        roles = {"code": source.product, "location": source.location}
        others = [name for name in rows.c.keys() if name not in (source.time, *roles.values())]  # noqa: SIM118
        query = sa.select(
            cut_to_day(engine, rows.c[source.time], zone).label("day"),
            *(rows.c[name].label(role) for role, name in roles.items() if name),
            *(rows.c[name].label(f"cells_{place}") for place, name in enumerate(others)),
        )
        key_numbers, keys, mondays = KeyNumbers(), [], []
        pieces: dict[str, list[Cells]] = {name: [] for name in others}
        for batch in read_batches(engine, query, BATCH_ROWS):
            day = read_days(batch, source.time, "plans", zone)
            dated = batch[~np.isnan(day)]
            keys.append(key_numbers.of(dated))
            mondays.append(monday_of(day[~np.isnan(day)]).astype(np.int32))
            for place, name in enumerate(others):
                pieces[name].append(_cells(dated[f"cells_{place}"]))
    price = _prices(pieces.pop(source.price), source.price) if source.price else None
    drivers = {name: figures for column, cells in pieces.items() for name, figures in _drivers(column, cells)}
    plans = WeeklyPlans(key_numbers.keys, np.concatenate(keys), np.concatenate(mondays), price, drivers)
    _refuse_two_prices(plans)
    return plans


def refuse_unknown_locations(plans: WeeklyPlans, known: pd.Series) -> None:
    planned, known = (places[places != ""].drop_duplicates() for places in (plans.keys["location"], known))
    if len(planned) and not planned.isin(known).any():
        theirs = f'those in [sales] like "{known.min()}"' if len(known) else '[sales] has no "location"'
        raise InputError(
            f'plans: none of its locations has sales or stock. They look like "{planned.min()}", and {theirs}. '
            'Spell them alike, or remove "location" from [plans].'
        )


def _cells(column: pd.Series) -> Cells:
    """Numbers where all of them are, else text. A date, such as when a row was written, drives nothing."""
    if column.dtype.kind == "M":
        return np.full(len(column), np.nan, np.float32)
    with suppress(CellError):
        return numbers(column).astype(np.float32)
    return _as_categories(column)


def _as_categories(column: pd.Series) -> pd.Categorical:
    return pd.Categorical(pd.Series(texts(column), dtype="str").str.strip())


def _prices(pieces: list[Cells], column: str) -> np.ndarray:
    if spelled := [piece for piece in pieces if isinstance(piece, pd.Categorical)]:
        cells = spelled[0].categories
        word = cells[pd.to_numeric(cells, errors="coerce").isna() & (cells != "")].append(cells)[0]
        raise InputError(f'plans: column "{column}" holds {word[:40]!r}, which is not a number. Correct it.')
    prices = np.concatenate(pieces)
    return np.where(prices > 0, prices, np.nan)


def _drivers(column: str, pieces: list[Cells]) -> Iterator[tuple[str, np.ndarray]]:
    """A column of numbers is one driver. Text gives an indicator for each value, named like `event_Easter`."""
    if not any(isinstance(piece, pd.Categorical) for piece in pieces):
        if not np.isnan(figures := np.concatenate(pieces)).all():
            yield column, figures
        return
    cells = pd.Series(union_categoricals([_as_categories(pd.Series(piece)) for piece in pieces]))
    values = cells.value_counts().rename(str).drop("", errors="ignore").sort_index().nlargest(MOST_INDICATORS).index
    for value in sorted(values):
        yield f"{column}_{value}", (cells == value).to_numpy()
    if (rare := ~cells.isin([*values, ""]).to_numpy()).any():
        yield f"{column}_(other)", rare


def _refuse_two_prices(plans: WeeklyPlans) -> None:
    if plans.price is None:
        return
    priced = np.flatnonzero(~np.isnan(plans.price))
    week_of_key = (plans.key[priced].astype(np.int64) << 32) + plans.monday[priced]
    order = np.argsort(week_of_key)
    rows = priced[order]
    if len(rivals := np.flatnonzero((np.diff(week_of_key[order]) == 0) & (np.diff(plans.price[rows]) != 0))):
        pair = rows[rivals[0] : rivals[0] + 2]
        (code, location), (low, high) = plans.keys.iloc[plans.key[pair[0]]], sorted(plans.price[pair])
        whose = (f'product "{code}"' if code else "the row for all products") + f' in "{location}"' * bool(location)
        raise InputError(
            f"plans: {whose} has two prices, {low:g} and {high:g}, for the week of {date_of(plans.monday[pair[0]])}. "
            'Keep one, or name the columns that tell them apart as "product" and "location".'
        )
