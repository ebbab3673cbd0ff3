"""Prices that lie far outside the going range for products like them."""

from datetime import date

import numpy as np
import pandas as pd

from shelfcast.decisions.terms import weeks_since
from shelfcast.sales.status import QUIET_WEEKS

FAR = 3
"""A price is far out at this many times the distance to the end of its range, or at half or double that end."""
ON_OFFER = 0.1


def standing(rows: pd.DataFrame) -> pd.Series:
    """From -2, far below its range, through 0, inside it, to 2. `rows` has `price`, `prediction`, `low` and `high`."""
    price, going, low, high = (rows[name] for name in ("price", "prediction", "low", "high"))
    far = (price < np.maximum(going * (low / going) ** FAR, low / 2)) | (
        price > np.minimum(going * (high / going) ** FAR, high * 2)
    )
    return np.sign((price - price.clip(low, high)).round(2)) * (1 + far)


def on_sale(products: pd.DataFrame, levels: pd.DataFrame, now: date) -> pd.DataFrame:
    """Those that have not ended, and have stock or, where that is not known, sales of the last quarter.

    If sales say nothing of any of them, the catalog is all that there is to go by.
    """
    on_hand = levels.groupby("id")["on_hand"].sum(min_count=1).reindex(products.index)
    has_sold = products["last_sold_on"].notna()
    sold_lately = weeks_since(now, products["last_sold_on"]) >= -QUIET_WEEKS
    sells = ((on_hand > 0) & has_sold) | (on_hand.isna() & sold_lately) if has_sold.any() else on_hand != 0
    return products[sells & ~(weeks_since(now, products["ends"]) < 0)]


def reprices(rows: pd.DataFrame) -> pd.DataFrame:
    """Those that are far out, with the `new_price` at the nearer end of the range, and never below cost.

    `rows` also has `cost` and the `regular` price. One that is low because it is on offer was meant to be.
    """
    steps = standing(rows)
    on_offer = (rows["price"] < (1 - ON_OFFER) * rows["regular"]) & (steps < 0)
    new_price = np.fmax(rows["price"].clip(rows["low"], rows["high"]).round(2), rows["cost"])
    moves_towards_range = (new_price - rows["price"]) * steps < 0
    return rows.assign(new_price=new_price)[(steps.abs() == 2) & ~on_offer & moves_towards_range]
