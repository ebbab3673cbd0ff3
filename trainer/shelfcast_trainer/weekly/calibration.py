"""Weighs the weekly learners and calibrates them by horizon, on origins that they had not seen.

Those origins span one stretch of the year, which may be an odd one. So each choice stays near its default.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from shelfcast.sales.forecast import TOTAL_LEVELS
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.graph import evaluate_whole
from shelfcast_exporter.heads import weekly as head
from shelfcast_exporter.heads.weekly import LEVELS, RULE, WeeklyHead

FIRMNESS = 0.04
"""The share of the loss that a blend must save to move all the weight from where it starts."""
TRUST = 0.5
"""The share of a correction that is made."""
TOTAL_POWERS = np.array([1, 0.9, 1.1, 0.8, 1.25, 1.5])
FEWEST_WEEKS = 50

type Signals = Mapping[str, np.ndarray]


def forecasts_of(signals: Signals, weeks: int) -> dict[str, np.ndarray]:
    """`heads.weekly.members`, and the running total's shape under `TOTALS`."""

    def graph(given: Mapping) -> dict:
        arrays = {name: Array(var) for name, var in given.items()}
        found = head.members(arrays, weeks) | {head.TOTALS: head.total_shape(arrays, weeks)}
        return {name: array.var for name, array in found.items()}

    return evaluate_whole(graph, signals)


def fit_head(forecasts: Signals, actual: np.ndarray, sold_out: np.ndarray, whole_units: bool) -> WeeklyHead:
    """`actual` is `[origins, weeks]`, and NaN where it may not be used."""
    members = {name: forecast for name, forecast in forecasts.items() if name != head.TOTALS}
    is_exact = ~np.isnan(actual) & ~sold_out
    weights = _weights({name: own[is_exact][:, 1:] for name, own in members.items()}, actual[is_exact])
    blended = sum(members[name] * weight for name, weight in weights.items())
    assert isinstance(blended, np.ndarray)
    # A week that sold out counts as the most that is known of it, or leaving it out would lower every forecast.
    demand = np.where(sold_out, np.maximum(actual, blended[..., 0]), actual)
    demand[sold_out & (actual <= 0)] = np.nan
    factors = np.ones((actual.shape[1], 1 + len(LEVELS)))
    powers = np.ones((actual.shape[1], 1))
    for week in range(actual.shape[1] * (list(weights) != [RULE])):
        # Neighbouring horizons err alike, and the farthest may have had no outcome yet.
        nearby = ~np.isnan(demand) & (np.abs(np.arange(actual.shape[1]) - week) <= 1 + week // 2)
        if nearby.sum() < FEWEST_WEEKS:
            factors[week], powers[week] = factors[week - 1], powers[week - 1]
            continue
        factors[week, 0] = _mean_factor(blended[..., 0], demand, nearby)
        for place, level in enumerate(LEVELS, 1):
            factors[week, place] = _quantile_factor(blended[nearby][:, place], demand[nearby], level)
        powers[week] = _total_power(blended[:, : week + 1, 0], forecasts[head.TOTALS][:, week], demand[:, : week + 1])
    return WeeklyHead(weights, factors, powers, whole_units)


def quantile_loss(quantiles: np.ndarray, actual: np.ndarray) -> float:
    """The weighted quantile loss of `[weeks, LEVELS]`: twice the mean pinball loss, over the mean units."""
    gaps, levels = actual[:, None] - quantiles, np.array(LEVELS)
    return float(2 * np.maximum(levels * gaps, (levels - 1) * gaps).mean(axis=1).sum() / max(actual.sum(), 1e-9))


def _weights(quantiles: Signals, actual: np.ndarray) -> dict[str, float]:
    """The learners start level, and the simple rule at 0. It takes over as far as they fail to beat it."""
    names = [name for name in quantiles if name != RULE]
    if not names:
        return {RULE: 1.0}
    start = {name: 1 / len(names) for name in names}

    def cost(weights: Mapping[str, float]) -> float:
        blended = sum(quantiles[name] * weight for name, weight in weights.items())
        moved = sum((weights.get(name, 0) - start.get(name, 0)) ** 2 for name in quantiles)
        return (quantile_loss(np.asarray(blended), actual) + 1e-9) * (1 + FIRMNESS * moved)

    shares = [own for own in product(np.linspace(0.1, 1, 10), repeat=len(names)) if np.isclose(sum(own), 1)]
    best = min((dict(zip(names, map(float, own), strict=True)) for own in shares), key=cost)
    if cost(best) < (1 - FIRMNESS) * quantile_loss(quantiles[RULE], actual):
        return best
    blends = ({**{name: (1 - rule) * best[name] for name in names}, RULE: rule} for rule in (0, 0.25, 0.5, 0.75, 1))
    return {name: weight for name, weight in min(blends, key=cost).items() if weight}


def _mean_factor(mean: np.ndarray, demand: np.ndarray, used: np.ndarray) -> float:
    return float(np.clip((demand[used].sum() + 1) / (mean[used].sum() + 1), 0.5, 2) ** TRUST)


def _quantile_factor(quantile: np.ndarray, demand: np.ndarray, level: float) -> float:
    """The factor with the least pinball loss is a weighted quantile of the ratios. A range is readier to widen."""
    quantile = quantile + 1e-6
    best = float(np.clip(np.quantile(demand / quantile, level, weights=quantile, method="inverted_cdf"), 0.5, 2))
    widens = (best - 1) * (level - 0.5) > 0
    return best if widens else best**TRUST


def _total_power(mean: np.ndarray, shape: np.ndarray, demand: np.ndarray) -> float:
    whole = ~np.isnan(demand).any(axis=1)
    expected, total, levels = (
        mean[whole].sum(axis=1)[:, None],
        demand[whole].sum(axis=1)[:, None],
        np.array(TOTAL_LEVELS),
    )

    def loss(power: float) -> float:
        gaps = total - expected * shape[whole] ** power
        return np.maximum(levels * gaps, (levels - 1) * gaps).sum()

    return float(min(TOTAL_POWERS, key=loss) ** TRUST)
