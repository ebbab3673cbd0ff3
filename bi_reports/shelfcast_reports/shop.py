"""What the report knows of the shop as a whole: its products, their weekly sales and stock, and the decisions."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sqlalchemy import Engine, Table

from shelfcast.data.catalog import as_text, read_catalog
from shelfcast.database import connect, explained
from shelfcast.decisions.advisers import TRADE, describes_products, doubtful_sources, source_of
from shelfcast.decisions.prices import recent_trade
from shelfcast.decisions.status import Status
from shelfcast.monitoring.trade_checks import check_trade
from shelfcast.results.reads import connect_results, read_rows
from shelfcast.results.tables import BACKTESTS, DECISIONS, STOCK
from shelfcast.sales.daily_totals import rows_in
from shelfcast.sales.reading import is_excluded
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.trade import Trade
from shelfcast.sales.weekly import weekly_series
from shelfcast.settings import Settings
from shelfcast_reports.catalog import describe_products, including
from shelfcast_reports.evidence import Evidence, Subject, noting, read_evidence, with_dataset
from shelfcast_reports.outlook import Outlook, read_outlook
from shelfcast_reports.parts import Notice

RECENT_WEEKS = 13
OFF_SALE = (Status.ENDED, Status.DORMANT, Status.NEVER_SOLD, Status.CLOSED)


@dataclass(frozen=True)
class Shop:
    trade: Trade
    models: Sequence[Evidence]
    products: pd.DataFrame
    """By id, the best sellers first. `price` is the one last charged, where that is known."""
    series: WeeklySeries | None
    """None without sales, and while they are in doubt."""
    sales_in_doubt: bool
    outlook: Outlook | None
    decisions: pd.DataFrame
    stock: pd.DataFrame
    backtests: pd.DataFrame

    @property
    def weekly_models(self) -> list[Evidence]:
        return _weekly_models(self.models, self.stock)

    @property
    def locations(self) -> tuple[str, ...]:
        tables = [self.stock, self.decisions, *(part.keys for part in (self.series, self.outlook) if part)]
        return tuple({location for rows in tables for location in rows["location"].unique()} - {""})

    @cached_property
    def selling(self) -> Outlook | None:
        """The forecast without the demand for products that nobody can buy."""
        if self.outlook is None:
            return None
        keys, status = self.outlook.keys, self.stock["status"]
        undated = keys["id"].isin(self.stock.loc[status == Status.NO_LAUNCH_DATE, "id"]).to_numpy()
        off_sale = undated | (rows_in(self.stock[status.isin(OFF_SALE)], keys) >= 0)
        return None if off_sale.all() else self.outlook.take(~off_sale)

    def trait(self, name: str, ids: pd.Series) -> np.ndarray:
        return self.products[name].reindex(ids).to_numpy()


def read_shop(trade: Trade, subjects: Mapping[str, Subject], notices: list[Notice]) -> Shop:
    settings, results = trade.settings, connect_results(trade.settings)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: trade.sales)  # the database adds them up meanwhile; a failure comes again where it is told
        models = read_evidence(settings, results, subjects, notices)
        decisions, stock, backtests = (_of_all(results, table, settings) for table in (DECISIONS, STOCK, BACKTESTS))
        outlook, doubtful = read_outlook(_weekly_models(models, stock)), doubtful_sources(settings, results)
    models = [with_dataset(evidence, trade, notices) for evidence in models]
    series, sales_in_doubt = None, TRADE in doubtful
    if settings.sales and not sales_in_doubt:
        with noting("Sales cannot be read", notices):
            if faults := " ".join(check_trade(trade)):
                sales_in_doubt = True
                notices += [Notice("bad", "Sales are in doubt", faults)] * all(faults not in n.text for n in notices)
            elif trade.sales:
                series = weekly_series(trade, 0)

    products = _products(settings, models, doubtful, notices)
    known = [decisions, stock, *(part.keys for part in (series, outlook) if part)]
    products = including(products, [rows["id"] for rows in known])
    products.update(stock.groupby("id")[["category", "supplier", "price", "cost"]].first())
    if series:
        products.update(recent_trade(trade)["charged"].rename("price"))
    products = _best_sellers_first(including(products, []), series)
    return Shop(trade, models, products, series, sales_in_doubt, outlook, decisions, stock, backtests)


def _of_all(results: Engine, table: Table, settings: Settings) -> pd.DataFrame:
    tables = [read_rows(results, table, name).assign(model=name) for name in settings.models or [""]]
    return pd.concat(tables, ignore_index=True)


def _weekly_models(models: Sequence[Evidence], stock: pd.DataFrame) -> list[Evidence]:
    """The one that orders rest on comes first."""
    deciding = set(stock["model"].unique())
    return sorted((each for each in models if each.task.by_week), key=lambda each: each.card.model not in deciding)


def _products(
    settings: Settings, models: Sequence[Evidence], doubtful: set[object], notices: list[Notice]
) -> pd.DataFrame:
    catalogs = list(_catalogs(settings, models, None if doubtful else notices))  # a failed night has its own notice
    products = describe_products([], settings.report, settings.folder)
    # A column that the settings name is missing by mistake, unless its table is among the night's troubles.
    with noting("Products go by their codes", notices) if doubtful or notices else nullcontext():
        products = describe_products(catalogs, settings.report, settings.folder)
    if any(describes_products(model) and source_of(model) in doubtful for model in settings.models.values()):
        # Prices may now be in cents, so no sum of money is made from the catalog.
        return products.assign(price=np.nan, cost=np.nan)
    return products


def _catalogs(settings: Settings, models: Sequence[Evidence], notices: list[Notice] | None) -> Iterator[pd.DataFrame]:
    """Each table of products, by id: first by SKU, and then as the models with a `level` sum them."""
    tables = {(source_of(model), model.id): name for name, model in settings.models.items()}
    for name in tables.values():
        if describes_products(model := settings.model(name)):
            with noting("The catalog cannot be read", notices), explained(place := f"models.{name}"):
                by_sku = model.model_copy(update={"level": None})
                rows = read_catalog(connect(settings.database, settings.folder), by_sku, place, settings).products
                yield rows.set_axis(as_text(rows[model.id]).array)[~is_excluded(rows[model.id], settings)]
    yield from (each.products for each in models if each.settings.level and each.dataset)


def _best_sellers_first(products: pd.DataFrame, series: WeeklySeries | None) -> pd.DataFrame:
    if series is None:
        return products
    units = pd.Series(np.nansum(series.units[:, -RECENT_WEEKS:], axis=1)).groupby(series.keys["id"]).sum()
    worth = units.reindex(products.index) * products["price"].fillna(1)
    return products.loc[worth.sort_values(ascending=False, kind="stable").index]
