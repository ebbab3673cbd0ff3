"""A successor takes over the weekly history of the product that it replaces."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd

from shelfcast.errors import InputError
from shelfcast.sales.daily_totals import rows_in
from shelfcast.sales.series import WeeklySeries


def generations(replaces: Mapping[str, str]) -> list[dict[str, str]]:
    """The pairs of successor and predecessor, in batches that start with the oldest products."""
    pairs = {new: old for new, old in replaces.items() if old and old != new}
    order = TopologicalSorter({new: [old] for new, old in pairs.items()})
    try:
        order.prepare()
    except CycleError as error:
        circle = " replaces ".join(f'"{code}"' for code in reversed(error.args[1]))
        raise InputError(f'The column of "replaces" runs in a circle: {circle}. Correct one of them.') from None
    batches = []
    while ready := order.get_ready():
        batches.append({new: pairs[new] for new in ready if new in pairs})
        order.done(*ready)
    return [batch for batch in batches if batch]


def inherited_keys(keys: pd.DataFrame, pairs: Mapping[str, str]) -> pd.DataFrame:
    """Each successor, in every location of its predecessor, which is in the column `old`."""
    named = pd.DataFrame(list(pairs.items()), columns=["id", "old"], dtype="str")
    return named.merge(keys.rename(columns={"id": "old"}), on="old")


def hand_over(series: WeeklySeries, batches: list[dict[str, str]]) -> WeeklySeries:
    """Adds each predecessor's weeks to its successor's, in place. Several successors share its units equally."""
    series = replace(
        series, drivers={name: np.require(each, requirements="W") for name, each in series.drivers.items()}
    )
    if series.planned_prices is not None:
        series = replace(series, planned_prices=np.require(series.planned_prices, requirements="W"))
    for pairs in batches:
        heirs = inherited_keys(series.keys, pairs)
        new, old = rows_in(series.keys, heirs), rows_in(series.keys, heirs.assign(id=heirs["old"]))
        inherited = series.units[old] / heirs["old"].map(Counter(pairs.values())).to_numpy(np.float32)[:, None]
        own = series.units[new]
        before_its_own = ~np.logical_or.accumulate(~np.isnan(own), axis=1)
        series.units[new] = np.where(np.isnan(own), inherited, own + np.nan_to_num(inherited))
        for weeks in (series.out_of_stock, series.prices, series.planned_prices, *series.drivers.values()):
            if weeks is not None:
                past = weeks[:, : series.past_weeks]
                past[new] = np.where(before_its_own, past[old], past[new])
    return series
