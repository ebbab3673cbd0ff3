"""A synthetic chain with order lines, deliveries, daily counts and plans, and the bad loads that can befall them."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import tomlkit

from shelfcast.database import connect, write_table
from shelfcast.settings import read_settings

NIGHTS, HISTORY_DAYS = 60, 210
STORES = {"North": 1.2, "South": 0.8, "Harbour": 0.6, "Airport": 0.9}
WEEKDAYS = np.array([0.8, 0.8, 0.9, 1.0, 1.2, 1.5, 0.8])
# By the night that first follows each day.
BLACK_FRIDAY, CLEARANCE, CLOSURE = range(9, 13), range(16, 30), range(33, 44)
AIRPORT_OPENS, HARBOUR_CLOSES = 5, 22
SOURCES = {
    "sales": {"units": "units", "price": "price", "location": "store"},
    "receipts": {"units": "units", "location": "store"},
    "stock": {"units": "units", "location": "store"},
    "plans": {"price": "price"},
}


def days(count):
    return pd.Timedelta(days=count)


@dataclass(frozen=True)
class TradingShop:
    first_night: pd.Timestamp
    tables: dict

    @classmethod
    def make(cls, seed, products):
        """Its last night is today."""
        random = np.random.default_rng(seed)
        first_night = pd.Timestamp(date.today()) - days(NIGHTS - 1)
        night = np.arange(-HISTORY_DAYS, NIGHTS + 28)
        dates = first_night + pd.to_timedelta(night - 1, "D")
        catalog = pd.DataFrame({"sku": [f"P{number:03}" for number in range(products)]})
        catalog["kind"] = np.resize(["Tea", "Mugs", "Cake", "Cards"], products)
        catalog["price"] = random.lognormal(2.3, 0.4, products).round() + 0.99

        mondays = dates - pd.to_timedelta(dates.day_of_week, "D")
        week = pd.factorize(mondays)[0]
        cut = np.where(random.random((week.max() + 1, products)) < 0.08, 0.75, 1.0)
        cut[np.ix_(np.unique(week[np.isin(night, CLEARANCE)]), range(0, products, 4))] = 0.5
        price = (cut * catalog["price"].to_numpy()).round(2)

        is_open = np.ones((len(night), len(STORES)), bool)
        is_open[night >= HARBOUR_CLOSES, 2] = is_open[night < AIRPORT_OPENS, 3] = False
        level = np.outer(list(STORES.values()), random.lognormal(0, 0.8, products))
        rush = WEEKDAYS[dates.day_of_week] * np.where(np.isin(night, BLACK_FRIDAY), 4, 1) * ~np.isin(night, CLOSURE)
        demand = random.poisson((rush[:, None] * is_open)[..., None] * level * cut[week, None] ** -1.5)
        delivers = (dates.day_of_week == 1) | (night == night[0]) | (night == AIRPORT_OPENS)
        sold, received, left = _trade(demand, np.ceil(24 * level), is_open, delivers & (rush > 0))

        def rows(figures, wanted):
            day, store, product = np.nonzero(wanted)
            names = {"sku": catalog["sku"].to_numpy()[product], "store": np.array(list(STORES))[store]}
            frame = pd.DataFrame({**names, "day": dates[day], "units": figures[wanted]})
            return frame.assign(price=price[week[day], product])

        daily = rows(sold, sold > 0)
        # A day's units come as one line, or as two.
        first = np.maximum(random.binomial(daily["units"], 0.5), 1)
        lines = pd.concat([daily.assign(units=first), daily.assign(units=daily["units"] - first)])
        is_counted = is_open | (night == HARBOUR_CLOSES)[:, None]
        plans = pd.DataFrame(price, mondays.unique().rename("day"), pd.Index(catalog["sku"]))
        tables = {
            "catalog": catalog,
            "sales": lines[lines["units"] > 0],
            "receipts": rows(received, received > 0).drop(columns="price"),
            "stock": rows(left, np.broadcast_to(is_counted[..., None], left.shape)).drop(columns="price"),
            "plans": plans.stack().rename("price").reset_index(),
        }
        return cls(first_night, tables)

    def today(self, night):
        return self.first_night + days(night)

    def tables_on(self, night, fault=None):
        """As they stand on that night, with one of `BAD_LOADS` if it is named."""
        today = self.today(night)
        ahead = {"sales": 0, "stock": 0, "receipts": 14, "plans": 28}
        tables = {
            name: rows[rows["day"] < today + days(ahead[name])] for name, rows in self.tables.items() if name in ahead
        }
        if fault:
            name, spoil = BAD_LOADS[fault]
            tables[name] = spoil(tables[name], (today - tables[name]["day"]).dt.days)
        return {"catalog": self.tables["catalog"], **tables}


def _trade(demand, full, is_open, delivers):
    """Shelves are filled once a week. A store that closes sends its stock back."""
    sold, received, left = np.zeros((3, *demand.shape), int)
    on_hand = np.zeros(demand.shape[1:], int)
    for day, wanted in enumerate(demand):
        received[day] = np.maximum(full - on_hand, 0) * is_open[day, :, None] * delivers[day]
        on_hand = (on_hand + received[day]) * is_open[day, :, None]
        sold[day] = np.minimum(wanted, on_hand)
        on_hand = left[day] = on_hand - sold[day]
    return sold, received, left


def open_shop(folder, tables, models=None):
    engine = connect("sqlite:///shop.db", folder, create=True)
    for name, rows in tables.items():
        write_table(engine, name, [rows], "replace")
    sources = {
        name: {"table": name, "product": "sku", "time": "day", **SOURCES[name]} for name in SOURCES if name in tables
    }
    settings = {"database": "sqlite:///shop.db", "models": models or {}, **sources}
    (folder / "shelfcast.toml").write_text(tomlkit.dumps(settings))
    return read_settings(folder / "shelfcast.toml")


def _south(rows):
    return rows["store"] == "South"


BAD_LOADS = {
    "last week's sales twice": ("sales", lambda rows, age: pd.concat([rows, rows[age <= 7]])),
    "yesterday's sales twice": ("sales", lambda rows, age: pd.concat([rows, rows[age == 1]])),
    "one store's week twice": ("sales", lambda rows, age: pd.concat([rows, rows[_south(rows) & (age <= 7)]])),
    "all sales twice": ("sales", lambda rows, age: pd.concat([rows, rows])),
    "six of seven days missing": ("sales", lambda rows, age: rows[~age.between(2, 7)]),
    "an old month missing": ("sales", lambda rows, age: rows[~age.between(100, 130)]),
    "only the last month of sales": ("sales", lambda rows, age: rows[age <= 30]),
    "one store's sales stopped": ("sales", lambda rows, age: rows[~_south(rows) | (age > 5)]),
    "one store's sales gone": ("sales", lambda rows, age: rows[~_south(rows)]),
    "sales in dozens": ("sales", lambda rows, age: rows.assign(units=12 * rows["units"])),
    "new sales in cents": (
        "sales",
        lambda rows, age: rows.assign(price=rows["price"].where(age > 2, 100 * rows["price"])),
    ),
    "receipts empty": ("receipts", lambda rows, age: rows[:0]),
    "receipts twice": ("receipts", lambda rows, age: pd.concat([rows, rows])),
    "receipts stopped": ("receipts", lambda rows, age: rows[age > 42]),
    "counts stopped": ("stock", lambda rows, age: rows[age > 21]),
    "one store's counts stopped": ("stock", lambda rows, age: rows[~_south(rows) | (age > 10)]),
    "counts all 0": ("stock", lambda rows, age: rows.assign(units=rows["units"] * (age > 1))),
    "plans empty": ("plans", lambda rows, age: rows[:0]),
    "plans stopped": ("plans", lambda rows, age: rows[age > 7]),
    "coming plans in cents": (
        "plans",
        lambda rows, age: rows.assign(price=rows["price"].where(age > 0, 100 * rows["price"])),
    ),
}
