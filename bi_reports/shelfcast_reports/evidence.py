"""All that the report knows of each model, read from the store and the database. Trouble becomes a notice."""

import logging
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from sqlalchemy import Engine

from shelfcast.data.catalog import as_text
from shelfcast.data.dataset import Dataset, read_dataset
from shelfcast.errors import ShelfcastError
from shelfcast.results import reads
from shelfcast.results.ownership import require_own_rows
from shelfcast.results.tables import HOLDOUT, PREDICTIONS, WEEKLY_HOLDOUT
from shelfcast.sales.trade import Trade
from shelfcast.scoring.model import Model
from shelfcast.scoring.runtime import take_rows
from shelfcast.settings import ModelSettings, Settings
from shelfcast.store import versions as store
from shelfcast.store.card import Card
from shelfcast.tasks import Task
from shelfcast_reports.parts import Kind, Notice

BUILT_IN = ("weeks", "known_weeks", "service_level")
KINDS: dict[str, Kind] = {"money": "money", "units": "count", "stars": "decimal"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subject:
    """How the report speaks of a task's models, and what it asks of a good one."""

    title: str
    answer: str
    """What it forecasts."""
    row: str = "product"
    rule: str = "the plain average"
    """The baseline."""
    gains: tuple[float, float] = (0.1, 0.3)
    """The shares of the baseline's error that a rough and a good guide remove."""
    misses: tuple[float, float] = (math.inf, math.inf)
    """Beating the baseline is not enough: a rough and a good guide's typical misses are also under these."""


@dataclass(frozen=True)
class Evidence:
    title: str
    subject: Subject
    settings: ModelSettings
    folder: Path
    results: Engine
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
    dataset: Dataset | None = None
    """None if the table cannot be read, and for a weekly model, whose sections need none."""
    products: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The dataset's products, by id."""

    @property
    def task(self) -> Task:
        return self.settings.definition

    @property
    def kind(self) -> Kind:
        return KINDS[self.task.unit]

    def answers(self, ids: pd.Index) -> pd.DataFrame:
        """The stored answers of those of these products that have any."""
        # A product that was learnt from looks new or unpriced only through the bad data.
        ids = ids.difference(self.holdout.index) if self.held else ids
        return self.stored.loc[ids.intersection(self.stored.index)]

    def inputs(self, ids: Iterable[str]) -> dict[str, Any]:
        return take_rows(self._prepared, self.products.index.get_indexer(ids))

    @cached_property
    def _prepared(self) -> dict[str, Any]:
        """All products at once: by themselves, new ones not yet photographed would look like a wrong photo folder."""
        return self.model.prepare(self.products, self.folder)


def read_evidence(
    settings: Settings, results: Engine, subjects: Mapping[str, Subject], notices: list[Notice]
) -> list[Evidence]:
    """Of the models that have a live version."""
    found = []
    tasks = [model.task for model in settings.models.values()]
    for name, model in sorted(settings.models.items(), key=lambda each: list(subjects).index(each[1].task)):
        subject = subjects[model.task]
        title = subject.title if tasks.count(model.task) == 1 else f"{subject.title} ({name})"
        require_own_rows(results, settings, name)
        runs = reads.read_runs(results, name)
        for last in runs.tail(1).query("command == 'decide'").itertuples():
            notices.append(Notice("bad", "The decisions here are not last night's", last.message))
        run = next(iter(runs[runs["command"].isin(["run", "train"])].tail(1).to_dict("records")), None)
        with noting(f"{title}: left out of this report", notices):
            if live := store.live_folder(settings.model_folder(name)):
                found.append(_read_model(settings, results, live, title, subject, run))
            else:
                why = run["message"] if run else "Run `shelfcast run` to make it."
                notices.append(Notice("warn", f"{title}: no forecast yet", why))
    return found


@contextmanager
def noting(title: str, notices: list[Notice] | None) -> Iterator[None]:
    """Let the report go on without the part that failed, and have it say so, unless the night already has."""
    try:
        yield
    except Exception as error:
        # Only our own messages are known to hold no password, and the report gets mailed.
        ours = isinstance(error, ShelfcastError)
        text = str(error) if ours else f"An unexpected {type(error).__name__}. The log has the details."
        if notices is not None or not ours:
            log.warning("%s. %s", title, text, exc_info=not ours)
        if notices is not None:
            notices.append(Notice("bad", title, text))


def best_of_each(models: Iterable[Evidence]) -> list[Evidence]:
    """Of the models that answer one question about the same products, the most accurate."""
    best: dict[tuple[Any, ...], Evidence] = {}
    for evidence in sorted(models, key=lambda each: (each.held, each.card.validation.scores.error)):
        asked = evidence.settings
        best.setdefault((asked.table, asked.query, asked.target, asked.level, asked.weeks), evidence)
    return list(best.values())


def _read_model(settings: Settings, results: Engine, live: Path, title: str, subject: Subject, run: Any) -> Evidence:
    card, name = store.read_card(live), live.parent.name
    model = settings.model(name)
    # Until the next run, or after a rollback, the live model's answers are for the window that it was trained for.
    trained = {key: card.setting(key) for key in BUILT_IN if card.setting(key) != getattr(model, key)}
    holdout = reads.read_holdout(results, name, card.version, WEEKLY_HOLDOUT if model.definition.by_week else HOLDOUT)
    file = Model.load(live / "model.onnx")
    wanted = ("id", "scored_at", "previous_prediction", *file.manifest.outputs)
    return Evidence(
        title=title,
        subject=subject,
        settings=model.model_copy(update=trained),
        folder=settings.folder,
        results=results,
        card=card,
        model=file,
        # Promoting the held version accepts its data.
        held=bool(run and run["status"] in ("held", "failed") and run["challenger"] != card.version),
        rolled_back=store.is_rolled_back(live.parent),
        last_run=run,
        stored=reads.read_predictions(results, name, [key for key in wanted if key in PREDICTIONS.c]).set_index("id"),
        holdout=holdout.set_index("id"),
    )


def with_dataset(evidence: Evidence, trade: Trade, notices: list[Notice]) -> Evidence:
    if evidence.task.by_week:
        return evidence
    name = evidence.card.model
    # A night that failed on this table has its own notice already.
    with noting(f"{evidence.title}: its products cannot be read", None if evidence.held else notices):
        dataset = read_dataset(trade.settings.model_copy(update={"models": {name: evidence.settings}}), name, trade)
        ids = pd.Index(as_text(dataset.products[dataset.id]), name="id")
        return replace(evidence, dataset=dataset, products=dataset.products.set_axis(ids))
    return evidence
