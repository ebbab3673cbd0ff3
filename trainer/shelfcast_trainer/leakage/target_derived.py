"""Tests of whether figures were worked out from one another. However strong, a noisy relation passes none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

FEWEST_ROWS = 15
EXACT = 0.002
"""The relative gap that still counts as equal, beside what rounding explains."""
MOST_ROWS = 0.8
"""The share of rows that must fit, of those that would not by chance."""
NEARLY_ALL_ROWS = 0.97
"""The same, where whole numbers are taken for rounded ones. Noise passes so wide a margin often, but not always."""
WIDEST_ERROR = 0.5
"""Of a figure. One that rounding may have moved further, as it may a 0, would fit any target."""
TAX_RATES, HIGHEST_TAX = 3, 1.3
MOST_BANDS = 12
QUOTING_SHARE = 0.2
"""The share of texts, beyond chance, that must quote the target. A few gift cards do so honestly."""


@dataclass(frozen=True)
class Rounded:
    """Figures, and how far rounding to their last decimal may have moved each."""

    values: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        fits = (places for places in range(7) if np.allclose(values, values.round(places), 0, 1e-9, equal_nan=True))
        places = next(fits, 0)  # whole numbers are counts, and exact
        return cls(values, np.full(len(values), 0.5 / 10**places if places else 0.0))

    def to_whole_units(self) -> Rounded:
        """Whole numbers that are varied enough to be amounts, as if they had been rounded or cut to those."""
        if np.any(self.values % 1 > 0) or pd.Series(self.values).nunique() < FEWEST_ROWS:
            return self
        return Rounded(self.values + 0.25, self.error + 0.75)

    def with_other(self, other: Rounded) -> Iterator[Rounded]:
        """Their sum, differences, product and quotients, also with either one as a discount, margin or markup."""
        for values in (self.values + other.values, self.values - other.values, other.values - self.values):
            yield Rounded(values, self.error + other.error)
        yield from self._scaled_by(other)
        for amount, rate in ((self, other), (other, self)):
            whole = 1 if np.nanquantile(np.abs(rate.values), 0.9) < 3 else 100
            for factor in (whole - rate.values, whole + rate.values):
                yield from amount._scaled_by(Rounded(factor, rate.error))

    def _scaled_by(self, other: Rounded) -> list[Rounded]:
        a, b = self.values, other.values
        with np.errstate(all="ignore"):
            relative = self.error / np.abs(a) + other.error / np.abs(b)
            return [Rounded(values, np.abs(values) * relative) for values in (a * b, a / b, b / a)]


def make_up(first: Rounded, second: Rounded, target: Rounded) -> bool:
    """Whether the target can be worked out from the two."""
    if any(is_multiple(each, target) for each in first.with_other(second)):
        return True
    wider = first.to_whole_units(), second.to_whole_units()
    return (wider[0] is not first or wider[1] is not second) and any(
        is_multiple(each, target, share=NEARLY_ALL_ROWS) for each in wider[0].with_other(wider[1])
    )


def is_multiple(estimate: Rounded, target: Rounded, rates: int = 1, share: float = MOST_ROWS) -> bool:
    """Whether the estimate is the target times a constant, or times one of a few close ones, as with rates of tax."""
    both = np.isfinite(estimate.values) & (estimate.values > 0) & (target.values > 0)
    both &= estimate.error < WIDEST_ERROR * estimate.values
    if both.sum() < FEWEST_ROWS:
        return False
    x, y = estimate.values[both], target.values[both]
    slack = EXACT + estimate.error[both] / x + target.error[both] / y
    fit = _share_at_rates(np.log(x / y), slack, rates)
    if fit < share:
        return False
    chance = _share_at_rates(np.log(x / np.random.default_rng(0).permutation(y)), slack, rates)
    return fit - chance > MOST_ROWS * (1 - chance)


def _share_at_rates(gaps: np.ndarray, slack: np.ndarray, rates: int) -> float:
    commonest = _densest(gaps, slack)
    decades = np.round((gaps - commonest) / np.log(10))  # a size may be in grams here and in kilograms there
    gaps = gaps - commonest - decades * np.log(10)
    fits = np.abs(gaps) <= slack
    for _ in range(rates - 1):
        if (others := ~fits & (np.abs(gaps) < np.log(HIGHEST_TAX))).any():
            fits |= np.abs(gaps - _densest(gaps[others], slack[others])) <= slack
    return float(fits.mean())


def _densest(gaps: np.ndarray, slack: np.ndarray) -> float:
    """The gap that lies within the slack of the most rows."""
    lows, highs = np.sort(gaps - slack), np.sort(gaps + slack)
    passed = np.searchsorted(highs, lows)
    best = (np.arange(len(lows)) - passed).argmax()
    return (lows[best] + highs[passed[best]]) / 2


def quotes_amount(texts: np.ndarray, target: np.ndarray) -> bool:
    """Whether the texts often spell the amount out, as in "2 for the road, now only $1,299.00" or "nur 12,99"."""
    filled = texts != ""
    if filled.sum() < FEWEST_ROWS:
        return False
    quoted = [set(re.findall(r"\d+(?:\.\d+)?", _with_plain_decimals(text))) for text in texts[filled]]

    def share(amounts: np.ndarray) -> float:
        return float(np.mean([amount in map(float, own) for amount, own in zip(amounts, quoted, strict=True)]))

    return share(target[filled]) - share(np.random.default_rng(0).permutation(target[filled])) > QUOTING_SHARE


def _with_plain_decimals(text: str) -> str:
    return re.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text).replace(",", ".")


def keeps_order(values: np.ndarray, target: np.ndarray) -> bool:
    """Whether the values sort the target without a fault, as its logarithm or its rank does."""
    correlation = rank_correlation(values, target)
    if abs(correlation) < 0.99:
        return False
    spans = _spans(values * np.sign(correlation), target)
    in_order = spans["min"].to_numpy()[1:] >= spans["max"].to_numpy()[:-1]
    return len(in_order) >= 2 * FEWEST_ROWS and in_order.mean() >= 0.97


def is_band(texts: np.ndarray, target: np.ndarray, ratings: bool = False) -> bool:
    """Whether the categories are cuts of the target. Kinds of product that merely lie far apart leave gaps."""
    filled = texts != ""
    if not 2 <= len(set(texts[filled])) <= MOST_BANDS:
        return False
    spans = _spans(texts[filled], target[filled]).sort_values("min")
    gaps = spans["min"].to_numpy()[1:] - spans["max"].to_numpy()[:-1]
    if (spans["count"] >= FEWEST_ROWS).sum() < 2 or not np.all(gaps > 0):
        return False
    return ratings or bool(np.median(gaps) < 0.1 * (spans["max"] - spans["min"]).median())


def _spans(keys: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    return pd.Series(target).groupby(keys).agg(["min", "max", "count"]).dropna()


def rank_correlation(values: np.ndarray, target: np.ndarray) -> float:
    """Spearman's, over the rows that have both. 0 where those are too few or all alike."""
    both = ~np.isnan(values) & ~np.isnan(target)
    if both.sum() < FEWEST_ROWS or not np.ptp(values[both]) or not np.ptp(target[both]):
        return 0.0
    return float(np.corrcoef(pd.Series(values[both]).rank(), pd.Series(target[both]).rank())[0, 1])
