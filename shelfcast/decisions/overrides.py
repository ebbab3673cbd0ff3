"""`[overrides]`: the planner's word on a product's demand or orders, which wins over the model's."""

import logging
from datetime import date

import numpy as np
import pandas as pd
from sqlalchemy import select

from shelfcast.columns import values
from shelfcast.data.catalog import as_dates, as_text
from shelfcast.database import connect, explained, read_frame, require_columns, selectable
from shelfcast.decisions.demand import Demand
from shelfcast.decisions.orders import shares
from shelfcast.decisions.terms import weeks_since
from shelfcast.errors import InputError
from shelfcast.sales.series import WeeklySeries
from shelfcast.settings import Settings

PLACE = "overrides"
KINDS = ("weekly_units", "factor", "no_orders")
DATES = ("from_date", "to_date")

log = logging.getLogger(__name__)


def read_overrides(settings: Settings) -> pd.DataFrame:
    """The planner's rows, checked. There are none without the section."""
    if (source := settings.overrides) is None:
        return parse_overrides(pd.DataFrame({"id": []}))
    engine = connect(settings.database, settings.folder)
    table = selectable(engine, source, PLACE)
    require_columns(table, source, PLACE, ["id"])
    with explained(PLACE):
        rows = read_frame(engine, select(table))
    try:
        # Any other column is a note, unless it is one of these misspelt.
        require_columns(rows.columns, source, "its rows", [*DATES, next((k for k in KINDS if k in rows), KINDS[0])])
        return parse_overrides(rows)
    except InputError as error:
        raise InputError(f"{PLACE}: {str(error).removeprefix('its rows: ')}") from None


def parse_overrides(rows: pd.DataFrame) -> pd.DataFrame:
    """An empty location stands for all, and an empty date for no limit. Both dates count."""
    rows = rows.reindex(columns=["id", "location", *DATES, *KINDS]).set_axis(range(1, len(rows) + 1))
    table = pd.DataFrame(
        {name: as_text(rows[name]) for name in ("id", "location")}
        | {name: as_dates(values.days(rows[name])) for name in DATES}
        | {name: values.numbers(rows[name]) for name in KINDS}
    )
    table["no_orders"] = table["no_orders"] > 0
    on_demand = table[["weekly_units", "factor"]]
    faults = {
        "has no id": table["id"] == "",
        'gives both "weekly_units" and "factor"': on_demand.notna().all(axis=1),
        "gives a negative figure": (on_demand < 0).any(axis=1),
        'has its "to_date" before its "from_date"': table["to_date"] < table["from_date"],
        "sets the demand of days that another row of that id and location sets": _overlapping(
            table[on_demand.notna().any(axis=1)]
        ).reindex(table.index, fill_value=False),
    }
    for fault, found in faults.items():
        if found.any():
            raise InputError(f"row {found.idxmax()} (id {table['id'][found.idxmax()]!r}) {fault}. Correct it.")
    return table


def planned_units(overrides: pd.DataFrame, series: WeeklySeries, expected: np.ndarray) -> np.ndarray:
    """`[series, weeks]`: the planner's demand for each week, and NaN where the model's stands."""
    changes = [_changes(overrides, kind, series, expected) for kind in ("factor", "weekly_units")]
    return np.where(np.isnan(changes).all(axis=0), np.nan, expected + np.nansum(changes, axis=0))


def with_overrides(demand: Demand, overrides: pd.DataFrame, series: WeeklySeries) -> Demand:
    expected = demand.expected
    for kind in ("factor", "weekly_units"):
        if overrides[kind].notna().any():
            change = np.nan_to_num(_changes(overrides, kind, series, expected))
            demand = demand.revised((demand.expected + change).clip(min=0), proportional=kind == "factor")
    return demand


def orders_stopped(overrides: pd.DataFrame, keys: pd.DataFrame, now: date) -> np.ndarray:
    """Which of the keys the planner wants no order placed for today."""
    rows = _matched(overrides[overrides["no_orders"]], keys, now)
    return np.isin(np.arange(len(keys)), rows.loc[(rows["start"] <= 0) & (rows["end"] > 0), "series"])


def overrides_on(overrides: pd.DataFrame, ids: pd.Series, days: pd.Series) -> pd.DataFrame:
    """Each product's `weekly_units` and `factor` for all locations, on its own day."""
    for_all = overrides[overrides["location"] == ""]
    rows = pd.DataFrame({"id": ids, "day": days}).reset_index().merge(for_all, on="id")
    in_force = rows[~(rows["day"] < rows["from_date"]) & ~(rows["day"] > rows["to_date"])]
    return in_force.groupby("index")[["weekly_units", "factor"]].first().reindex(ids.index)


def warn_of_unmatched(overrides: pd.DataFrame, keys: pd.DataFrame, now: date) -> None:
    """Old rows may well name products that have gone."""
    current = overrides[~(weeks_since(now, overrides["to_date"]) < 0)]
    if len(unmatched := current.index.difference(_matched(current, keys, now)["row"])):
        first = current.loc[unmatched[0]]
        message = "%s: no product and location is like row %d (id %r, location %r). Rows with no effect: %d."
        log.warning(message, PLACE, unmatched[0], first["id"], first["location"], len(unmatched))


def _changes(overrides: pd.DataFrame, kind: str, series: WeeklySeries, expected: np.ndarray) -> np.ndarray:
    """What rows of one kind add to each week, day by day. A row for one location wins over a row for all."""
    rows = _matched(
        overrides[overrides["weekly_units"].notna() | overrides["factor"].notna()], series.keys, series.first_week
    )
    at, everywhere = rows["series"].to_numpy(), (rows["location"] == "").to_numpy()
    noon = (np.arange(7 * expected.shape[1]) + 0.5) / 7
    covered = (rows[["start"]].to_numpy() < noon) & (noon < rows[["end"]].to_numpy())
    local = pd.DataFrame(covered & ~everywhere[:, None]).groupby(at).transform("any").to_numpy(bool)
    covered &= ~(local & everywhere[:, None]) & rows[[kind]].notna().to_numpy()
    part = covered.reshape(len(rows), expected.shape[1], 7).mean(axis=2)

    # Units for all locations are the product's total, which they share as the model would have it.
    base = expected[at] if kind == "factor" else shares(rows["row"].to_numpy(int), expected[at].sum(axis=1))[:, None]
    change = pd.DataFrame(np.where(part > 0, part * (rows[[kind]].to_numpy() * base - expected[at]), np.nan))
    return change.groupby(at).sum(min_count=1).reindex(range(len(expected))).to_numpy()


def _matched(overrides: pd.DataFrame, keys: pd.DataFrame, origin: date) -> pd.DataFrame:
    """A row for each override and series that it is for, with its `start` and `end` in weeks from the origin."""
    places = pd.DataFrame({"id": keys["id"].array, "place": keys["location"].array}).reset_index(names="series")
    rows = overrides.reset_index(names="row").merge(places, on="id")
    rows = rows[(rows["location"] == "") | (rows["location"] == rows["place"])]
    start, last = (weeks_since(origin, rows[name]) for name in DATES)
    return rows.assign(start=start.fillna(-np.inf), end=last.fillna(np.inf) + 1 / 7)


def _overlapping(rows: pd.DataFrame) -> pd.Series:
    rows = rows.sort_values("from_date", na_position="first")
    same = rows.groupby(["id", "location"])
    return (same.cumcount() > 0) & ~(rows["from_date"] > same["to_date"].shift())
