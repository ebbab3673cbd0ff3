"""Fits the head for prices and demand, so that ranges, chances and totals mean what they say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from scipy import optimize

from shelfcast.monitoring.metrics import HIGH
from shelfcast_exporter.encoders import category
from shelfcast_exporter.graph import evaluate_texts, evaluate_whole
from shelfcast_exporter.heads import distribution
from shelfcast_exporter.heads.distribution import NOVELTY, Distribution, Quartiles
from shelfcast_trainer.learners.outliers import winsorise
from shelfcast_trainer.learners.sell_outs import possible_demand
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.holdout import Sample

LEAST_SPREAD = 0.005
NOVELTY_WIDENING = (0.1, 0.5)
"""The least and the presumed rise in the spread's logarithm for a wholly unfamiliar row."""
TAIL_STRETCHES = (0.4, 0.8, 1.2)
FEWEST_PEERS = 20


@dataclass(frozen=True)
class Terms:
    """What the head reads of some rows, and their targets."""

    for_location: np.ndarray
    for_spread: np.ndarray
    target: Target

    @classmethod
    def read(cls, samples: Sequence[Sample], middle: float) -> list[Terms]:
        """In one run, since building the graph costs more than running it."""

        def graph(signals: distribution.Signals) -> dict:
            found = distribution.evidence(signals, middle)
            return {"location": found.for_location, "spread": found.for_spread}

        names = [name for name, array in samples[0].signals.items() if isinstance(array, np.ndarray)]
        found = evaluate_whole(graph, {name: np.concatenate([own.signals[name] for own in samples]) for name in names})
        targets = [own.target for own in samples]
        ends = np.cumsum([len(target.values) for target in targets])[:-1]
        locations, spreads = (np.split(found[name].astype(np.float64), ends) for name in ("location", "spread"))
        return [cls(*own) for own in zip(locations, spreads, targets, strict=True)]


def fit_distribution(
    by_age: Sequence[Terms], middle: float, least: float, ceiling: float, service_level: float, is_flat: bool
) -> Distribution:
    """`by_age` has rows with 0, 1, ... weeks known. A flat first forecast is the same for every product."""
    grid = distribution.levels(service_level)
    locations, spreads, errors, seen, totals = [], [], [], [], []
    for age, terms in enumerate(by_age):
        flat = is_flat and not age
        # The blend's weights have already set a first forecast's slope, unless sell-outs hid its upper end.
        free_terms = 0 if flat else None if age or terms.target.is_censored else 1
        location, demand = _fit_location(terms.for_location, terms.target, middle, free_terms)
        centre = terms.for_location @ location[:, None]
        gaps = tame_gaps(demand, centre)
        locations.append(location)
        totals.append(np.expm1(centre + gaps).mean(axis=1).sum())
        spreads.append(_fit_spread(terms.for_spread, np.sqrt(np.mean(gaps**2, axis=1)), flat))
        seen.append(terms.for_spread @ spreads[-1])
        errors.append(_quantiles(gaps / np.exp(seen[-1])[:, None], grid))
    narrowest, widest = np.quantile(np.concatenate(seen), [0, 0.999])
    head = Distribution(
        middle=middle,
        location=np.array(locations),
        spread=np.array(spreads),
        spread_range=(float(narrowest), float(widest + NOVELTY_WIDENING[1])),
        errors=np.array(errors),
        least=least,
        ceiling=ceiling,
        highest=ceiling,
        service_level=service_level,
        quartiles=None,
    )
    return _adding_up(head, by_age, totals)


def tame_gaps(demand: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    gaps = demand - forecast
    by_row = gaps.mean(axis=1)
    return gaps + (winsorise(by_row) - by_row)[:, None]


def expected(head: Distribution, terms: Terms, age: int = 0) -> np.ndarray:
    """As the head's graph gives it, without the cost of building that."""
    location = terms.for_location @ head.location[age, :, None]
    spread = np.exp(np.clip(terms.for_spread @ head.spread[age, :, None], *head.spread_range))
    logs = np.minimum(location + spread * head.errors[age], np.maximum(location + np.log(3), head.ceiling))
    return np.maximum(np.expm1(logs), head.least) @ distribution.level_weights(distribution.levels(head.service_level))


def _adding_up(head: Distribution, by_age: Sequence[Terms], totals: Sequence[float]) -> Distribution:
    """Stretches the errors above `high` until `expected` adds up to the actual total.

    A slow seller can surprise tenfold and a best seller cannot, so one tail for all would overstate the total.
    """
    stretches = [stretch_to_total(head, terms, totals[age], TAIL_STRETCHES, age) for age, terms in enumerate(by_age)]
    return stretched(head, np.array(stretches))


def stretch_to_total(head: Distribution, terms: Terms, total: float, stretches: Sequence[float], age: int = 0) -> float:
    """Within those, which rise."""
    reached = [expected(stretched(head, np.array([by])), terms, age).sum() for by in stretches]
    return float(np.interp(total, reached, stretches))


def stretched(head: Distribution, by_age: np.ndarray) -> Distribution:
    """Only the errors above `high` move, so neither `prediction` nor the range does."""
    high = head.errors[:, distribution.levels(head.service_level) == HIGH]
    return replace(
        head, errors=np.where(head.errors > high, high + by_age[:, None] * (head.errors - high), head.errors)
    )


def _fit_location(
    terms: np.ndarray, held: Target, middle: float, free_terms: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each row's possible demands given the forecast that they make."""
    weights = np.r_[middle, 1, np.zeros(terms.shape[1] - 2)]
    start, free = terms @ weights, terms[:, :free_terms]
    # A penalty on the intercept would hold back every slope, since the terms do not centre on 0.
    change, penalties = np.zeros(free.shape[1]), np.arange(free.shape[1]) > 0
    system = free.T @ free + np.diag(penalties)
    for _ in range(8 if held.is_censored else 1):
        demand = possible_demand(held, (start + free @ change)[:, None])
        change = np.linalg.solve(system, free.T @ (demand.mean(axis=1) - start))
    weights[:free_terms] += change
    return weights, demand


def _fit_spread(terms: np.ndarray, sizes: np.ndarray, is_flat: bool) -> np.ndarray:
    """The most likely weights for the logarithm of a normal's spread, held near "the same for all" on few rows."""
    usual = max(float(np.sqrt(np.mean(sizes**2))), LEAST_SPREAD)
    # Neither an exact hit nor a typing error should set the spread of its neighbours.
    sizes = np.clip(sizes, LEAST_SPREAD, 4 * usual)
    means = np.r_[0, terms[:, 1:].mean(axis=0)]
    centred, presumed = terms - means, np.r_[np.log(usual), np.zeros(len(means) - 1)]
    if is_flat:
        return presumed
    penalty = 40 * centred.var(axis=0) + 1
    bounds: list[tuple[float | None, None]] = [(None, None)] * len(means)
    bounds[NOVELTY], presumed[NOVELTY], penalty[NOVELTY] = (NOVELTY_WIDENING[0], None), NOVELTY_WIDENING[1], 10

    def negative_log_likelihood(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = np.clip(centred @ weights, -12, 12)
        squares, pull = (sizes / np.exp(logs)) ** 2, penalty * (weights - presumed)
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
