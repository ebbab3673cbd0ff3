"""The one head for prices and demand: a location and a spread become a distribution, and that gives every answer.

On the log scale, the target is `location + spread * z`, where z follows the errors that held-out rows really had.
A re-forecast has its own coefficients and errors for each number of known weeks.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import special
from spox import Var

from shelfcast.monitoring.metrics import HIGH, LOW
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.encoders import category
from shelfcast_exporter.graph import column, evaluate_whole, flat, like, look_up, running_total

Signals = Mapping[str, Var]
""""location", "difficulty" and "novelty" from the learners; "buy", "peers" and "week N" from the row."""

NOVELTY = 1
"""Its column in `Evidence.for_spread`."""
_MOST_UNITS = 1e15


@dataclass(frozen=True)
class Evidence:
    for_location: Var
    """`float32[rows, terms]`: 1, the learners' forecast, then what the known weeks say."""
    for_spread: Var
    age: Var | None
    """`int64[rows]`: how many weeks are known."""
    sold: Var | None
    """`float32[rows, 1]`: the units of those weeks."""


def evidence(signals: Signals, middle: float) -> Evidence:
    forecast = op.sub(signals["location"], like(signals["location"], middle))
    one = op.expand(like(forecast, 1), op.shape(forecast))
    for_location = [one, forecast]
    for_spread = [one, signals["novelty"], forecast, op.mul(forecast, forecast)]
    for_spread += [signals["difficulty"]] if "difficulty" in signals else []
    age = sold = None
    if weeks := [column(signals[name]) for name in signals if name.startswith("week ")]:
        units = op.cast(op.clip(op.concat(weeks, axis=1), op.const(0.0), op.const(_MOST_UNITS)), to=np.float32)
        gaps = running_total(op.cast(op.isnan(op.concat(weeks, axis=1)), to=np.int64), axis=1)
        is_known = op.equal(gaps, op.const(0))  # a week counts only if all before it are known
        units = op.where(is_known, units, like(units, 0))
        ages = op.reduce_sum(op.cast(is_known, to=np.int64), op.const([1]))
        age, sold = flat(ages), op.reduce_sum(units, op.const([1]))
        last = op.gather_elements(units, op.sub(ages, op.const(1)), axis=1)
        logs = op.concat([_log1p(sold), _log1p(last)], axis=1)
        # Small counts are mostly chance, and the roots let them count for less.
        of_weeks = [logs, op.exp(op.mul(logs, like(logs, -0.5)))]
        for_location += of_weeks
        for_spread += of_weeks
    return Evidence(op.concat(for_location, axis=1), op.concat(for_spread, axis=1), age, sold)


def levels(service_level: float) -> np.ndarray:
    """The quantiles at which errors are kept."""
    return np.unique([*special.ndtr(np.linspace(-3.1, 3.1, 26)), LOW, HIGH, service_level])


def level_weights(grid: np.ndarray) -> np.ndarray:
    """The share of the distribution that each of its quantiles stands for in a mean."""
    return np.diff([0, *(grid[1:] + grid[:-1]) / 2, 1])


@dataclass(frozen=True)
class Quartiles:
    """The units below which a product is a flop, and above which it is a hit."""

    overall: tuple[float, float]
    by_peers: Mapping[int, tuple[float, float]]
    """By the hash of the category that a product is compared within."""

    def limits(self, signals: Signals) -> Var:
        """`float32[rows or 1, 2]`, halfway between whole units. Where a quarter sold nothing, that is the flop."""
        bottom, top = np.array([self.overall, *self.by_peers.values()]).T
        limits = op.const(
            np.column_stack([np.maximum(np.ceil(bottom) - 0.5, 0.5), np.floor(top) + 0.5]).astype(np.float32)
        )
        if not self.by_peers:
            return limits
        known = np.array(list(self.by_peers))
        return op.gather(limits, look_up(category.hash_values(signals["peers"]), known, np.arange(1, len(known) + 1)))

    def row_limits(self, signals: Prepared) -> np.ndarray:
        def for_each_row(inputs: Signals) -> dict[str, Var]:
            return {"limits": op.expand(self.limits(inputs), op.shape(inputs["location"]))}

        return evaluate_whole(for_each_row, signals)["limits"]


