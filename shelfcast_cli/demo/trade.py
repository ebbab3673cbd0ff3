"""Two years of synthetic trade up to yesterday: deliveries, sales, markdowns, returns and stock counts."""

from datetime import date

import numpy as np
import pandas as pd

from shelfcast_cli.demo import effects
from shelfcast_cli.demo.assortment import HISTORY_DAYS
from shelfcast_cli.demo.demand import DAYS, calendar_factors, plan_promotions, usual_demand

RETURN_RATE, RETURN_DAYS, DAMAGE_RATE = 0.04, 5, 0.0003
SECOND_DROP_DAY, REORDER_DAY, MARKDOWN_DAY, CLEARANCE_DAY = 14, 21, 42, 112
SPARE_WEEKS, LATE_SHARE, LATE_DAYS = 4, 0.1, 21
COUNT_DAYS = 14
SHARES = np.array(list(effects.STORES.values()))


class Chain:
    """The stores, day by day. Each figure is `[days, products, stores]`, and the prices `[days, products]`."""

    def __init__(self, assortment: pd.DataFrame, today: date, random: np.random.Generator) -> None:
        self.random = random
        self.buy, self.launch, self.lasting, self.lead_weeks, self.pack = (
            assortment[name].to_numpy() for name in ("qty_ordered", "launch", "lasting", "lead_weeks", "pack")
        )
        self.share_of_price, self.advertised = plan_promotions(assortment, today, random)
        self.usual = usual_demand(assortment)
        self.wanted = self.usual * calendar_factors(assortment, today) * effects.ADVERTISED_LIFT**self.advertised
        figures = np.zeros((5, *self.usual.shape, len(SHARES)), np.int16)
        self.delivered, self.sold, self.returned, self.damaged, self.on_hand = figures
        self._deliver_first_buys()
        for now in range(-DAYS[0]):
            self._trade(now)
            self._review_season(now)
            if DAYS[now] % 7 == 0:  # last a week ago, so this week's orders are still to be placed
                self._restock(now)

    def _deliver_first_buys(self) -> None:
        products, first = np.arange(len(self.buy)), (self.launch - DAYS[0]).clip(min=0)
        held_back = self.buy // 3 * (self.random.random(len(products)) < 0.25)
        self.delivered[first, products] = _among_stores(self.buy - held_back)
        self.delivered[first + SECOND_DROP_DAY, products] = _among_stores(held_back)

    def _trade(self, now: int) -> None:
        rows = np.flatnonzero(self.usual[now])
        self.returned[now, rows] = self.random.binomial(self.sold[now - RETURN_DAYS, rows], RETURN_RATE)
        stock = self.on_hand[now - 1, rows] + self.delivered[now, rows] + self.returned[now, rows]
        mean = self.wanted[now, rows] * self.share_of_price[now, rows] ** -effects.PRICE_ELASTICITY
        sold = np.minimum(stock, self.random.poisson(mean[:, None] * SHARES))
        damaged = (stock > sold) & (self.random.random(stock.shape) < DAMAGE_RATE)
        stays = self.usual[now + 1, rows, None] > 0  # what is left at a season's end goes to an outlet
        self.sold[now, rows], self.damaged[now, rows] = sold, damaged
        self.on_hand[now, rows] = (stock - sold - damaged) * stays

    def _review_season(self, now: int) -> None:
        """A seasonal product may be bought once more, and is marked down if it is slow and again near its end."""
        age = np.where(self.lasting, -1, DAYS[now] - self.launch)
        for product in np.flatnonzero(age == REORDER_DAY):
            if self.sold[:, product].sum() > 0.6 * self.buy[product] and self.random.random() < 0.5:
                self.delivered[now + 7 * self.lead_weeks[product], product] += _among_stores(self.buy[product] // 2)
        for product in np.flatnonzero(age == MARKDOWN_DAY):
            if self.sold[:, product].sum() < 0.3 * self.buy[product]:
                self.share_of_price[now + 1 :, product] = 0.75
        self.share_of_price[now + 1 :, age == CLEARANCE_DAY] = 0.6

    def _restock(self, now: int) -> None:
        """The buyer allows for neither seasons nor promotions, and some deliveries are late, so shelves run empty."""
        rows = np.flatnonzero(self.lasting & (self.usual[now] > 0))
        lead_weeks, pack = self.lead_weeks[rows], self.pack[rows, None]
        cover = (7 * self.usual[now, rows] * (lead_weeks + SPARE_WEEKS))[:, None] * SHARES
        short = cover - self.on_hand[now, rows] - self.delivered[now + 1 : now + 60, rows].sum(axis=0)
        due = now + 1 + 7 * lead_weeks + LATE_DAYS * (self.random.random(len(rows)) < LATE_SHARE)
        self.delivered[due, rows] += (np.ceil(short.clip(min=0) / pack) * pack).astype(np.int16)


def make_trade(assortment: pd.DataFrame, today: date, random: np.random.Generator) -> dict[str, pd.DataFrame]:
    chain = Chain(assortment, today, random)
    skus, dates = assortment["sku"].array, np.datetime64(today) + DAYS
    price = (assortment["list_price"].to_numpy() * chain.share_of_price).round(2)
    on_record = DAYS >= -HISTORY_DAYS

    def rows(when: np.ndarray, time: str, **figures: np.ndarray | float) -> pd.DataFrame:
        day, product, store = where = (when & on_record[:, None, None]).nonzero()
        keys = {"sku": skus.take(product), "location": pd.array(list(effects.STORES), "str").take(store)}
        cells = {name: np.broadcast_to(values, when.shape)[where] for name, values in figures.items()}
        return pd.DataFrame(keys | {time: dates[day]} | cells)

    movements = ((chain.sold, price[..., None]), (-chain.returned, price[..., None]), (-chain.damaged, 0.0))
    lines = [rows(units != 0, "sold_at", quantity=units, unit_price=paid) for units, paid in movements]
    postage = {"sku": "POSTAGE", "location": next(iter(effects.STORES)), "quantity": 1, "unit_price": 4.5}
    lines.append(pd.DataFrame(postage | {"sold_at": dates[on_record & (DAYS < 0)]}))

    mondays = on_record & ((DAYS + today.weekday()) % 7 == 0)
    day, product = promoted = (mondays[:, None] & chain.lasting & (chain.share_of_price < 1)).nonzero()
    plans = {"week": dates[day], "price": price[promoted], "advertised": chain.advertised[promoted].astype(int)}
    return {
        "sales": _order_lines(pd.concat(lines, ignore_index=True), random),
        "receipts": rows(chain.delivered > 0, "received_on", quantity=chain.delivered),
        "stock": rows(_count_days(chain.on_hand), "counted_on", on_hand=chain.on_hand),
        "promotions": pd.DataFrame({"sku": skus.take(product)} | plans),
    }


def _among_stores(units: np.ndarray) -> np.ndarray:
    return np.diff(np.round(units[..., None] * SHARES.cumsum()), prepend=0).astype(np.int16)


def _count_days(on_hand: np.ndarray) -> np.ndarray:
    """Stock is counted last night and each fortnight before while there is any, and when it runs out or comes back."""
    in_stock, day = on_hand > 0, DAYS[:, None, None]
    return (day < 0) & ((in_stock & ((day + 1) % COUNT_DAYS == 0)) | np.diff(in_stock, axis=0, prepend=False))


def _order_lines(lines: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    opening_hours = pd.to_timedelta(random.integers(8 * 60, 22 * 60, len(lines)), "min")
    lines = lines.assign(sold_at=lines["sold_at"] + opening_hours).sort_values("sold_at", kind="stable")
    return lines.assign(line_id=np.arange(1, len(lines) + 1))
