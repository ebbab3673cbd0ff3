"""The end of the night: decide from the models that can be trusted, and write the tables of decisions."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from sqlalchemy import Engine, Table

from shelfcast.data.dataset import Dataset
from shelfcast.decisions import tables
from shelfcast.decisions.advisers import (
    RECENT_AVERAGE,
    Advisers,
    choose_advisers,
    describes_products,
    source_of,
    trusted,
)
from shelfcast.decisions.buys import over_locations
from shelfcast.decisions.demand import QUARTER
from shelfcast.decisions.launches import LaunchBuys, launch_buys
from shelfcast.decisions.overrides import warn_of_unmatched
from shelfcast.decisions.prices import price_history
from shelfcast.decisions.rationing import within_budget
from shelfcast.decisions.replenishment import Basis, Replenishment, replenish
from shelfcast.decisions.repricing import on_sale, reprices
from shelfcast.decisions.shop import catalog_of, read_shop
from shelfcast.decisions.terms import check_horizon
from shelfcast.errors import InputError, ShelfcastError
from shelfcast.monitoring.trade_checks import check_trade
from shelfcast.results.ownership import require_own_rows
from shelfcast.results.reads import read_holdout, read_predictions, read_rows
from shelfcast.results.tables import BACKTESTS, DECISIONS, STOCK
from shelfcast.results.write_back import replace_rows
from shelfcast.sales.daily_totals import no_keys
from shelfcast.sales.forecast import recent_average
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.trade import Trade
from shelfcast.sales.weekly import weekly_series
from shelfcast.scoring.model import Model
from shelfcast.scoring.weekly import forecaster, products_by_id
from shelfcast.settings import Settings
from shelfcast.store.card import Card
from shelfcast.tasks import WEEKLY

SERVICE_LEVEL = cast(float, WEEKLY.defaults["service_level"])
ROUNDED = dict.fromkeys(["value", "cut_value", "weekly_demand", "on_order"], 6)

log = logging.getLogger(__name__)


class DoubtfulTrade(ShelfcastError):
    """Trade failed its checks on a night when no model was held for that."""

    exit_status = 3


def decide_night(settings: Settings, trade: Trade, results: Engine, datasets: Mapping[str, Dataset]) -> None:
    """Call it once tonight's runs are recorded, with the datasets of the models whose night was good.

    The rows of the other models, and of any that share a doubtful source, stay as they are, with their old `as_of`.
    """
    names = [name for name in trusted(settings, results, datasets) if describes_products(settings.model(name))]
    if not names:
        return
    if faults := check_trade(trade):
        raise DoubtfulTrade(" ".join(faults))
    advisers, models = choose_advisers(settings), [name for name in settings.models if _is_own(settings, results, name)]
    names.sort(key=lambda name: name not in advisers.stock)
    night = _Night(trade, results, advisers, {name: datasets[name] for name in names})

    waiting = {*advisers.stock, *advisers.launches, *advisers.prices}.intersection(models).difference(names)
    kept = {table: _kept(results, table, waiting, advisers) for table in (DECISIONS, STOCK, BACKTESTS)}
    committed = kept[DECISIONS].query("action in ['buy', 'reorder']")["value"].sum()
    found = night.decide(None if settings.report.budget is None else max(settings.report.budget - committed, 0))

    rows = {table: pd.concat([*found[table], kept[table]], ignore_index=True) for table in found}
    rows[DECISIONS] = tables.without_conflicts(rows[DECISIONS])
    rows[STOCK] = rows[STOCK].drop_duplicates(["id", "location"])
    replace_rows(results, {(table, name): rows[table][pd.col("model") == name] for table in rows for name in models})


def _is_own(settings: Settings, results: Engine, name: str) -> bool:
    """Another project may write under the same name, which tonight's run of that model has already refused."""
    try:
        require_own_rows(results, settings, name)
    except InputError:
        return False
    return True


def _kept(results: Engine, table: Table, names: set[str], advisers: Advisers) -> pd.DataFrame:
    """The models' old rows, less those for which the recent average no longer stands in."""
    rows = pd.concat(read_rows(results, table, name).assign(model=name) for name in sorted(names) or [""])
    return rows[(rows["version"] != RECENT_AVERAGE) | rows["model"].isin(advisers.stock)]


