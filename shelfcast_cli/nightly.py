"""`train` and `run`: each model in turn, none stopped by another's failure, and then the report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import orjson
import typer
from filelock import FileLock, Timeout
from sqlalchemy import Engine

from shelfcast import store
from shelfcast.dataset import read_dataset
from shelfcast.errors import InputError, ShelfcastError
from shelfcast.model import Model
from shelfcast.result_tables import create_tables
from shelfcast.results import connect_results
from shelfcast.settings import Settings
from shelfcast.write_back import Decision, Run, utc_now, write_run
from shelfcast_cli.champion import champion_card, mending
from shelfcast_cli.contest import contest
from shelfcast_cli.forecasts import forecast

HELD = 3
WORST_FIRST = (ShelfcastError.exit_status, InputError.exit_status, HELD, 0)
WAIT_HOURS = 6
TRAIN_EXTRA = {"huggingface_hub", "keras", "lightgbm", "onnxmltools", "safetensors", "spox", "tensorflow", "tf2onnx"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    run: Run
    exit_status: int


def train_models(settings: Settings, names: list[str]) -> int:
    for name in names:
        settings.model(name)
    with _alone(settings):
        outcomes = [_attempt(settings, name, "train") for name in dict.fromkeys(names or settings.models)]
    _show_summary(outcomes)
    return _worst([outcome.exit_status for outcome in outcomes])


def run_night(settings: Settings) -> int:
    with _alone(settings):
        started_at = utc_now()
        outcomes = [_attempt(settings, name, "run") for name in settings.models]
        _show_summary(outcomes)
        report, report_status = _report(settings)
        exit_status = _worst([report_status, *(outcome.exit_status for outcome in outcomes)])
        _write_summary(settings, started_at, exit_status, outcomes, report)
    return exit_status


@contextmanager
def _alone(settings: Settings) -> Iterator[None]:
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


def _attempt(settings: Settings, name: str, command: str) -> Outcome:
    started_at, results = utc_now(), None
    try:
        results = connect_results(settings)
        create_tables(results)
        run = _night(settings, name, command, results, started_at)
        return Outcome(run, HELD if run.status == "held" else 0)
    except Exception as error:
        failure = _failure(error)
    place = f"models.{name}"
    typer.echo(f"Error: {failure}" if str(failure).startswith(place) else f"Error: {place}: {failure}", err=True)
    run = Run.of(settings.model_folder(name), command, started_at, Decision("failed", str(failure)))
    try:
        if results:
            write_run(results, run)
    except ShelfcastError as error:
        log.warning("The failure could not be recorded in %s", error)
    return Outcome(run, failure.exit_status)


def _night(settings: Settings, name: str, command: str, results: Engine, started_at: datetime) -> Run:
    folder = settings.model_folder(name)
    store.sweep(folder)
    with mending(folder) as repairs:
        normal = champion_card(folder)
        dataset = read_dataset(settings, name)
        decision = contest(settings, dataset, results)
    with store.pointer_lock(folder):
        store.prune(folder, settings.keep_versions)

    card = forecasts = None
    if decision.status != "held" and (live := store.live_folder(folder)):
        card = store.read_card(live)
        if command == "run":
            forecasts = forecast(Model.load(live / "model.onnx"), dataset, normal or card, results, started_at)
    run = Run.of(folder, command, started_at, decision, repairs, len(forecasts.predictions) if forecasts else None)
    write_run(results, run, store.versions(folder), card, forecasts)
    return run


def _report(settings: Settings) -> tuple[dict[str, str | None], int]:
    try:
        from bi_reports.report import write_report

        path = write_report(settings)
    except Exception as error:
        failure = _failure(error)
        typer.echo(f"Error: no report was written. {failure}", err=True)
        return {"path": None, "error": str(failure)}, failure.exit_status
    typer.echo(f"Report: {path}")
    return {"path": str(path), "error": None}, 0


def _failure(error: Exception) -> ShelfcastError:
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


def _worst(exit_statuses: list[int]) -> int:
    return min(exit_statuses, key=WORST_FIRST.index)


def _show_summary(outcomes: list[Outcome]) -> None:
    typer.echo("\nSummary")
    for run in (outcome.run for outcome in outcomes):
        scored = f" Scored {run.rows_scored:,} products." if run.rows_scored is not None else ""
        told = "" if run.status == "failed" and not run.rolled_back else f" {run.message}"
        typer.echo(f"  {run.model}: {run.status}.{told}{scored} Live version: {run.version or 'none'}.")


def _write_summary(
    settings: Settings, started_at: datetime, exit_status: int, outcomes: list[Outcome], report: dict[str, Any]
) -> None:
    summary = {
        "exit_status": exit_status,
        "started_at": started_at,
        "finished_at": utc_now(),
        "models": {each.run.model: asdict(each.run) | {"exit_status": each.exit_status} for each in outcomes},
        "report": report,
    }
    folder = settings.folder / settings.report.folder
    folder.mkdir(parents=True, exist_ok=True)
    options = orjson.OPT_INDENT_2 | orjson.OPT_NAIVE_UTC | orjson.OPT_OMIT_MICROSECONDS | orjson.OPT_APPEND_NEWLINE
    store.replace_file(folder / "last_run.json", orjson.dumps(summary, option=options))
