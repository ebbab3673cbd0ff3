"""All that the report knows of each model, read from the store and the database. Trouble becomes a notice."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset, read_dataset
from shelfcast.errors import ShelfcastError
from shelfcast.results import reads
from shelfcast.scoring import reasons
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import take_rows
from shelfcast.settings import ModelSettings, Settings
from shelfcast.store import versions as store
from shelfcast.store.card import Card
from shelfcast_reports.catalog import describe_products
from shelfcast_reports.parts import Notice

EXPLAINED_ROWS = 2_000
BUILT_IN = ("weeks", "known_weeks", "service_level")
SUBJECTS = {"sell_through": "Demand", "price": "Price", "rating": "Rating"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evidence:
    title: str
    settings: ModelSettings
    folder: Path
    card: Card
    model: Model
    held: bool
    """The last night was held back or failed, so tonight's data must not be scored."""
    rolled_back: bool
    last_run: dict[str, Any] | None
    stored: pd.DataFrame
    """The last good night's answers, by id."""
    holdout: pd.DataFrame
    """By id."""
    launches: pd.DataFrame
    drift: pd.DataFrame
    dataset: Dataset | None = None
    """None if the table cannot be read."""
    products: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The dataset's products, by id."""
    catalog: pd.DataFrame = field(default_factory=pd.DataFrame)

    def answers(self, ids: pd.Index, at_launch: bool = False) -> pd.DataFrame:
        """The live model's answers, or while it is held the stored ones of those products that have any."""
        outputs = list(self.model.manifest.outputs)
        if self.held or ids.empty:
            # A product that was learnt from looks new or unpriced only through the bad data.
            return self.stored.loc[ids.intersection(self.stored.index).difference(self.holdout.index), outputs]
        weeks = reasons.driver_inputs(self.model.manifest).get(reasons.SALES_SO_FAR, []) if at_launch else []
        return pd.DataFrame(self.model.answer(reasons.blanked(self.inputs(ids), weeks)), ids, outputs)

    def reasons(self, ids: pd.Index) -> pd.Series:
        """The drivers of the first products, one to a line."""
        if self.held or ids.empty:
            return pd.Series(dtype="str")
        ids = ids[:EXPLAINED_ROWS]
        keys = {source.label: " ".join(source.key) for source in self.card.inputs if source.key}
        drivers = reasons.strongest(reasons.effects(self.model, self.inputs(ids)).rename(columns=keys), self.card.task)
        lines = ["\n".join(line for line in row if isinstance(line, str)) or None for row in drivers.to_numpy()]
        return pd.Series(lines, ids, dtype="str").str.replace("_", " ")

    def inputs(self, ids: pd.Index | np.ndarray) -> dict[str, Any]:
        return take_rows(self._prepared, self.products.index.get_indexer(ids))

    @cached_property
    def _prepared(self) -> dict[str, Any]:
        """All products at once: by themselves, new ones not yet photographed would look like a wrong photo folder."""
        return self.model.prepare(self.products, self.folder)


def read_evidence(settings: Settings, notices: list[Notice]) -> list[Evidence]:
    found = []
    for name in sorted(settings.models, key=lambda name: list(SUBJECTS).index(settings.model(name).task)):
        title = _title(settings, name)
        with noting(f"{title}: left out of this report", notices):
            if evidence := _read_model(settings, name, title, notices):
                found.append(evidence)
    return [_without_suspect_prices(evidence, found) for evidence in found]


@contextmanager
def noting(title: str, notices: list[Notice]) -> Iterator[None]:
    """Let the report go on without the part that failed, and have it say so."""
    try:
        yield
    except Exception as error:
        # Only our own messages are known to hold no password, and the report gets mailed.
        ours = isinstance(error, ShelfcastError)
        text = str(error) if ours else f"An unexpected {type(error).__name__}. The log has the details."
        log.warning("%s. %s", title, text, exc_info=not ours)
        notices.append(Notice("bad", title, text))


def best_of_each(models: Iterable[Evidence], in_season: bool = False) -> list[Evidence]:
    """Of the models that answer one question about the same products, the most accurate.

    In season that is the one that sees the most weeks of sales.
    """

    def rank(each: Evidence) -> tuple[float, ...]:
        return each.held, -each.settings.known_weeks * in_season, each.card.validation.scores.error

    best: dict[tuple[Any, ...], Evidence] = {}
    for evidence in sorted(models, key=rank):
        asked = evidence.settings
        best.setdefault((asked.table, asked.query, asked.target, asked.level, asked.weeks), evidence)
    return list(best.values())


def _read_model(settings: Settings, name: str, title: str, notices: list[Notice]) -> Evidence | None:
    engine, folder = reads.connect_results(settings), settings.model_folder(name)
    runs = reads.read_runs(engine, name)
    last_run = next(iter(runs[runs["command"].isin(["run", "train"])].tail(1).to_dict("records")), None)
    if (live := store.live_folder(folder)) is None:
        why = last_run["message"] if last_run else "Run `shelfcast run` to make it."
        notices.append(Notice("warn", f"{title}: no forecast yet", why))
        return None
    card = store.read_card(live)
    settings = _as_trained(settings, name, card)
    evidence = Evidence(
        title=title,
        settings=settings.model(name),
        folder=settings.folder,
        card=card,
        model=Model.load(live / "model.onnx"),
        # Promoting the held version accepts its data.
        held=bool(last_run and last_run["status"] in ("held", "failed") and last_run["challenger"] != card.version),
        rolled_back=store.is_rolled_back(folder),
        last_run=last_run,
        stored=reads.read_predictions(engine, name).set_index("id"),
        holdout=reads.read_holdout(engine, name, card.version).set_index("id"),
        launches=reads.read_launch_forecasts(engine, name),
        drift=reads.read_drift(engine, name),
    )
    # A night that failed on this table has its own notice already.
    with noting(f"{title}: its products cannot be read", [] if evidence.held else notices):
        dataset = read_dataset(settings, name)
        catalog = describe_products(dataset, settings.report)
        return replace(evidence, dataset=dataset, products=dataset.products.set_axis(catalog.index), catalog=catalog)
    return evidence


def _as_trained(settings: Settings, name: str, card: Card) -> Settings:
    """Until the next run, or after a rollback, the live model's answers are for the window that it was trained for."""
    model = settings.model(name)
    trained = {key: card.settings[key] for key in BUILT_IN if card.settings[key] != getattr(model, key)}
    return settings.model_copy(update={"models": {name: model.model_copy(update=trained)}})


def _without_suspect_prices(evidence: Evidence, everyone: Iterable[Evidence]) -> Evidence:
    """A hold may mean that a table's prices are now in cents, so no sum of money is made from that table."""
    source = evidence.settings.table, evidence.settings.query
    if any(other.held and (other.settings.table, other.settings.query) == source for other in everyone):
        return replace(evidence, catalog=evidence.catalog.assign(price=float("nan"), cost=float("nan")))
    return evidence


def _title(settings: Settings, name: str) -> str:
    task = settings.model(name).task
    alone = sum(model.task == task for model in settings.models.values()) == 1
    return SUBJECTS[task] if alone else f"{SUBJECTS[task]} ({name})"