@dataclass(frozen=True)
class Distribution:
    middle: float
    location: np.ndarray
    """`[ages, terms]`, as is `spread`, which gives its logarithm."""
    spread: np.ndarray
    spread_range: tuple[float, float]
    errors: np.ndarray
    """`[ages, levels]`, rising."""
    least: float
    ceiling: float
    """On the log scale, well above anything seen. It keeps a wide spread's far tail from running away with the mean."""
    highest: float
    """The greatest of the learners' forecasts that is believed. No more than the ceiling."""
    service_level: float
    quartiles: Quartiles | None
    """For demand only."""

    def answers(self, signals: Signals) -> dict[str, Var]:
        # A page of one word repeated would otherwise add up to any amount at all.
        sane = (like(signals["location"], limit) for limit in (np.log1p(self.least) - 3, self.highest))
        found = evidence({**signals, "location": op.clip(signals["location"], *sane)}, self.middle)
        grid = levels(self.service_level)

        def by_age(table: np.ndarray) -> Var:
            rows = op.const(table.astype(np.float32))
            return rows if found.age is None else op.gather(rows, found.age)

        def weighted(terms: Var, weights: np.ndarray) -> Var:
            sums = op.matmul(terms, like(terms, weights.T))
            return sums if found.age is None else op.gather_elements(sums, column(found.age), axis=1)

        location = weighted(found.for_location, self.location)
        spread = op.exp(
            op.clip(weighted(found.for_spread, self.spread), *(like(location, x) for x in self.spread_range))
        )
        least = like(location, self.least) if found.sold is None else found.sold
        ceiling = op.max([op.add(location, like(location, np.log(3))), like(location, self.ceiling)])

        def amounts(errors: np.ndarray) -> Var:
            logs = op.min([op.add(op.mul(spread, by_age(errors)), location), ceiling])
            return op.max([op.sub(op.exp(logs), like(logs, 1)), least])

        def mean(by_level: Var) -> Var:
            return op.matmul(by_level, like(by_level, level_weights(grid)[:, None]))

        def chance_below(units: Var) -> Var:
            error = op.div(op.sub(_log1p(units), location), spread)
            passed = op.div(op.sub(error, by_age(self.errors[:, :-1])), by_age(np.diff(self.errors)))
            rise = op.matmul(op.clip(passed, like(error, 0), like(error, 1)), like(error, np.diff(grid)[:, None]))
            return op.mul(op.add(rise, like(error, grid[0])), op.cast(op.greater(units, least), to=np.float32))

        low, high, service = (self.errors[:, grid == level] for level in (LOW, HIGH, self.service_level))
        named = amounts(np.hstack([np.zeros_like(low), np.minimum(low, 0), np.maximum(high, 0), service]))
        prediction, low_amount, high_amount, enough = op.split(named, axis=1, num_outputs=4)
        demand = amounts(self.errors)
        answers = {"prediction": prediction, "expected": mean(demand), "low": low_amount, "high": high_amount}
        if self.quartiles:
            flop, hit = op.split(self.quartiles.limits(signals), axis=1, num_outputs=2)
            given = column(signals["buy"])
            has_buy = op.greater(given, op.const(0.0))
            buy = op.cast(op.where(has_buy, op.min([given, op.const(_MOST_UNITS)]), op.const(1.0)), to=np.float32)
            one, nothing = like(buy, 1), like(buy, np.nan)
            sells_out = op.sub(one, chance_below(op.max([op.sub(buy, like(buy, 0.5)), op.mul(buy, like(buy, 0.5))])))
            answers |= {
                "p_flop": chance_below(flop),
                "p_hit": op.sub(one, chance_below(hit)),
                "recommended_buy": op.round(enough),
                "sell_through": op.where(has_buy, op.min([op.div(mean(op.min([demand, buy])), buy), one]), nothing),
                "p_sell_out": op.where(has_buy, sells_out, nothing),
            }
        return {name: op.cast(flat(answer), to=np.float64) for name, answer in answers.items()}


def _log1p(units: Var) -> Var:
    return op.log(op.add(units, like(units, 1)))
