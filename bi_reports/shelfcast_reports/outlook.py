"""The weekly forecast as `shelfcast_weekly` holds it, and what was forecast for weeks that have ended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from shelfcast.monitoring.metrics import HIGH
from shelfcast.results.reads import read_rows
from shelfcast.results.tables import WEEKLY, WEEKLY_HISTORY
from shelfcast.sales.daily_totals import rows_in
from shelfcast_reports.evidence import Evidence

SERIES = ["id", "location"]
FIGURES = ("expected", "low", "high", "override")


@dataclass(frozen=True)
class Outlook:
    """Each array is `[series, weeks]`."""

    keys: pd.DataFrame
    first_week: date
    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    override: np.ndarray
    """NaN where the planner has said nothing."""
    shared_spread: float
    """The share by which the total of all series was off in the model's tests, in eight weeks of ten."""

    @property
    def planned(self) -> np.ndarray:
        """What decisions go by."""
        return np.where(np.isnan(self.override), self.expected, self.override)

    def take(self, rows: np.ndarray) -> Outlook:
        figures = {name: getattr(self, name)[rows] for name in FIGURES}
        return replace(self, keys=self.keys[rows].reset_index(drop=True), **figures)


def read_outlook(models: Sequence[Evidence]) -> Outlook | None:
    """Where weekly models overlap, the first one speaks. Together they reach only as far ahead as each does."""
    if not (found := [outlook for each in models if (outlook := _read_one(each))]):
        return None
    found = [outlook for outlook in found if outlook.first_week == found[0].first_week]
    keys = pd.concat([outlook.keys for outlook in found], ignore_index=True)
    weeks = min(outlook.expected.shape[1] for outlook in found)
    figures: dict[str, Any] = {
        name: np.concatenate([getattr(outlook, name)[:, :weeks] for outlook in found]) for name in FIGURES
    }
    return replace(found[0], keys=keys, **figures).take(~keys.duplicated().to_numpy())


def _read_one(evidence: Evidence) -> Outlook | None:
    """Each series has every week, and rows come in order. Reading its name only once halves the time."""
    read = partial(read_rows, evidence.results, WEEKLY, evidence.card.model)
    firsts = read(WEEKLY.c.weeks_ahead == 1, only=(*SERIES, "week"))
    if firsts.empty:
        return None
    expected, low, high = read(only=("expected", "low", "high")).to_numpy().T.reshape(3, len(firsts), -1)
    override, said = np.full(expected.shape, np.nan), read(WEEKLY.c.override.is_not(None))
    override[rows_in(firsts, said), said["weeks_ahead"].to_numpy(int) - 1] = said["override"]
    first_week = firsts["week"].iloc[0].date()
    return Outlook(firsts[SERIES], first_week, expected, low, high, override, _shared_spread(evidence.holdout))


def past_forecast(models: Sequence[Evidence], week: date) -> tuple[pd.Series, bool]:
    """The expected units of a week that has ended, by series, and whether they come from the model's test.

    They do until a night has forecast that week.
    """
    table = WEEKLY_HISTORY
    for each in models:
        made = table.c.week == week, table.c.weeks_ahead == 1
        if len(kept := read_rows(each.results, table, each.card.model, *made, only=(*SERIES, "expected"))):
            return kept.set_index(SERIES)["expected"], False
    for each in models:
        tested = each.holdout.reset_index()
        tested = tested[tested["origin"] + pd.to_timedelta(7 * (tested["weeks_ahead"] - 1), "D") == pd.Timestamp(week)]
        if len(tested):
            return tested.sort_values("weeks_ahead").drop_duplicates(SERIES).set_index(SERIES)["expected"], True
    return pd.Series(dtype=float), False


def _shared_spread(holdout: pd.DataFrame) -> float:
    totals = holdout[~holdout["sold_out"]].groupby(["origin", "weeks_ahead"])[["actual", "expected"]].sum()
    totals = totals[totals["expected"] > 0]
    misses = totals["actual"] / totals["expected"] - 1
    return float(special.ndtri(HIGH) * np.sqrt((misses**2).mean())) if len(misses) else 0
