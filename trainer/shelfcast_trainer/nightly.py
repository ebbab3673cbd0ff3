"""The night: each model in turn, none stopped by another's failure, up to the result tables."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from filelock import FileLock, Timeout
from sqlalchemy import Engine

from shelfcast.data.dataset import Dataset, read_dataset
from shelfcast.decisions.night import decide_night
from shelfcast.errors import InputError, ShelfcastError
from shelfcast.results.ownership import open_results, retire_removed_models
from shelfcast.results.reads import connect_results
from shelfcast.results.write_back import Outcome, Run, utc_now, write_run
from shelfcast.sales.trade import Trade
from shelfcast.scoring.model import Model
from shelfcast.settings import Settings
from shelfcast.store import versions as store
from shelfcast.store.integrity import champion_card, repairing
from shelfcast_trainer.forecasts import forecast
from shelfcast_trainer.observer import Observer
from shelfcast_trainer.promotion.challenger import challenge

HELD = 3
WAIT_HOURS = 6
TRAIN_EXTRA = {"huggingface_hub", "holidays", "keras", "lightgbm", "safetensors", "spox", "tensorflow", "tf2onnx"}

type Command = Literal["train", "run"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Attempt:
    run: Run
    exit_status: int
    dataset: Dataset | None = None
    """After a good night."""


def run_models(trade: Trade, names: Iterable[str], command: Command, observer: Observer) -> list[Attempt]:
    """`train` stops after the gate, and `run` goes on to the result tables. The caller holds `store_lock`."""
    settings = trade.settings
    attempts = [_attempt(settings, name, command, trade, observer) for name in names]
    if command == "train":
        return attempts
    if any(attempt.run.status != "failed" for attempt in attempts):
        retire_removed_models(settings)
    return attempts + _decide(settings, trade, attempts, observer)


@contextmanager
def store_lock(settings: Settings) -> Iterator[None]:
    """One run at a time in a store. The system frees the lock when its holder dies, however it dies."""
    if not settings.models:
        raise InputError("The settings have no model. Add a [models.NAME] section, or run `shelfcast init`.")
    folder = settings.folder / settings.store
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("Another run is using %s. Waiting for it to end.", folder)
        try:
            lock.acquire(timeout=WAIT_HOURS * 3600)
        except Timeout:
            raise ShelfcastError(f"Another run has held {folder} for {WAIT_HOURS} hours. End it.") from None
    try:
        yield
    finally:
        lock.release()


def _attempt(settings: Settings, name: str, command: Command, trade: Trade, observer: Observer) -> Attempt:
    started_at, results = utc_now(), None
    try:
        results = open_results(settings, name)
        run, dataset = _night(settings, name, command, trade, results, started_at, observer)
        return Attempt(run, HELD) if run.status == "held" else Attempt(run, 0, dataset)
    except Exception as error:
        return _failed(settings, name, command, started_at, as_failure(error), results, observer)


def _decide(settings: Settings, trade: Trade, attempts: list[Attempt], observer: Observer) -> list[Attempt]:
    """Nothing, or a failure, which is recorded under the first model whose night was good."""
    datasets = {each.run.model: each.dataset for each in attempts if each.dataset}
    started_at, results = utc_now(), None
    try:
        if datasets:
            results = connect_results(settings)
            decide_night(settings, trade, results, datasets)
    except Exception as error:
        failure = as_failure(error)
        failure = type(failure)(f"No decisions were made. {failure}")
        return [_failed(settings, next(iter(datasets)), "decide", started_at, failure, results, observer)]
    return []


def _failed(
    settings: Settings,
    name: str,
    command: str,
    started_at: datetime,
    failure: ShelfcastError,
    results: Engine | None,
    observer: Observer,
) -> Attempt:
    observer.show_failure(name, failure)
    run = Run.of(settings.model_folder(name), command, started_at, Outcome("failed", str(failure)))
    try:
        if results:
            write_run(results, run)
    except ShelfcastError as error:
        log.warning("The failure could not be recorded in %s", error)
    return Attempt(run, failure.exit_status)


def _night(
    settings: Settings,
    name: str,
    command: Command,
    trade: Trade,
    results: Engine,
    started_at: datetime,
    observer: Observer,
) -> tuple[Run, Dataset]:
    folder = settings.model_folder(name)
    store.sweep(folder)
    with repairing(folder) as repairs:
        normal = champion_card(folder)
        dataset = read_dataset(settings, name, trade)
        outcome = challenge(settings, dataset, results, observer)
    with store.pointer_lock(folder):
        store.prune(folder, settings.keep_versions)

    card = tables = scored = None
    if outcome.status != "held" and (live := store.live_folder(folder)):
        card = store.read_card(live)
        if command == "run":
            tables = forecast(
                trade, Model.load(live / "model.onnx"), dataset, card, normal or card, results, started_at
            )
            scored = len(dataset.products)
    run = Run.of(folder, command, started_at, outcome, repairs, scored)
    write_run(results, run, store.versions(folder), card, tables)
    return run, dataset


def as_failure(error: Exception) -> ShelfcastError:
    match error:
        case ShelfcastError():
            return error
        case ModuleNotFoundError(name=str(module)) if module.partition(".")[0] in TRAIN_EXTRA:
            return InputError(f'Training needs "{module}", which is not installed. Run: pip install "shelfcast[train]"')
        case MemoryError():
            return ShelfcastError("The machine ran out of memory. Free some, or select fewer rows with a query.")
        case OSError():
            return ShelfcastError(str(error))
    log.error("This is a fault in Shelfcast. Please report it:", exc_info=error)
    return ShelfcastError(f"A fault in Shelfcast ({type(error).__name__}). The log has its traceback.")
