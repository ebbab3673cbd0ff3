"""Prices and drivers: how the coming weeks' differ from the usual, and how this series has answered to them."""

from dataclasses import dataclass

import numpy as np

from shelfcast_exporter.arrays import Array, beside
from shelfcast_exporter.encoders.series.history import DECAYS, LONG, QUARTER, History, averages, compacted

PRICES_REMEMBERED = 7
"""A cut that has lasted for less than half of these weeks is a passing promotion."""
DEEPEST_CUT, STEEPEST_RISE = -2.0, 1.0


@dataclass(frozen=True)
class Prices:
    change: Array
    """`[rows, weeks]`: the logarithm of the planned price over the standing one. No feature depends on the plan."""
    standing: Array
    """`[rows, 1]`: the logarithm of the standing price over the recent mean."""
    features: list[Array]
    ahead: list[Array]


def read_prices(past: Array, planned: Array, history: History, year_ago: Array) -> Prices:
    known = past.filled() > 0
    latest, count = compacted(_logarithm(past), known)
    logs = latest.pick(count.maximum(1))  # a week without a sale takes the next price seen, or else the last
    priced = known.sum()
    recent = latest.pick(priced.minimum(np.arange(1.0, PRICES_REMEMBERED + 1)))
    ordered = recent.descending(PRICES_REMEMBERED)
    standing = recent[:1].maximum(ordered[PRICES_REMEMBERED // 2 : PRICES_REMEMBERED // 2 + 1])
    usual = averages(logs, history.known)[QUARTER] + (1 - (history.known.sum() > 0)) * standing
    gaps = (logs - usual).clip(DEEPEST_CUT, STEEPEST_RISE)
    slope, spread = _response(gaps, history, 0.002)
    has_plan = (planned.filled() > 0) * (priced > 0)
    change = ((_logarithm(planned) - standing) * has_plan).clip(DEEPEST_CUT, STEEPEST_RISE)
    marks = (beside([standing, recent[:2], ordered[:1], ordered[-1:]]) - usual).clip(DEEPEST_CUT, STEEPEST_RISE)
    features = [
        marks,
        averages(gaps, history.known, DECAYS[:, [0, 1, 3]]),
        averages(history.moves - slope * gaps, history.known),
        slope,
        spread,
    ]
    return Prices(change, marks[:1], features, [gaps.pick(year_ago)])


def read_driver(past: Array, planned: Array, history: History, year_ago: Array) -> tuple[list[Array], list[Array]]:
    """The features of the series, and those of each coming week. Values are in standard deviations."""
    past, planned = past.filled().clip(-8, 8), planned.filled().clip(-8, 8)
    usual = averages(past, history.known)
    slope, _ = _response(past - usual[QUARTER], history, 0.1)
    before = beside([past[-1:], planned[:-1]])
    return [usual[1:], past[-1:], slope], [planned, before, slope * (planned - usual[QUARTER]), past.pick(year_ago)]


def _logarithm(prices: Array) -> Array:
    return prices.filled(1).clip(1e-9, 1e15).log()


def _response(cause: Array, history: History, shrinkage: float) -> tuple[Array, Array]:
    """The slope of the series' moves on a cause, and the cause's spread."""
    weights = DECAYS[:, LONG]
    centred = cause - averages(cause, history.known, weights)
    variance = averages(centred * centred, history.known, weights)
    return averages(centred * history.moves, history.known, weights) / (variance + shrinkage), variance.sqrt()
