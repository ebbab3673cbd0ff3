"""When each product launched, and which ones were on sale before any launch that the history could show."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shelfcast.sales.daily_totals import Day

PRE_ORDER_WEEKS = 12
"""Without a stated launch, how long a trickle of pre-orders may precede the real one."""
TAKE_OFF = 5
"""Sales take off when four weeks have days with a sale this many times as often as the weeks before them."""
LONGEST_PRE_ORDER_DAYS = 182
"""A product that sold this long before its stated launch was only listed again."""
SLOW_SELLER_WAITS = 3
"""An old product's first sale comes within this many of its usual waits between sales, 19 times in 20."""


@dataclass(frozen=True)
class SalesDates:
    """Day numbers for each product, NaN where it has none."""

    first_line: np.ndarray
    first_sale: np.ndarray
    take_off: np.ndarray
    """The first sale that was no pre-order."""
    last_sale: np.ndarray
    usual_wait: np.ndarray
    """The mean number of days from one day with a sale to the next."""


def first_days(days: Iterable[Day], products: int) -> np.ndarray:
    """The first day on which each product has units above 0."""
    first = np.full(products, np.nan)
    for day in days:
        np.fmin.at(first, day.series[day.units > 0], day.number)
    return first


def sales_dates(sales: Iterable[Day], products: int) -> SalesDates:
    first_line, first_sale, last_sale = np.full((3, products), np.nan)
    days_with_sales = np.zeros(products)
    days_by_week = np.zeros((products, PRE_ORDER_WEEKS + 4), np.int8)
    first_of_week = np.full(days_by_week.shape, np.nan, np.float32)
    for whole in sales:
        np.fmin.at(first_line, whole.series, whole.number)
        day = whole.take(whole.gross > 0)
        np.fmin.at(first_sale, day.series, day.number)
        last_sale[day.series] = day.number
        days_with_sales[day.series] += 1
        week = ((day.number - first_sale[day.series]) // 7).astype(int)
        early = week < days_by_week.shape[1]
        days_by_week[day.series[early], week[early]] += 1
        np.fmin.at(first_of_week, (day.series[early], week[early]), day.number)
    take_off = first_of_week[np.arange(products), _take_off_week(days_by_week)].astype(float)
    usual_wait = (last_sale - first_sale) / np.where(days_with_sales > 1, days_with_sales - 1, np.nan)
    return SalesDates(first_line, first_sale, take_off, last_sale, usual_wait)


def _take_off_week(days_by_week: np.ndarray) -> np.ndarray:
    """Counted from the first sale, and 0 where no trickle came first. One more day before it allows for chance."""
    found = np.zeros(len(days_by_week), int)
    for week in range(PRE_ORDER_WEEKS, 1, -1):
        before, after = days_by_week[:, :week].sum(axis=1), days_by_week[:, week : week + 4].sum(axis=1)
        found[(days_by_week[:, week] > 1) & (after * week >= 4 * TAKE_OFF * (before + 1))] = week
    return found


def is_old_stock(
    stated: np.ndarray,
    first_receipt: np.ndarray,
    first_count: np.ndarray,
    sold: SalesDates,
    history_start: float,
    quiet_days: np.ndarray,
    window: int,
) -> np.ndarray:
    """Whether each product's first date is no launch. `quiet_days` of 0 says that the shop opened with its history."""
    was_there = np.fmin.reduce([first_receipt, first_count, sold.first_line]) < history_start + quiet_days
    first_receipt_was_a_restock = sold.take_off + window <= first_receipt
    could_have_waited = sold.first_sale - history_start < SLOW_SELLER_WAITS * sold.usual_wait
    slow_seller = could_have_waited & (quiet_days > 0) & ~(first_receipt <= sold.first_sale)
    listed_again = sold.first_sale + LONGEST_PRE_ORDER_DAYS < stated
    return np.where(np.isnan(stated), was_there | first_receipt_was_a_restock | slow_seller, listed_again)
