"""`models`, `promote` and `rollback`: showing and moving each model's live version."""

import logging
from pathlib import Path
from typing import Any

import orjson
import typer

from shelfcast.errors import InputError, ShelfcastError, suggestion
from shelfcast.settings import Settings
from shelfcast.store import versions as store
from shelfcast.store.integrity import is_whole, last_whole, readable_card
from shelfcast_cli.plain_table import plain_table

log = logging.getLogger(__name__)


def show_models(settings: Settings, as_json: bool) -> None:
    models = {name: _describe_model(settings, name) for name in settings.models}
    if as_json:
        typer.echo(orjson.dumps(models, option=orjson.OPT_INDENT_2 | orjson.OPT_NAIVE_UTC).decode())
        return
    for name, model in models.items():
        state = f"{model['live']} is live." if model["live"] else "no live version. Run `shelfcast train`."
        typer.echo(f"{name} ({model['task']}): {state}{f' {store.ROLLBACK_NOTICE}' * model['rolled_back']}")
        for line in _version_lines(model["versions"]):
            typer.echo(f"  {line}")


def _describe_model(settings: Settings, name: str) -> dict[str, Any]:
    folder = settings.model_folder(name)
    return {
        "task": settings.model(name).task,
        "live": store.live_version(folder),
        "rolled_back": store.is_rolled_back(folder),
        "versions": [_describe_version(folder, version) for version in reversed(store.versions(folder))],
    }


def _describe_version(folder: Path, version: str) -> dict[str, Any]:
    card, history = readable_card(folder / version), store.history(folder)
    if (card is None or version == store.live_version(folder)) and not is_whole(folder / version):
        return {"version": version, "state": "damaged"}
    if card is None:
        return {"version": version, "state": "outdated"}
    if version in history:
        state = "live" if version == store.live_version(folder) else "earlier"
    else:
        state = "passed" if card.gate.passed else "held"
    return {
        "version": version,
        "state": state,
        "trained_at": card.trained_at,
        "rows": card.rows_used,
        "error": card.validation.scores.error,
        "baseline_error": card.validation.baseline.error,
        "baseline_published": card.validation.baseline_published,
        "reasons": card.gate.reasons,
    }


def _version_lines(versions: list[dict[str, Any]]) -> list[str]:
    if not versions:
        return []
    forms = {"version": "", "state": "", "rows": ",", "error": ".3f", "baseline_error": ".3f"}
    rows = [[format(each[key], form) if key in each else "" for key, form in forms.items()] for each in versions]
    lines = plain_table([key.replace("_", " ") for key in forms], rows, text_columns=2)
    if versions[0]["state"] == "held":
        lines.append(f"{versions[0]['version']} is held: {' '.join(versions[0]['reasons'])}")
    return lines


def promote_version(settings: Settings, name: str, version: str) -> None:
    folder = _trained_folder(settings, name)
    with store.pointer_lock(folder):
        if version not in (stored := store.versions(folder)):
            raise InputError(f'"{name}" has no version "{version}". {suggestion(version, stored[::-1])}')
        if not is_whole(folder / version):
            raise ShelfcastError(f'Version {version} of "{name}" is damaged, so it was not promoted. Choose another.')
        store.make_live(folder, version)
    _announce(settings, name, "promote", f"Version {version} was promoted, and its data is the new normal.")


def roll_back(settings: Settings, name: str) -> None:
    folder = _trained_folder(settings, name)
    with store.pointer_lock(folder):
        live = store.live_version(folder)
        earlier = last_whole(folder, [version for version in store.history(folder) if version != live])
        if earlier is None:
            raise InputError(f'"{name}" has no earlier version to go back to. `shelfcast models` lists what it has.')
        store.go_back_to(folder, earlier)
    _announce(settings, name, "rollback", f"Rolled back from {live} to {earlier}.")


def _trained_folder(settings: Settings, name: str) -> Path:
    settings.model(name)
    if not store.versions(folder := settings.model_folder(name)):
        raise InputError(f'"{name}" has no version yet. Run `shelfcast train {name}`.')
    return folder


def _announce(settings: Settings, name: str, command: str, message: str) -> None:
    """The move is made by now. A database that is down must not stand in the way of a rollback."""
    from shelfcast.results.ownership import open_results
    from shelfcast.results.write_back import Outcome, Run, utc_now, write_run

    folder = settings.model_folder(name)
    run = Run.of(folder, command, utc_now(), Outcome("promoted" if command == "promote" else "waiting", message))
    typer.echo(f"{name}: {run.message} The next `shelfcast run` brings the predictions up to date.")
    try:
        write_run(open_results(settings, name), run, live=readable_card(folder / str(run.version)))
    except ShelfcastError as error:
        log.warning("The result tables do not show this yet. %s", error)
