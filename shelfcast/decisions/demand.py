"""The distribution of demand between any two times. Time counts in weeks from the Monday of week 1."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse, special

from shelfcast.sales.forecast import TOTAL_LEVELS, WeeklyForecast

Z_SCORES = special.ndtri(TOTAL_LEVELS)
SCENARIOS = special.ndtri([0.1, 0.3, 0.5, 0.7, 0.9])
"""The normal scores of five equally likely outcomes, for where a mean over the distribution is needed."""
TINY = 1e-9
YEAR, QUARTER = 52, 13

type Figures = np.ndarray | float
"""One for each series, or one for all."""


@dataclass(frozen=True)
class Demand:
    """Running totals, from 0 at time 0. Within a week demand is spread evenly, and past the last it keeps its pace."""

    means: np.ndarray
    """`[series, weeks + 1]`"""
    deviations: np.ndarray
    """`[series, weeks + 1, levels]`: how far each quantile lies from the mean."""
    rows: np.ndarray
    """The series in view, so that `take` copies no forecast."""

    @classmethod
    def of(cls, forecast: WeeklyForecast) -> Self:
        means = np.pad(forecast.expected.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
        deviations = np.zeros((*means.shape, len(Z_SCORES)), np.float32)
        deviations[:, 1:] = forecast.totals - means[:, 1:, None]
        return cls(means, deviations, np.arange(len(means)))

    @property
    def weeks(self) -> int:
        return self.means.shape[1] - 1

    @property
    def expected(self) -> np.ndarray:
        """`[series, weeks]`"""
        return np.diff(self.means[self.rows])

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, rows=self.rows[rows])

    def revised(self, expected: np.ndarray, proportional: bool = True) -> Self:
        """With other weekly means. The spread follows them in proportion, or else grows only as a count's does."""
        means = np.pad(expected.cumsum(axis=1), ((0, 0), (1, 0)))
        before = self.means[self.rows]
        ratio = np.where(before > TINY, means / np.maximum(before, TINY), 1)
        scale = ratio if proportional else np.minimum(ratio, np.sqrt(ratio))
        return type(self)(means, self.deviations[self.rows] * scale[..., None].astype("f4"), np.arange(len(means)))

    def pooled(self, groups: np.ndarray, count: int) -> Self:
        """Summed by group. Spreads add up in full, since stock in one place cannot meet demand in another."""
        members = sparse.csr_array((np.ones(len(groups), "f4"), (groups, self.rows)), (count, len(self.means)))
        deviations = members @ self.deviations.reshape(len(self.means), (self.weeks + 1) * len(Z_SCORES))
        return type(self)(members @ self.means, deviations.reshape(count, *self.deviations.shape[1:]), np.arange(count))

    def mean(self, start: Figures, end: Figures) -> np.ndarray:
        return np.maximum(self._total(end) - self._total(start), 0)

    def quantile(self, start: Figures, end: Figures, z: Figures) -> np.ndarray:
        """At the level whose normal score is `z`. A stretch has its share of the running total's variance."""
        mean = self.mean(start, end)
        known = np.minimum(end, self.weeks)
        week, part = self._place(known)
        level = (np.searchsorted(Z_SCORES, z) - 1).clip(0, len(Z_SCORES) - 2)
        step = (z - Z_SCORES[level]) / np.diff(Z_SCORES)[level]
        before, after = (
            self.deviations[self.rows, at, level] * (1 - step) + self.deviations[self.rows, at, level + 1] * step
            for at in (week, week + 1)
        )
        share = mean / np.maximum(self._total(known), TINY)
        # Past the horizon the error is mostly in the pace, so it grows in step with the demand.
        return np.maximum(mean + (before + part * (after - before)) * np.maximum(np.sqrt(share), share), 0)

    def _total(self, time: Figures) -> np.ndarray:
        week, part = self._place(time)
        before, after = self.means[self.rows, week], self.means[self.rows, week + 1]
        return before + part * (after - before)

    def _place(self, time: Figures) -> tuple[np.ndarray, np.ndarray]:
        time = np.maximum(time, 0)
        week = np.minimum(time, self.weeks - 1).astype(int)
        return week, time - week


def expected_sales(scenarios: np.ndarray, stock: np.ndarray) -> np.ndarray:
    """What the stock would sell on average, given `[series, scenarios]` of demand."""
    return np.minimum(scenarios, stock[:, None]).mean(axis=1)
