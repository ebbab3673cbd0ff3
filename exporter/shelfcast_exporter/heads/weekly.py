"""The head for weekly demand: it blends the learners' forecasts, and calibrates them for each week ahead.

Each step keeps order, so a price that lowers every learner's forecast lowers every answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import special
from spox import Var

from shelfcast.sales.forecast import TOTAL_LEVELS, TOTAL_OUTPUTS
from shelfcast_exporter.arrays import Array, beside

LEVELS = (0.1, 0.5, 0.9)


type Signals = Mapping[str, Array]
"""`SCALE`, `RECENT`, and under each learner's name its mean, `[rows, weeks, 1]` in multiples of the scale.

A network also gives `QUANTILES`, in the same multiples, and what does not depend on the planned price: `SHAPE`, its
quantiles over its mean, and `TOTALS`, the running total's quantiles over that total's mean.
"""
SCALE, RECENT, QUANTILES, SHAPE, TOTALS = "scale", "recent", "quantiles", "shape", "totals"
NETWORK, RULE = "mlp", "recent average"


def members(signals: Signals, weeks: int) -> dict[str, Array]:
    """Each forecaster's mean and then its quantiles, in units: `[rows, weeks, 1 + LEVELS]`."""
    gamma = _gamma_shape(signals[RECENT], np.ones(weeks), LEVELS)
    found = {RULE: signals[RECENT][:1].reshape(-1, 1, 1) * beside([(gamma * 0 + 1) @ np.eye(3, 1), gamma], axis=2)}
    for name in signals.keys() - {SCALE, RECENT, QUANTILES, SHAPE, TOTALS}:
        quantiles = signals[QUANTILES] if name == NETWORK else signals[name] * signals.get(SHAPE, gamma)
        found[name] = beside([signals[name], quantiles], axis=2)
    return {name: (found[name] * signals[SCALE].reshape(-1, 1, 1)).astype(np.float64) for name in sorted(found)}


def total_shape(signals: Signals, weeks: int) -> Array:
    return signals.get(TOTALS) or _gamma_shape(signals[RECENT], np.arange(1.0, weeks + 1), TOTAL_LEVELS)


def _gamma_shape(recent: Array, weeks_summed: np.ndarray, levels: tuple[float, ...]) -> Array:
    """Quantiles over the mean, of a gamma curve with the recent weeks' spread, by Wilson and Hilferty."""
    mean, variance, count = (recent[n : n + 1].reshape(-1, 1, 1) for n in range(3))
    share = count**-1
    relative = (variance + share * 0.5) / (mean * mean + share * 0.5)
    ninth = (relative * (share + 1 / weeks_summed[:, None]) / 9).clip(1e-6, 0.8)
    return (1 - ninth + ninth.sqrt() * special.ndtri(levels)).maximum(0) ** 3


@dataclass(frozen=True)
class WeeklyHead:
    weights: Mapping[str, float]
    factors: np.ndarray
    """`[weeks, 1 + LEVELS]`, for the mean and each quantile."""
    total_powers: np.ndarray
    """`[weeks, 1]`: above 1 widens the running total's range."""
    whole_units: bool

    def answers(self, signals: Signals) -> dict[str, Var]:
        weeks = len(self.factors)
        found = members(signals, weeks)
        first, *others = (found[name] * weight for name, weight in self.weights.items())
        blended = sum(others, first) * self.factors
        mean, *quantiles = _columns(blended, 1 + len(LEVELS))
        low, median, high = map(_nearly_whole, quantiles) if self.whole_units else quantiles
        totals = mean.cumsum().reshape(-1, weeks, 1) * (total_shape(signals, weeks) ** self.total_powers).astype(
            np.float64
        )
        for shift in 2 ** np.arange(int(weeks - 1).bit_length()):  # a running maximum, since a total never falls
            totals = totals.maximum(beside([totals[:shift], totals[:-shift]]))
        answers = {"prediction": median, "expected": mean, "low": low.minimum(median), "high": high.maximum(median)}
        answers |= zip(TOTAL_OUTPUTS, _columns(totals, len(TOTAL_LEVELS)), strict=True)
        return {name: answer.var for name, answer in answers.items()}


def _columns(array: Array, count: int) -> list[Array]:
    """The last axis, taken apart."""
    return [Array(op.gather(array.var, op.const(place), axis=2)) for place in range(count)]


def _nearly_whole(units: Array) -> Array:
    """Rounded, but along a ramp around each half: a jump would let two hosts differ by a whole unit."""
    whole = units.floor()
    return whole + ((units - whole - 0.5) * 10 + 0.5).clip(0, 1)
