"""How products are trading now: the figures behind reorders, markdowns and the money at stake."""

import pandas as pd

from shelfcast.data.catalog import as_text
from shelfcast.data.dataset import Dataset
from shelfcast.sales.labels import Stage
from shelfcast.sales.trade import Trade
from shelfcast.settings import Settings

FIGURES = ["days_live", "sold", "sold_last_7_days", "first_price", "on_hand", "received", "on_order"]


def in_season(dataset: Dataset) -> pd.DataFrame:
    """One row for each launched product whose window is open, as of the history's last whole day."""
    if dataset.trading is None:
        return pd.DataFrame(columns=["id", "launched_on", *FIGURES])
    names = pd.DataFrame({"id": as_text(dataset.products[dataset.id]), "launched_on": dataset.products["launched_on"]})
    is_open = dataset.trading["stage"] == Stage.IN_SEASON
    return names.join(dataset.trading[FIGURES])[is_open].reset_index(drop=True)


def units_sold(settings: Settings, weeks: int) -> pd.Series:
    """By product code as text: the net units of the history's last `weeks`. Empty without [sales]."""
    trade = Trade(settings)
    recent = trade.sales.since(trade.span[1] + 1 - 7 * weeks if trade.span else 0).frame()
    return recent.groupby("id")["units"].sum().clip(0)