class _Night:
    def __init__(self, trade: Trade, results: Engine, advisers: Advisers, datasets: Mapping[str, Dataset]) -> None:
        self.trade, self.results, self.advisers, self.datasets = trade, results, advisers, datasets
        self.catalogs = {name: catalog_of(trade.settings, dataset) for name, dataset in datasets.items()}
        self.shop = read_shop(trade, list(self.catalogs.values()))
        self._series = {source_of(each.settings): each.series for each in datasets.values() if each.series}

    def decide(self, budget: float | None) -> dict[Table, list[pd.DataFrame]]:
        names, advisers = list(self.datasets), self.advisers
        launches = [self._buys(name) for name in names if name in advisers.launches]
        unlaunched = {code for each in launches for code in each.orders["id"]}
        stocked = [self._replenishment(name, unlaunched) for name in names if name in advisers.stock]

        funded = within_budget(budget, [each.orders for each in launches] + [each.orders for each in stocked])
        orders = [over_locations(buys, each.places) for buys, each in zip(funded, launches, strict=False)]
        orders += funded[len(launches) :]
        decisions = [
            *map(tables.order_rows, orders),
            *(tables.markdown_rows(each.markdowns) for each in stocked),
            *(tables.reprice_rows(self._reprices(name)) for name in names if name in advisers.prices),
        ]
        found = {
            DECISIONS: decisions,
            STOCK: list(map(tables.stock_rows, orders)),
            BACKTESTS: [each.backtest for each in stocked],
        }
        as_of = np.datetime64(self.trade.now, "s")
        return {table: [rows.round(ROUNDED).assign(as_of=as_of) for rows in frames] for table, frames in found.items()}

    def _replenishment(self, name: str, unlaunched: set[str]) -> Replenishment:
        dataset, shop, card = self.datasets[name], self.shop, self.advisers.cards.get(name)
        series, model = self._history(name), dataset.settings
        warn_of_unmatched(shop.overrides, series.keys, shop.now)
        series = series.take(np.flatnonzero(~series.keys["id"].isin(unlaunched)))
        if model.definition.by_week and card:
            basis, version = self._weekly_basis(dataset, card, series), card.version
        else:
            average = partial(recent_average, weeks=QUARTER)
            service_level = model.service_level if model.definition.by_week else SERVICE_LEVEL
            basis, version = Basis(series, average, service_level), RECENT_AVERAGE
        found = replenish(shop.with_successors(self.catalogs[name], model), basis)
        return Replenishment(*(rows.assign(model=name, version=version) for rows in vars(found).values()))

    def _weekly_basis(self, dataset: Dataset, card: Card, series: WeeklySeries) -> Basis:
        terms = self.shop.terms.loc[series.keys["id"].unique()]
        check_horizon(terms, self.shop.report, dataset.name, card.setting("weeks"))
        model = Model.load(self.trade.settings.model_folder(dataset.name) / card.version / "model.onnx")
        return Basis(
            series=series,
            forecaster=forecaster(model, products_by_id(dataset), dataset.folder),
            service_level=dataset.settings.service_level,
            is_learnt=not card.validation.baseline_published,
            knows_prices=card.validation.price_response,
        )

    def _buys(self, name: str) -> LaunchBuys:
        predictions = read_predictions(self.results, name).set_index("id")
        found = launch_buys(self.shop, self.datasets[name], self.catalogs[name], predictions, self._history(name))
        return replace(found, orders=found.orders.assign(model=name, version=self.advisers.cards[name].version))

    def _reprices(self, name: str) -> pd.DataFrame:
        """A model learns a wrong price along with the right ones, so each is judged by an answer from without it."""
        dataset, version = self.datasets[name], self.advisers.cards[name].version
        going = read_holdout(self.results, name, version).set_index("id")[["prediction", "low", "high"]]
        listed = pd.Series(dataset.target, dataset.ids, name="listed")
        rows = self.shop.terms.join([going, listed], how="inner").join(price_history(self._history(name))["regular"])
        rows = on_sale(rows.assign(price=rows["charged"].fillna(rows["listed"])), self.shop.stock.levels, self.shop.now)
        return reprices(rows).assign(model=name, version=version)

    def _history(self, name: str) -> WeeklySeries:
        """The series of a model's catalog, which models of one table share."""
        dataset = self.datasets[name]
        if (table := source_of(dataset.settings)) not in self._series:
            try:
                self._series[table] = weekly_series(self.trade, 0, self.catalogs[name].index)
            except InputError as error:  # monthly sales, say, which a launch or price model can live with
                log.warning("There are no reorders or markdowns. %s", error)
                nothing = np.empty((0, 0), np.float32)
                self._series[table] = WeeklySeries(no_keys(), self.shop.now, nothing, nothing.astype(bool))
        return dataset.series or self._series[table]
