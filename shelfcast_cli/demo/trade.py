"""Two years of synthetic trade up to yesterday: deliveries, sales, markdowns, returns and stock counts."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from shelfcast_cli.demo.assortment import HISTORY_DAYS

LIFE_DAYS = 140
RETURN_RATE, RETURN_DAYS = 0.04, 5
SECOND_DROP_DAY, REORDER_DAY, LEAD_DAYS, MARKDOWN_DAY, CLEARANCE_DAY = 14, 21, 24, 28, 84


@dataclass(frozen=True)
class Lives:
    """Each array has a row for each product and a column for each day from its launch."""

    delivered: np.ndarray
    sold: np.ndarray
    returned: np.ndarray
    damaged: np.ndarray
    price: np.ndarray
    on_hand: np.ndarray


def make_trade(assortment: pd.DataFrame, today: date, random: np.random.Generator) -> dict[str, pd.DataFrame]:
    lives = _live(assortment, random)
    day = assortment["launch"].to_numpy()[:, None] + np.arange(LIFE_DAYS)
    on_record = (day < 0) & (day >= -HISTORY_DAYS)

    def rows(when: np.ndarray, time: str, **figures: np.ndarray) -> pd.DataFrame:
        keys = {"sku": assortment["sku"].to_numpy()[when.nonzero()[0]], time: np.datetime64(today) + day[when]}
        return pd.DataFrame(keys | {name: values[when] for name, values in figures.items()})

    movements = ((lives.sold, lives.price), (-lives.returned, lives.price), (-lives.damaged, lives.price * 0))
    lines = [rows(on_record & (units != 0), "sold_at", quantity=units, unit_price=price) for units, price in movements]
    every_day = np.datetime64(today) - np.arange(1, HISTORY_DAYS + 1)
    lines.append(pd.DataFrame({"sku": "POSTAGE", "sold_at": every_day, "quantity": 1, "unit_price": 4.5}))

    counted = on_record & _count_days(lives.on_hand, day)
    on_the_floor = np.minimum(lives.on_hand, 12)
    shelves = {"Shop": on_the_floor, "Warehouse": lives.on_hand - on_the_floor}
    counts = [rows(counted, "counted_on", on_hand=units).assign(location=name) for name, units in shelves.items()]
    return {
        "sales": _order_lines(pd.concat(lines, ignore_index=True), random),
        "receipts": rows((lives.delivered > 0) & (day >= -HISTORY_DAYS), "received_on", quantity=lives.delivered),
        "stock": pd.concat(counts, ignore_index=True),
    }


def _live(assortment: pd.DataFrame, random: np.random.Generator) -> Lives:
    buy, demand, launch = (assortment[name].to_numpy() for name in ("qty_ordered", "demand", "launch"))
    delivered, sold, returned, damaged, on_hand = np.zeros((5, len(buy), LIFE_DAYS), int)
    delivered[:, SECOND_DROP_DAY] = buy // 3 * (random.random(len(buy)) < 0.25)
    delivered[:, 0] = buy - delivered[:, SECOND_DROP_DAY]
    interest = np.exp(-np.arange(LIFE_DAYS) / 45)
    interest /= interest[:42].sum()
    share_of_price, stock = np.ones(sold.shape), np.zeros_like(buy)
    for age in range(LIFE_DAYS):
        if age == REORDER_DAY:
            reordered = (sold.sum(axis=1) > 0.6 * buy) & (launch + age < 0) & (random.random(len(buy)) < 0.5)
            delivered[reordered, age + LEAD_DAYS] = buy[reordered] // 2
        if age == MARKDOWN_DAY:
            share_of_price[sold.sum(axis=1) < 0.2 * buy, age:] = 0.75
        if age == CLEARANCE_DAY:
            share_of_price[:, age:] = 0.5
        if age >= RETURN_DAYS:
            returned[:, age] = random.binomial(sold[:, age - RETURN_DAYS], RETURN_RATE)
        stock = stock + delivered[:, age] + returned[:, age]
        sold[:, age] = np.minimum(stock, random.poisson(demand * interest[age] / share_of_price[:, age] ** 0.5))
        damaged[:, age] = (stock > sold[:, age]) & (random.random(len(buy)) < 0.001)
        on_hand[:, age] = stock = stock - sold[:, age] - damaged[:, age]
    price = (assortment["list_price"].to_numpy()[:, None] * share_of_price).round(2)
    return Lives(delivered, sold, returned, damaged, price, on_hand)


def _count_days(on_hand: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Stock is counted weekly while there is any, last night, and when it runs out or comes back."""
    in_stock = on_hand > 0
    weekly = np.arange(LIFE_DAYS) % 7 == 6
    return (in_stock & (weekly | (day == -1))) | np.diff(in_stock, prepend=False)


def _order_lines(lines: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    opening_hours = pd.to_timedelta(random.integers(8 * 60, 22 * 60, len(lines)), "min")
    lines = lines.assign(sold_at=lines["sold_at"] + opening_hours).sort_values("sold_at", kind="stable")
    return lines.assign(line_id=np.arange(1, len(lines) + 1))
