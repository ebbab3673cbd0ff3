"""Which model each kind of decision comes from, and whose data can be trusted tonight."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import Engine

from shelfcast.results.reads import read_runs
from shelfcast.settings import ModelSettings, Settings
from shelfcast.store import versions as store
from shelfcast.store.card import Card
from shelfcast.store.integrity import champion_card, readable_card
from shelfcast.tasks import Task

RECENT_AVERAGE = "recent average"
"""The version of decisions that come from no weekly model."""
TRADE = "trade"
LEAST_GAIN = 0.1
"""The share of the plain average's error that a price model must remove before prices are changed on its word."""


@dataclass(frozen=True)
class Advisers:
    """Models by name. Where several answer one question about one table, only the most accurate advises."""

    cards: Mapping[str, Card]
    """Of the live versions."""
    stock: Collection[str]
    """The weekly models, or else one whose table is the catalog and for which the recent average stands in."""
    launches: Collection[str]
    prices: Collection[str]


def describes_products(model: ModelSettings) -> bool:
    """As opposed to their reviews."""
    return model.definition.unit in ("units", "money")


def choose_advisers(settings: Settings) -> Advisers:
    cards = {name: card for name in settings.models if (card := champion_card(settings.model_folder(name)))}

    def best(advises: Callable[[Task], bool]) -> list[str]:
        by_table: dict[object, str] = {}
        for name in sorted(cards, key=lambda name: -_gain(cards[name])):
            if advises((model := settings.model(name)).definition):
                by_table.setdefault(source_of(model), name)
        return list(by_table.values())

    catalogs = [name for name, model in settings.models.items() if describes_products(model)]
    catalogs.sort(key=lambda name: (not settings.model(name).definition.by_week, bool(settings.model(name).target)))
    return Advisers(
        cards=cards,
        stock=best(lambda task: task.by_week) or catalogs[: bool(settings.sales)],
        launches=best(lambda task: task.before_launch),
        prices=[name for name in best(lambda task: task.unit == "money") if _gain(cards[name]) >= LEAST_GAIN],
    )


def trusted(settings: Settings, results: Engine, names: Collection[str]) -> list[str]:
    """Those of the models whose sources nothing has put in doubt."""
    doubtful = doubtful_sources(settings, results)
    return [name for name in names if not doubtful & {TRADE, source_of(settings.model(name))}]


def doubtful_sources(settings: Settings, results: Engine) -> set[object]:
    """What was read by a model whose last night failed, or was held for its data: its `source_of`, and `TRADE`."""
    doubtful = set[object]()
    for name, model in settings.models.items():
        runs, folder = read_runs(results, name).query("command in ['run', 'train']"), settings.model_folder(name)
        for run in runs.tail(1).query("status in ['held', 'failed']").fillna({"challenger": ""}).itertuples():
            card = readable_card(folder / run.challenger) if run.challenger else None
            # A challenger that was merely less accurate says nothing against the data, and a promoted one accepts it.
            if card is None or (card.gate.data_faults and store.live_version(folder) != card.version):
                doubtful |= {source_of(model), *[TRADE] * model.labels_from_sales}
    return doubtful


def source_of(model: ModelSettings) -> tuple[str | None, str | None]:
    return model.table, model.query


def _gain(card: Card) -> float:
    validation = card.validation
    if validation.baseline_published or not validation.baseline.error:
        return 0
    return 1 - validation.scores.error / validation.baseline.error
