"""What decisions need to know of the shop beside a forecast, read once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import pandas as pd

from shelfcast.data.catalog import as_text, read_catalog
from shelfcast.data.dataset import Dataset
from shelfcast.database import connect, explained
from shelfcast.decisions.overrides import read_overrides
from shelfcast.decisions.prices import recent_trade
from shelfcast.decisions.stock import Stock, read_stock
from shelfcast.decisions.terms import product_terms
from shelfcast.sales.calendar_days import date_of, day_number, monday_of
from shelfcast.sales.reading import is_excluded
from shelfcast.sales.trade import Trade
from shelfcast.settings import ModelSettings, ReportSettings, Settings


@dataclass(frozen=True)
class Shop:
    report: ReportSettings
    now: date
    """When orders are placed. Weekly data says nothing of the week under way, so there it is that week's Monday."""
    terms: pd.DataFrame
    """By id, with the `recent_trade`. The `price` is the one last charged, or else the catalog's."""
    stock: Stock
    overrides: pd.DataFrame
    closed_locations: Sequence[str] = ()

    def with_successors(self, catalog: pd.DataFrame, model: ModelSettings) -> Self:
        """Where the model has `replaces`, each successor holds its predecessor's stock."""
        predecessors = as_text(catalog[model.replaces]).to_dict() if model.replaces else {}
        return replace(self, stock=self.stock.handed_over(predecessors))


def read_shop(trade: Trade, catalogs: Sequence[pd.DataFrame]) -> Shop:
    return Shop(
        report=trade.settings.report,
        now=date_of(monday_of(day_number(trade.now))) if trade.is_weekly else trade.now,
        terms=read_terms(trade, catalogs),
        stock=read_stock(trade),
        overrides=read_overrides(trade.settings),
        closed_locations=trade.closed_locations,
    )


def read_terms(trade: Trade, catalogs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    terms = product_terms(catalogs, trade.settings.report).join(recent_trade(trade))
    return terms.assign(price=terms["charged"].fillna(terms["price"]))


def catalog_of(settings: Settings, dataset: Dataset) -> pd.DataFrame:
    """A model's table by the id that is ordered and sold, which with a `level` is a size's."""
    model, rows, place = dataset.settings, dataset.products, f"models.{dataset.name}"
    if model.level:
        with explained(place):
            engine = connect(settings.database, settings.folder)
            rows = read_catalog(engine, model.model_copy(update={"level": None}), place, settings).products
    return rows.set_axis(as_text(rows[model.id]).array)[~is_excluded(rows[model.id], settings)]
