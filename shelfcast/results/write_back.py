"""Writing the result tables. All that a night says about a model lands in one transaction."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

import pandas as pd
from sqlalchemy import Column, Connection, Engine, Table, select

from shelfcast.database import explained, insert_rows, insert_spooled, spooled, writing
from shelfcast.results.migrations import stored_tables
from shelfcast.results.tables import DRIFT, HOLDOUT, METRICS, PLACE, RUNS, WEEKLY_HOLDOUT
from shelfcast.store import versions as store
from shelfcast.store.card import Card

NIGHTS_KEPT = 400

Status = Literal["promoted", "unchanged", "waiting", "held", "failed", "removed"]
type Rows = pd.DataFrame | Iterable[pd.DataFrame]

log = logging.getLogger(__name__)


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


def utc_now() -> datetime:
    """Without a zone, as the tables hold it."""
    return datetime.now(UTC).replace(tzinfo=None)


def write_holdout(
    engine: Engine, model: str, version: str, holdout: Rows, stored: Collection[str], table: Table = HOLDOUT
) -> None:
    """Add a new version's rows, and remove those of any version that is not `stored`."""
    with spooled(_batches(table, model, version, holdout)) as rows, explained(PLACE), writing(engine) as connection:
        _prune_holdouts(connection, model, stored)
        insert_spooled(connection, table, rows)


def write_run(
    engine: Engine,
    run: Run,
    stored: Collection[str] = (),
    live: Card | None = None,
    tables: Mapping[Table, Rows] | None = None,
) -> None:
    """Record a run, with the live version's metrics. The model's rows of `tables` are replaced, but drift is added.

    Rows without a `version` get the run's. Iterables are drained to disk before the transaction begins, so memory
    stays flat, no lock is held while they are worked out, and they may read the rows that they replace.
    """
    model = run.model
    with _replacing(
        engine, {(table, model): rows for table, rows in (tables or {}).items()}, run.version
    ) as connection:
        insert_rows(connection, RUNS, pd.DataFrame([asdict(run)]))
        if stored:
            _prune_holdouts(connection, model, stored)
        if live is not None:
            connection.execute(METRICS.delete().where(METRICS.c.model == model, METRICS.c.version == live.version))
            insert_rows(connection, METRICS, _metrics(live).assign(model=model))
        for night in (RUNS.c.started_at, METRICS.c.version, DRIFT.c.checked_at):
            _keep_latest(connection, night, model)


def replace_rows(engine: Engine, rows: Mapping[tuple[Table, str], Rows]) -> None:
    """Replace the rows of each table and model, in one transaction and with no run recorded."""
    with _replacing(engine, rows, None):
        pass


@contextmanager
def _replacing(engine: Engine, rows: Mapping[tuple[Table, str], Rows], version: str | None) -> Iterator[Connection]:
    """A transaction in which the rows have been written."""
    with ExitStack() as spools:
        loads = {key: spools.enter_context(spooled(_batches(*key, version, each))) for key, each in rows.items()}
        with explained(PLACE), writing(engine) as connection:
            stored_tables(connection)  # refuses those of a later release
            for (table, model), load in loads.items():
                if table is not DRIFT:
                    connection.execute(table.delete().where(table.c.model == model))
                insert_spooled(connection, table, load)
            yield connection


def _batches(table: Table, model: str, version: str | None, rows: Rows) -> Iterator[pd.DataFrame]:
    unknown: set[str] = set()
    for frame in [rows] if isinstance(rows, pd.DataFrame) else rows:
        unknown.update(frame.columns.difference(table.c.keys()))
        yield frame.filter(table.c.keys()).assign(model=model, version=frame.get("version", version))
    if unknown:
        log.warning("%s: %s has no column for %s, so that is not stored.", model, table, ", ".join(sorted(unknown)))


def _metrics(card: Card) -> pd.DataFrame:
    validation = card.validation
    figures = validation.scores.model_dump() | validation.model_dump(include={"rows", "coverage", "total_ratio"})
    for name, detection in (("flop_auc", validation.flops), ("hit_auc", validation.hits)):
        figures[name] = detection.auc if detection else None
    frame = pd.DataFrame({"value": figures, "baseline": validation.baseline.model_dump()}, dtype=float)
    frame = frame.dropna(subset="value").reset_index(names="metric")
    return frame.assign(version=card.version, trained_at=card.trained_at)


def _prune_holdouts(connection: Connection, model: str, stored: Collection[str]) -> None:
    for table in (HOLDOUT, WEEKLY_HOLDOUT):
        connection.execute(table.delete().where(table.c.model == model, table.c.version.not_in(stored)))


def _keep_latest(connection: Connection, night: Column, model: str) -> None:
    table = night.table
    nights = select(night).where(table.c.model == model).distinct().order_by(night.desc())
    if too_old := connection.scalar(nights.offset(NIGHTS_KEPT).limit(1)):
        connection.execute(table.delete().where(table.c.model == model, night <= too_old))
