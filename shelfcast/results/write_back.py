"""Writing the result tables. All that a night says about a model lands in one transaction."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from sqlalchemy import Column, Connection, Engine, Table, select

from shelfcast.database import explained, insert_rows
from shelfcast.results.tables import DRIFT, HOLDOUT, LAUNCH_FORECASTS, METRICS, PLACE, PREDICTIONS, RUNS
from shelfcast.store import versions as store
from shelfcast.store.card import Card

NIGHTS_KEPT = 400

Status = Literal["promoted", "unchanged", "waiting", "held", "failed"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    message: str
    challenger: str | None = None


@dataclass(frozen=True)
class Run:
    """A row of `shelfcast_runs`."""

    model: str
    command: str
    started_at: datetime
    finished_at: datetime
    status: Status
    version: str | None
    """The one that was live at the end."""
    challenger: str | None
    rolled_back: bool
    rows_scored: int | None
    message: str

    @classmethod
    def of(
        cls,
        model_folder: Path,
        command: str,
        started_at: datetime,
        outcome: Outcome,
        repairs: Sequence[str] = (),
        rows_scored: int | None = None,
    ) -> Self:
        rolled_back = store.is_rolled_back(model_folder)
        return cls(
            model=model_folder.name,
            command=command,
            started_at=started_at,
            finished_at=utc_now(),
            status=outcome.status,
            version=store.live_version(model_folder),
            challenger=outcome.challenger,
            rolled_back=rolled_back,
            rows_scored=rows_scored,
            message=" ".join([outcome.message, *repairs, *[store.ROLLBACK_NOTICE] * rolled_back]),
        )


@dataclass(frozen=True)
class Forecasts:
    predictions: pd.DataFrame
    drift: pd.DataFrame
    launch_forecasts: pd.DataFrame | None


def utc_now() -> datetime:
    """Without a zone, as the tables hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


def write_holdout(engine: Engine, model: str, version: str, holdout: pd.DataFrame, stored: Collection[str]) -> None:
    """Add a new version's rows, and remove those of any version that is not `stored`."""
    with explained(PLACE), engine.begin() as connection:
        _prune_holdout(connection, model, stored)
        _insert(connection, HOLDOUT, model, holdout.assign(version=version))


def write_run(
    engine: Engine, run: Run, stored: Collection[str] = (), live: Card | None = None, forecasts: Forecasts | None = None
) -> None:
    """Record a run, with the live version's metrics and forecasts unless it was held or failed."""
    with explained(PLACE), engine.begin() as connection:
        _insert(connection, RUNS, run.model, pd.DataFrame([asdict(run)]))
        _keep_latest(connection, RUNS.c.started_at, run.model)
        if stored:
            _prune_holdout(connection, run.model, stored)
        if live is not None:
            connection.execute(METRICS.delete().where(METRICS.c.model == run.model, METRICS.c.version == live.version))
            _insert(connection, METRICS, run.model, _metrics(live))
            _keep_latest(connection, METRICS.c.version, run.model)
        if forecasts is not None:
            _replace(connection, PREDICTIONS, run.model, forecasts.predictions)
            _insert(connection, DRIFT, run.model, forecasts.drift)
            _keep_latest(connection, DRIFT.c.checked_at, run.model)
            if forecasts.launch_forecasts is not None:
                _replace(connection, LAUNCH_FORECASTS, run.model, forecasts.launch_forecasts)


def _metrics(card: Card) -> pd.DataFrame:
    validation = card.validation
    figures = validation.scores.model_dump() | validation.model_dump(include={"rows", "coverage", "total_ratio"})
    for name, detection in (("flop_auc", validation.flops), ("hit_auc", validation.hits)):
        figures[name] = detection.auc if detection else None
    frame = pd.DataFrame({"value": figures, "baseline": validation.baseline.model_dump()}, dtype=float)
    frame = frame.dropna(subset="value").reset_index(names="metric")
    return frame.assign(version=card.version, trained_at=card.trained_at)


def _insert(connection: Connection, table: Table, model: str, rows: pd.DataFrame) -> None:
    insert_rows(connection, table, rows.filter(table.c.keys()).assign(model=model))


def _replace(connection: Connection, table: Table, model: str, rows: pd.DataFrame) -> None:
    connection.execute(table.delete().where(table.c.model == model))
    _insert(connection, table, model, rows)


def _prune_holdout(connection: Connection, model: str, stored: Collection[str]) -> None:
    connection.execute(HOLDOUT.delete().where(HOLDOUT.c.model == model, HOLDOUT.c.version.not_in(stored)))


def _keep_latest(connection: Connection, night: Column, model: str) -> None:
    table = night.table
    nights = select(night).where(table.c.model == model).distinct().order_by(night.desc())
    if too_old := connection.scalar(nights.offset(NIGHTS_KEPT).limit(1)):
        connection.execute(table.delete().where(table.c.model == model, night <= too_old))
