"""Where each product stands in each location tonight: the `status` of `shelfcast_stock`."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np
import pandas as pd


class Status(StrEnum):
    ORDER = "order"
    ENOUGH = "enough"
    TOO_FEW = "too few"
    """Less is needed than is worth a whole lot."""
    WAREHOUSE_SHORT = "warehouse short"
    CUT = "cut by budget"
    NO_COUNT = "no count"
    OLD_COUNT = "old count"
    NEGATIVE_STOCK = "negative stock"
    MARKED_DOWN = "marked down"
    ENDED = "ended"
    NO_ORDERS = "no orders"
    NEVER_SOLD = "never sold"
    DORMANT = "dormant"
    CLOSED = "closed"
    NO_LAUNCH_DATE = "no launch date"


def first_that_applies(rules: Mapping[Status, pd.Series | np.ndarray]) -> pd.Series:
    """For each row, or missing where none does."""
    return pd.Series(np.select(list(rules.values()), list(rules), ""), dtype="str").replace("", np.nan)
