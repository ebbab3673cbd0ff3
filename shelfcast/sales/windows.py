"""Running totals for each product's selling window. They take days in order, and do not grow with the history."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from shelfcast.sales.daily_totals import Day
from shelfcast.settings import ModelSettings

NONE_LEFT = 1e-6
"""Units sold by weight do not cancel exactly."""


@dataclass(frozen=True)
class Deliveries:
    days: tuple[Day, ...]
    first: np.ndarray
    """Each product's first receipt, NaN where it has none."""

    @classmethod
    def of(cls, receipts: Iterable[Day], products: int) -> Self:
        days, first = tuple(receipts), np.full(products, np.nan)
        for day in days:
            _mark(first, day.series[day.gross > 0], day.number)
        return cls(days, first)

    def up_to(self, last_day: np.ndarray | float) -> np.ndarray:
        """The units received by each product's `last_day`, NaN where it has no receipt at any time."""
        received, last_days = self.first * 0, np.broadcast_to(last_day, self.first.shape)
        for day in self.days:
            np.add.at(received, day.series, day.units * (day.number <= last_days[day.series]))
        return received


class SalesBook:
    def __init__(self, launch: np.ndarray, model: ModelSettings, deliveries: Deliveries, today: int) -> None:
        self.launch = launch
        """Where it is NaN, the first sale fills it in."""
        self.window, self.deliveries, self.today = 7 * model.weeks, deliveries, today
        self.by_week = np.zeros((len(launch), model.weeks))
        self.total, self.takings, self._received = np.zeros((3, len(launch)))
        self.first_line, self.first_sale, self.last_sale, self.first_price, self._last_price = np.full(
            (5, len(launch)), np.nan
        )
        self.ran_out = np.zeros(len(launch), bool)
        """At the end of a day in the window, all that had been received was sold."""
        self._on_the_way = deque(deliveries.days)
        self._last_days: deque[Day] = deque(maxlen=7)

    @property
    def last_day_of_window(self) -> np.ndarray:
        return self.launch + self.window - 1

    def in_window(self, day: Day) -> np.ndarray:
        age = day.number - self.launch[day.series]
        return (age >= 0) & (age < self.window)

    def enter(self, day: Day) -> None:
        bought = day.series[day.gross > 0]
        _mark(self.first_line, day.series, day.number)
        _mark(self.first_sale, bought, day.number)
        self.last_sale[bought] = day.number
        _mark(self.launch, bought, day.number)
        if day.number < self.today:
            self._add_units(day)
            self._add_prices(day)
            self._last_days.append(day)

    def last_week(self, last_day: float) -> tuple[np.ndarray, np.ndarray]:
        """The units of the seven days up to `last_day` and their mean price, or failing that the last price."""
        totals = np.zeros((len(self.launch), 3))
        for day in self._last_days:
            if day.number > last_day - 7:
                np.add.at(totals, day.series, np.column_stack([day.units, day.gross, day.takings]))
        units, gross, takings = totals.T
        return units, np.divide(takings, gross, out=self._last_price.copy(), where=takings > 0)

    def _add_units(self, day: Day) -> None:
        while self._on_the_way and self._on_the_way[0].number <= day.number:
            delivery = self._on_the_way.popleft()
            np.add.at(self._received, delivery.series, delivery.units)
        np.add.at(self.total, day.series, day.units)
        inside = self.in_window(day)
        product = day.series[inside]
        week = ((day.number - self.launch[product]) // 7).astype(int)
        np.add.at(self.by_week, (product, week), day.units[inside])
        # Selling more than was received means that a delivery was booked late, not that the shelf was empty.
        received = self._received[product]
        self.ran_out[product] |= (received > 0) & (np.abs(received - self.total[product]) < NONE_LEFT)

    def _add_prices(self, day: Day) -> None:
        np.add.at(self.takings, day.series, day.takings)
        priced = day.takings > 0
        product, size_of = np.unique(day.series[priced], return_inverse=True)
        self._last_price[product] = np.bincount(size_of, day.takings[priced]) / np.bincount(size_of, day.gross[priced])
        _mark(self.first_price, product, self._last_price[product])


class StockBook:
    def __init__(self, sales: SalesBook) -> None:
        self._sales = sales
        self.on_hand, self.at_end_of_window = np.full((2, len(sales.launch)), np.nan)
        self.ran_out, self._was_stocked = np.zeros((2, len(sales.launch)), bool)

    def enter(self, day: Day) -> None:
        product, sales = day.series, self._sales
        _mark(self.on_hand, product, 0)
        np.add.at(self.on_hand, product, day.units)
        so_far = product[day.number < sales.launch[product] + sales.window]
        self.at_end_of_window[so_far] = self.on_hand[so_far]
        # A count of 0 from before the goods arrived is no sell-out.
        empty = self.on_hand[product] < NONE_LEFT
        self._was_stocked[product] |= ~empty | (sales.first_sale[product] <= day.number)
        self.ran_out[product] |= empty & self._was_stocked[product] & sales.in_window(day)


def _mark(firsts: np.ndarray, product: np.ndarray, value: np.ndarray | float) -> None:
    """Sets the value for those of the products that have none yet."""
    firsts[product] = np.where(np.isnan(firsts[product]), value, firsts[product])
