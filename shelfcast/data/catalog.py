"""A model's table as one row for each product, in the same order on every database."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import Engine, select

from shelfcast.columns.meanings import STATUS, Meaning
from shelfcast.columns.values import days, numbers, texts
from shelfcast.database import read_frame, require_columns, selectable
from shelfcast.sales.calendar_days import cut_to_day, day_numbers
from shelfcast.sales.daily_totals import is_among
from shelfcast.sales.reading import is_excluded
from shelfcast.settings import ModelSettings, Settings

NO_ID = "no id"
DUPLICATE_ID = "duplicate id"
NO_LEVEL = "no level"
EXCLUDED = 'no product, by "exclude"'


@dataclass(frozen=True)
class Catalog:
    products: pd.DataFrame
    """Ordered by id, or by level where there is one."""
    positions: pd.Series
    """By each id of the table, as text: the row of `products` that it belongs to."""
    rows_read: int
    dropped: dict[str, int]


def read_catalog(engine: Engine, model: ModelSettings, place: str, settings: Settings) -> Catalog:
    source = selectable(engine, model, place)
    named = (model.id, model.target, model.time, model.group, model.level, model.buy, model.sold_out)
    require_columns(source, model, place, (*named, model.compare_within, model.replaces))
    columns = dict(source.c.items())
    launch = model.time if model.labels_from_sales else None
    if launch:  # a launch falls on the same calendar as the sales that follow it
        columns[launch] = cut_to_day(engine, columns[launch], settings.timezone).label(launch)
    rows = read_frame(engine, select(*columns.values()))
    rows.index = pd.RangeIndex(1, len(rows) + 1)
    rows_read = len(rows)
    if launch:
        rows[launch] = as_dates(day_numbers(rows[launch], settings.timezone))
    _check_values(rows, model)

    excluded = is_excluded(rows[model.id], settings) & (model.definition.unit != "stars")  # a review's id is no code
    rows = rows[~excluded] if excluded.any() else rows
    identified = _is_filled(rows[model.id])
    rows = rows.take(_one_row_each(rows, identified, model))
    dropped = {NO_ID: int((~identified).sum()), DUPLICATE_ID: int(identified.sum()) - len(rows)}
    dropped[EXCLUDED] = int(excluded.sum())
    if model.level is None:
        positions = pd.Series(np.arange(len(rows)), as_text(rows[model.id]))
        return Catalog(rows.reset_index(drop=True), positions, rows_read, dropped)

    sizes = _with_own_levels(rows, model.id, model.level)
    dropped[NO_LEVEL] = len(rows) - len(sizes)
    level = pd.factorize(_sortable(sizes[model.level]), sort=True)[0]
    return Catalog(_sum_sizes(sizes, level, model), pd.Series(level, as_text(sizes[model.id])), rows_read, dropped)


def as_text(column: pd.Series) -> pd.Series:
    """Codes by the rule that hosts follow, so that 7, 7.0 and "7" are one product."""
    return pd.Series(texts(column), column.index, "str", column.name)


def has_status(products: pd.DataFrame, status: Meaning) -> np.ndarray:
    """Which products have such a value in the catalog's column of statuses, if it has one."""
    if (column := STATUS.find(products.columns)) is None:
        return np.zeros(len(products), bool)
    values = as_text(products[column])
    return values.isin(filter(status.fits, values.unique())).to_numpy()


def as_dates(day_numbers: np.ndarray) -> np.ndarray:
    return day_numbers.astype("datetime64[D]").astype("datetime64[s]")


def _check_values(rows: pd.DataFrame, model: ModelSettings) -> None:
    """Done while a row's number is still its place in the table, so that an error can point at it."""
    for column, read in ((model.target, numbers), (model.buy, numbers), (model.sold_out, numbers), (model.time, days)):
        if column:
            read(rows[column])


def _is_filled(column: pd.Series) -> np.ndarray:
    return (as_text(column) != "").to_numpy()


def _sortable(codes: pd.Series) -> pd.Series:
    return codes if codes.dtype.kind in "iuf" else as_text(codes)


def _one_row_each(rows: pd.DataFrame, identified: np.ndarray, model: ModelSettings) -> np.ndarray:
    """The positions of the rows to keep, ordered by id."""
    ids = _sortable(rows[model.id]).reset_index(drop=True)[identified]
    repeated = ids.duplicated(keep=False).to_numpy()
    if repeated.any():
        # The choice between twins rests on their values, since the order of a table's rows can change overnight.
        twins = rows.reset_index(drop=True).take(ids.index[repeated])
        ranks = [pd.factorize(_sortable(twins[name]), sort=True)[0] for name in _tie_breakers(twins, model)]
        best_first = twins.index[np.lexsort(ranks[::-1])[::-1]]
        ids = pd.concat([ids[~repeated], ids.loc[best_first].drop_duplicates()])
    return ids.sort_values().index.to_numpy()


def _tie_breakers(twins: pd.DataFrame, model: ModelSettings) -> list[str]:
    """The greater value wins, and any value beats a missing one."""
    plain = [name for name, dtype in twins.dtypes.items() if dtype != np.object_]
    return list(dict.fromkeys(name for name in (model.target, model.id, *plain) if name))


def _with_own_levels(rows: pd.DataFrame, id_column: str, level_column: str) -> pd.DataFrame:
    """A row without a level is a product by its own id, unless that id is a number that another level has."""
    has_level = _is_filled(rows[level_column])
    if has_level.all():
        return rows
    ids, levels = as_text(rows[id_column]), as_text(rows[level_column])
    is_clash = ~has_level & is_among(ids, levels) & (rows[level_column].dtype.kind in "iuf")
    return rows.assign(**{level_column: levels.where(has_level, ids)})[~is_clash]


def _sum_sizes(sizes: pd.DataFrame, level: np.ndarray, model: ModelSettings) -> pd.DataFrame:
    """A level takes each attribute from its first size that has one. Its quantities add up."""
    products = sizes.groupby(level).first()
    if model.time:
        products[model.time] = as_dates(pd.Series(days(sizes[model.time])).groupby(level).min().to_numpy())
    if model.buy:
        products[model.buy] = pd.Series(numbers(sizes[model.buy])).groupby(level).sum(min_count=1)
    if model.target:
        units = pd.Series(numbers(sizes[model.target]))
        products[model.target] = units.groupby(level).sum(skipna=False)
    if model.sold_out:
        products[model.sold_out] = pd.Series(numbers(sizes[model.sold_out]) > 0).groupby(level).all()
    return products.reset_index(drop=True)
