"""`shelfcast train` and `shelfcast run`: the night, its summary, and then the report."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

import orjson
import typer

from shelfcast.errors import InputError, ShelfcastError
from shelfcast.results.write_back import utc_now
from shelfcast.sales.trade import Trade
from shelfcast.settings import Settings
from shelfcast.store import versions as store
from shelfcast_cli import training_log
from shelfcast_trainer.nightly import HELD, Attempt, as_failure, run_models, store_lock

WORST_FIRST = (ShelfcastError.exit_status, InputError.exit_status, HELD, 0)


def train_models(settings: Settings, names: list[str]) -> int:
    for name in names:
        settings.model(name)
    with store_lock(settings):
        attempts = run_models(Trade(settings), dict.fromkeys(names or settings.models), "train", training_log)
    _show_summary(attempts)
    return _worst([attempt.exit_status for attempt in attempts])


def run_night(settings: Settings) -> int:
    with store_lock(settings):
        started_at, trade = utc_now(), Trade(settings)
        attempts = run_models(trade, settings.models, "run", training_log)
        _show_summary(attempts)
        report, report_status = _report(trade)
        exit_status = _worst([report_status, *(attempt.exit_status for attempt in attempts)])
        _write_summary(settings, started_at, exit_status, attempts, report)
    return exit_status


def _report(trade: Trade) -> tuple[dict[str, str | None], int]:
    try:
        from shelfcast_reports.report import write_report

        path = write_report(trade.settings, trade)
    except Exception as error:
        failure = as_failure(error)
        typer.echo(f"Error: no report was written. {failure}", err=True)
        return {"path": None, "error": str(failure)}, failure.exit_status
    typer.echo(f"Report: {path}")
    return {"path": str(path), "error": None}, 0


def _worst(exit_statuses: list[int]) -> int:
    return min(exit_statuses, key=WORST_FIRST.index)


def _show_summary(attempts: list[Attempt]) -> None:
    typer.echo("\nSummary")
    for run in (attempt.run for attempt in attempts):
        scored = f" Scored {run.rows_scored:,} products." if run.rows_scored is not None else ""
        told = "" if run.status == "failed" and not run.rolled_back else f" {run.message}"
        typer.echo(f"  {run.model}: {run.status}.{told}{scored} Live version: {run.version or 'none'}.")


def _write_summary(
    settings: Settings, started_at: datetime, exit_status: int, attempts: list[Attempt], report: dict[str, Any]
) -> None:
    summary = {
        "exit_status": exit_status,
        "started_at": started_at,
        "finished_at": utc_now(),
        "models": {each.run.model: asdict(each.run) | {"exit_status": each.exit_status} for each in attempts},
        "report": report,
    }
    folder = settings.folder / settings.report.folder
    folder.mkdir(parents=True, exist_ok=True)
    options = orjson.OPT_INDENT_2 | orjson.OPT_NAIVE_UTC | orjson.OPT_OMIT_MICROSECONDS | orjson.OPT_APPEND_NEWLINE
    store.replace_file(folder / "last_run.json", orjson.dumps(summary, option=options))
