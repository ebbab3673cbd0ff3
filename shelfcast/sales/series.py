"""Weekly series: what each product sold in each location, and what is known of its past and coming weeks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class WeeklySeries:
    """Each array has a row for each series and a column for each week, oldest first. Figures are `float32`."""

    keys: pd.DataFrame
    """`id` and `location`, as text. The location is empty where sales have none."""
    first_week: date
    """The Monday of week 1, the first that has not ended."""
    units: np.ndarray
    """Of the weeks before week 1. NaN before a series began, and where the shop was closed or its feed lost."""
    out_of_stock: np.ndarray
    """`bool`, like `units`. Where true, the units are only a lower bound on demand."""
    prices: np.ndarray | None = None
    """Like `units`: the mean price charged, NaN in a week without a sale."""
    planned_prices: np.ndarray | None = None
    """The weeks of `units` and then the coming ones, NaN where there is no plan."""
    drivers: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Like `planned_prices`, and 0 where there is no plan."""

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def past_weeks(self) -> int:
        return self.units.shape[1]

    def past_prices(self) -> np.ndarray | None:
        """Like `units`: the planned price, or else the one charged."""
        if self.planned_prices is None:
            return self.prices
        planned = self.planned_prices[:, : self.past_weeks]
        return planned if self.prices is None else np.where(np.isnan(planned), self.prices, planned)

    def take(self, rows: np.ndarray | slice) -> Self:
        keys = self.keys.iloc[rows].reset_index(drop=True)
        return replace(self._each(lambda past: past[rows], lambda plan: plan[rows]), keys=keys)

    def rewound(self, weeks: int) -> Self:
        """As they stood that many weeks ago. Plans are known ahead, so they stay."""
        first_week = self.first_week - timedelta(weeks=weeks)
        return replace(self._each(lambda past: past[:, : self.past_weeks - weeks]), first_week=first_week)

    def _each(
        self, of_past: Callable[[np.ndarray], np.ndarray], of_plan: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> Self:
        return replace(
            self,
            units=of_past(self.units),
            out_of_stock=of_past(self.out_of_stock),
            prices=None if self.prices is None else of_past(self.prices),
            planned_prices=None if self.planned_prices is None else of_plan(self.planned_prices),
            drivers={name: of_plan(driver) for name, driver in self.drivers.items()},
        )
