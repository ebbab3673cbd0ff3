"""A series' own past: its level, lags and spread, and the same weeks of earlier years."""

from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op

from shelfcast.sales.forecast import RECENT_WEEKS
from shelfcast_exporter.arrays import Array, beside

WINDOW = 112
"""The weeks that a model reads: two years, and the weeks that led up to them."""
YEAR, MONTH = 52, 30.437 / 7
AGES = np.arange(WINDOW, 0, -1.0)[:, None]
"""For each week of the window, how many weeks before week 1 it lies."""
DECAYS = 0.5 ** ((AGES - 1) / np.array([2, 5, 13, 52]))
"""Weights that halve every so many weeks. `QUARTER` and `LONG` are columns of it."""
QUARTER, LONG = slice(2, 3), slice(3, 4)
LAGS = 8
MOST_UNITS = 1e12


def window(past: Array) -> Array:
    """The last weeks, so that padding in front changes nothing."""
    return past.pad(WINDOW, 0, np.nan)[-WINDOW:]


def averages(values: Array, known: Array, weights: np.ndarray = DECAYS, shrinkage: float = 1e-9) -> Array:
    """A mean of the known weeks for each column of weights, and 0 where there are none."""
    return (values * known) @ weights / (known @ weights + shrinkage)


def compacted(values: Array, known: Array) -> tuple[Array, Array]:
    """The known values, latest first and from column 1, and for each week how many are known from it on."""
    count = known.cumsum(reverse=True)
    places = (count * known).astype(np.int64)  # unknown weeks all write 0 to column 0
    empty = (values * 0).pad(1, 0, 0)
    return Array(op.scatter_elements(empty.var, places.var, (values * known).var, axis=1)), count


@dataclass(frozen=True)
class History:
    known: Array
    """`[rows, WINDOW]`: 1 for the weeks that tell of demand."""
    moves: Array
    """`[rows, WINDOW]`: the logarithm of the units over their usual level, 0 where unknown."""
    scale: Array
    """`[rows, 1]`: the smoothed level. Learners forecast multiples of it."""
    recent_mean: Array
    recent_variance: Array
    recent_weeks: Array
    features: list[Array]


def read_history(units: Array, out_of_stock: Array, prior: Array, floor: float) -> History:
    """`prior` is the level that the product's columns suggest. It gives way as weeks become known."""
    seen, sold = units.is_known(), units.filled().clip(0, MOST_UNITS)
    short = (out_of_stock.filled() > 0) * seen

    def levels(known: Array) -> Array:
        trust = (known.sum() * (-1 / 3)).exp() * 0.5
        return ((sold * known) @ DECAYS + trust * prior) / (known @ DECAYS + trust)

    # A week out of stock is a lower bound, which says something only where it is above the usual week.
    known = seen - short * (1 - (sold > levels(seen - short)[QUARTER]))
    level = levels(known)
    scale = level @ np.array([[0], [0.4], [0.5], [0.1]]) + floor

    def squeezed(amounts: Array) -> Array:
        return (amounts / scale + 0.15).log()

    logs = squeezed(sold)
    usual = averages(logs, known)
    moves = (logs - usual[QUARTER]) * known
    latest, _ = compacted(sold, known)
    count = known.sum()
    is_recent = count > np.arange(RECENT_WEEKS)
    recent, weeks = latest[1 : RECENT_WEEKS + 1], count.clip(1, RECENT_WEEKS)
    mean = recent.sum() / weeks + (1 - (count > 0)) * prior
    gaps = (recent - mean) * is_recent
    lags = squeezed(gaps + mean)
    selling = (sold > 0) * known
    features = [
        squeezed(beside([level, mean, prior])),
        usual,
        lags[:LAGS],
        lags.descending(RECENT_WEEKS) @ np.eye(RECENT_WEEKS)[:, [0, 2, 6, 10, 12]],
        averages(selling, known),
        averages(moves * moves, known, DECAYS[:, 1:]).sqrt(),
        averages(short, seen, DECAYS[:, ::2]),
        known @ (DECAYS / DECAYS.sum(axis=0))[:, ::2],
        beside([short[-1:], known[-1:]]),
        (
            beside([count, (seen.cumsum() > 0).sum(), (known * (1 - (selling.cumsum(reverse=True) > 0))).sum()]) + 1
        ).log(),
        averages(moves, known, _spans(np.array([-YEAR - 3, -YEAR - 7, -2 * YEAR - 3]), np.array([3, 6, 3])), 0.5),
        (scale / floor).log(),
    ]
    return History(known, moves, scale, mean, (gaps * gaps).sum() / (weeks - 1).maximum(1), weeks, features)


def earlier_years(history: History, year_ago: Array, weeks: int) -> list[Array]:
    """How each coming week stood in earlier years and months. `year_ago` holds their columns in the window."""
    moves, known, ahead = history.moves, history.known, np.arange(weeks)
    features = []
    for years in (1, 2):
        before = _spans(np.array([-years * YEAR - 4]), 3)
        start, had_begun = averages(moves, known, before), known @ before > 0
        for reach in (1, 3):
            around = _spans(ahead - years * YEAR, reach)
            features.append((averages(moves, known, around) - start) * had_begun * (known @ around > 0))
    monthly = np.cos(2 * np.pi * (AGES + ahead) / MONTH) * DECAYS[:, LONG]
    return [
        *features,
        moves.pick(year_ago),
        known.pick(year_ago),
        averages(moves, known, _spans(ahead - YEAR, 2), 0.5),
        moves @ monthly / (known @ DECAYS[:, LONG] + 5) * 2,
    ]


def _spans(middles: np.ndarray, reach: np.ndarray | int) -> np.ndarray:
    """`[WINDOW, spans]`: 1 within reach of each middle, counted from week 1 as 0."""
    return 1.0 * (np.abs(-AGES - middles) <= reach)
