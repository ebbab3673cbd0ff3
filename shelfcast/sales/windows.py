"""Running totals for each product's selling window. They take days in order, and do not grow with the history."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from shelfcast.sales.daily_totals import Day
from shelfcast.sales.launches import first_days
from shelfcast.sales.stock_outs import NONE_LEFT


class Deliveries:
    def __init__(self, receipts: Iterable[Day], products: int) -> None:
        self.days = tuple(receipts)
        self.first = first_days(self.days, products)

    def up_to(self, last_day: np.ndarray | float) -> np.ndarray:
        """The units received by each product's `last_day`, NaN where it has no receipt at any time."""
        received, last_days = self.first * 0, np.broadcast_to(last_day, self.first.shape)
        for day in self.days:
            np.add.at(received, day.series, day.units * (day.number <= last_days[day.series]))
        return received


class SalesBook:
    def __init__(
        self, start: np.ndarray, weeks: int, first_sale: np.ndarray, deliveries: Deliveries, sales: Iterable[Day]
    ) -> None:
        self.start, self.end, self.deliveries = start, start + 7 * weeks - 1, deliveries
        """The first and last day of each window."""
        self.first_sale, self._counts_from = first_sale, np.fmin(start, first_sale)
        self.by_week = np.zeros((len(start), weeks))
        """Pre-orders count in the first."""
        self.total, self.takings, self._received = np.zeros((3, len(start)))
        self.first_price = np.full(len(start), np.nan)
        self.ran_out = np.zeros(len(start), bool)
        """At the end of a day in the window, all that had been received was sold."""
        self._on_the_way = deque(deliveries.days)
        for day in sales:
            self._add_units(day)
            self._add_prices(day.take(day.takings > 0))

    def _add_units(self, day: Day) -> None:
        while self._on_the_way and self._on_the_way[0].number <= day.number:
            delivery = self._on_the_way.popleft()
            np.add.at(self._received, delivery.series, delivery.units)
        np.add.at(self.total, day.series, day.units)
        inside = day.take((day.number >= self._counts_from[day.series]) & (day.number <= self.end[day.series]))
        product = inside.series
        week = np.maximum((day.number - self.start[product]) // 7, 0).astype(int)
        np.add.at(self.by_week, (product, week), inside.units)
        # Selling more than was received means that a delivery was booked late, not that the shelf was empty.
        received = self._received[product]
        self.ran_out[product] |= (received > 0) & (np.abs(received - self.total[product]) < NONE_LEFT)

    def _add_prices(self, day: Day) -> None:
        np.add.at(self.takings, day.series, day.takings)
        product, size_of = np.unique(day.series, return_inverse=True)
        price = np.bincount(size_of, day.takings) / np.bincount(size_of, day.gross)
        self.first_price[product] = np.where(np.isnan(self.first_price[product]), price, self.first_price[product])


class StockBook:
    def __init__(self, sales: SalesBook, changes: Iterable[Day]) -> None:
        self._sales = sales
        self.on_hand, self.at_end_of_window = np.full((2, len(sales.start)), np.nan)
        self.ran_out, self._was_stocked = np.zeros((2, len(sales.start)), bool)
        for day in changes:
            self._enter(day)

    def _enter(self, day: Day) -> None:
        product, sales = day.series, self._sales
        self.on_hand[product] = np.nan_to_num(self.on_hand[product])
        np.add.at(self.on_hand, product, day.units)
        so_far = day.number <= sales.end[product]
        self.at_end_of_window[product[so_far]] = self.on_hand[product[so_far]]
        # A count of 0 from before the goods arrived is no sell-out.
        empty = self.on_hand[product] < NONE_LEFT
        self._was_stocked[product] |= ~empty | (sales.first_sale[product] <= day.number)
        self.ran_out[product] |= empty & self._was_stocked[product] & so_far & (day.number >= sales.start[product])
