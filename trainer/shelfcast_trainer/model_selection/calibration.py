"""Fits the head for prices and demand to held-out forecasts, so that ranges and chances mean what they say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import optimize

from shelfcast.monitoring.metrics import HIGH
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.compose import head_answers
from shelfcast_exporter.encoders import category
from shelfcast_exporter.graph import evaluate_texts, evaluate_whole
from shelfcast_exporter.heads import distribution
from shelfcast_exporter.heads.distribution import NOVELTY, Distribution, Quartiles
from shelfcast_trainer.learners.sell_outs import possible_demand
from shelfcast_trainer.learners.target import Target

LEAST_SPREAD = 0.005
NOVELTY_WIDENING = (0.1, 0.5)
"""The least and the presumed rise in the spread's logarithm for a wholly unfamiliar row."""
TAIL_STRETCHES = (0.4, 0.8, 1.2)
FEWEST_PEERS = 20


def fit_distribution(by_age: Sequence[tuple[Prepared, Target]], least: float, service_level: float) -> Distribution:
    """`by_age` holds signals and their targets with 0, 1, ... weeks known."""
    middle, grid = float(by_age[0][0]["location"].mean()), distribution.levels(service_level)
    locations, spreads, errors, seen, totals = [], [], [], [], []

    def terms(signals: distribution.Signals) -> dict:
        found = distribution.evidence(signals, middle)
        return {"location": found.for_location, "spread": found.for_spread}

    for age, (signals, held) in enumerate(by_age):
        found = {name: array.astype(np.float64) for name, array in evaluate_whole(terms, signals).items()}
        # The blend's weights have already set a first forecast's slope, unless sell-outs hid its upper end.
        location, demand = _fit_location(
            found["location"], held, middle, free_terms=None if age or held.is_censored else 1
        )
        gaps = demand - found["location"] @ location[:, None]
        locations.append(location)
        totals.append(np.expm1(demand).mean(axis=1).sum())
        spreads.append(_fit_spread(found["spread"], np.sqrt(np.mean(gaps**2, axis=1))))
        seen.append(found["spread"] @ spreads[-1])
        errors.append(_quantiles(gaps / np.exp(seen[-1])[:, None], grid))
    ceiling = float(by_age[0][1].values.max() + np.log(3))
    narrowest, widest = np.quantile(np.concatenate(seen), [0, 0.999])
    spread_range = (float(narrowest), float(widest + NOVELTY_WIDENING[1]))
    head = Distribution(
        middle,
        np.array(locations),
        np.array(spreads),
        spread_range,
        np.array(errors),
        least,
        ceiling,
        service_level,
        None,
    )
    return _adding_up(head, [signals for signals, _ in by_age], totals)


def _adding_up(head: Distribution, by_age: Sequence[Prepared], totals: Sequence[float]) -> Distribution:
    """Stretches the errors above `high` until `expected` adds up to the actual total.

    A slow seller can surprise tenfold and a best seller cannot, so one tail for all would overstate the total.
    """
    high = head.errors[:, distribution.levels(head.service_level) == HIGH]

    def stretched(by: np.ndarray | float) -> Distribution:
        return replace(head, errors=np.where(head.errors > high, high + by * (head.errors - high), head.errors))

    def stretch_for(signals: Prepared, total: float) -> float:
        reached = [head_answers(stretched(by), signals)["expected"].sum() for by in TAIL_STRETCHES]
        return float(np.interp(total, reached, TAIL_STRETCHES))

    return stretched(np.array([[stretch_for(*age)] for age in zip(by_age, totals, strict=True)]))


def _fit_location(
    terms: np.ndarray, held: Target, middle: float, free_terms: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each row's possible demands given the forecast that they make."""
    weights = np.r_[middle, 1, np.zeros(terms.shape[1] - 2)]
    start, free = terms @ weights, terms[:, :free_terms]
    change, system = np.zeros(free.shape[1]), free.T @ free + np.eye(free.shape[1])
    for _ in range(8 if held.is_censored else 1):
        demand = possible_demand(held, (start + free @ change)[:, None])
        change = np.linalg.solve(system, free.T @ (demand.mean(axis=1) - start))
    weights[:free_terms] += change
    return weights, demand


def _fit_spread(terms: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The most likely weights for the logarithm of a normal's spread, held near "the same for all" on few rows."""
    usual = max(float(np.sqrt(np.mean(sizes**2))), LEAST_SPREAD)
    # Neither an exact hit nor a typing error should set the spread of its neighbours.
    sizes = np.clip(sizes, LEAST_SPREAD, 4 * usual)
    means = np.r_[0, terms[:, 1:].mean(axis=0)]
    centred, presumed = terms - means, np.r_[np.log(usual), np.zeros(len(means) - 1)]
    firmness = 40 * centred.var(axis=0) + 1
    bounds: list[tuple[float | None, None]] = [(None, None)] * len(means)
    bounds[NOVELTY], presumed[NOVELTY], firmness[NOVELTY] = (NOVELTY_WIDENING[0], None), NOVELTY_WIDENING[1], 10

    def negative_log_likelihood(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = np.clip(centred @ weights, -12, 12)
        squares, pull = (sizes / np.exp(logs)) ** 2, firmness * (weights - presumed)
        total = np.sum(logs + squares / 2) + pull @ (weights - presumed) / 2
        return total / len(sizes), (centred.T @ (1 - squares) + pull) / len(sizes)

    weights = optimize.minimize(negative_log_likelihood, presumed, jac=True, bounds=bounds).x
    weights[0] -= means @ weights
    return weights


def _quantiles(errors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Strictly rising."""
    return np.clip(np.quantile(errors, levels, method="weibull"), -5, 5) + 1e-5 * np.arange(len(levels))


def fit_quartiles(target: Target, forecasts: np.ndarray, peers: pa.Array | None) -> Quartiles:
    """Of past demand, in which a sold-out product stands for all the demands that it may have had."""
    demand = np.round(np.expm1(possible_demand(target, forecasts)), 6)

    def quartiles(rows: np.ndarray) -> tuple[float, float]:
        bottom, top = np.quantile(rows, [0.25, 0.75])
        return float(bottom), float(top)

    if peers is None:
        return Quartiles(quartiles(demand), {})
    hashes = evaluate_texts(category.hash_values, peers)
    names, counts = np.unique(hashes, return_counts=True)
    return Quartiles(
        quartiles(demand), {name: quartiles(demand[hashes == name]) for name in names[counts >= FEWEST_PEERS]}
    )
