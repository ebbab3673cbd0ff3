"""Each product's terms of trade, from `[report]` and the catalog columns that it names."""

from collections.abc import Sequence
from datetime import date
from functools import partial, reduce

import numpy as np
import pandas as pd

from shelfcast.columns import meanings, values
from shelfcast.data.catalog import as_text
from shelfcast.errors import InputError, suggestion
from shelfcast.settings import ReportSettings

GUESSED = {"category": meanings.CATEGORY, "price": meanings.PRICE, "cost": meanings.COST}
TEXTS = ("category", "supplier")
AMOUNTS = ("price", "cost", "lead_weeks", "pack", "minimum", "holding_cost", "shortage_cost", "on_order")


def product_terms(catalogs: Sequence[pd.DataFrame], report: ReportSettings) -> pd.DataFrame:
    """A row for each product of the catalogs, which are indexed by id. The first that has a value gives it."""
    columns = [column for catalog in catalogs for column in catalog]
    for term in (*TEXTS, *AMOUNTS, "ends"):
        if isinstance(named := getattr(report, term), str) and named not in columns:
            raise InputError(f'report.{term}: no model\'s table has a column "{named}". {suggestion(named, columns)}')
    terms = reduce(pd.DataFrame.combine_first, (_terms_in(catalog, report) for catalog in catalogs))
    defaults = {term: ReportSettings.model_fields[term].default for term in ("lead_weeks", "pack", "minimum")}
    return terms.fillna(defaults).assign(review_weeks=report.review_weeks)


def terms_for(ids: pd.Series, terms: pd.DataFrame, first_week: date) -> pd.DataFrame:
    """A row for each of the ids, with times counted from the Monday of week 1."""
    rows = terms.loc[ids].reset_index(drop=True)
    rows["shortage_cost"] = rows["shortage_cost"].fillna((rows["price"] - rows["cost"]).clip(lower=0))
    rows["sells_until"] = (weeks_since(first_week, rows["ends"]) + 1 / 7).fillna(np.inf)
    return rows


def check_horizon(terms: pd.DataFrame, report: ReportSettings, model: str, weeks: int) -> None:
    """An order covers demand until the next one is on sale, and the forecast must reach that far."""
    reach = terms["lead_weeks"] + report.review_weeks + report.transfer_weeks * bool(report.warehouse)
    if reach.max() > weeks:
        whose = f" of id {reach.idxmax()!r}" * isinstance(report.lead_weeks, str)
        raise InputError(
            f'models.{model}: "weeks" is {weeks}, but with the lead time{whose} in [report], an order must cover '
            f'{reach.max():g} weeks. Set "weeks" to {np.ceil(reach.max()):.0f} or more, or correct "lead_weeks".'
        )


def weeks_since(start: date, days: pd.Series) -> pd.Series:
    return (days - np.datetime64(start, "s")).dt.days / 7


def _terms_in(catalog: pd.DataFrame, report: ReportSettings) -> pd.DataFrame:
    terms = {}
    for term in (*TEXTS, *AMOUNTS, "ends"):
        given = getattr(report, term)
        if given is None and term in GUESSED:
            given = GUESSED[term].find(catalog.columns, partial(_is_readable, term, catalog))
        cells = catalog.get(given) if isinstance(given, str) else pd.Series(given, catalog.index, float)
        try:
            terms[term] = _read(term, pd.Series(np.nan, catalog.index) if cells is None else cells)
        except InputError as error:
            raise InputError(f"report.{term}: {error}") from None
    return pd.DataFrame(terms, catalog.index)


def _read(term: str, cells: pd.Series) -> pd.Series | np.ndarray:
    if term in TEXTS:
        return as_text(cells).replace("", np.nan)
    if term == "ends":
        return values.days(cells).astype("datetime64[D]").astype("datetime64[s]")
    amounts = values.numbers(cells)
    if term in ("price", "cost"):
        return np.where(amounts > 0, amounts, np.nan)
    if len(negative := np.flatnonzero(amounts < 0)):
        product, amount = cells.index[negative[0]], amounts[negative[0]]
        raise InputError(f'column "{cells.name}" must hold 0 or more, but id {product!r} has {amount:g}. Correct it.')
    return np.where(amounts > 0, amounts, np.nan) if term == "pack" else amounts


def _is_readable(term: str, catalog: pd.DataFrame, column: str) -> bool:
    """A guess may be wrong: a column named like a price can hold bands."""
    try:
        _read(term, catalog[column])
    except InputError:
        return False
    return True
