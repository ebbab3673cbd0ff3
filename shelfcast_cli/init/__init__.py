"""`shelfcast init`: look at a database, try out what was guessed, and write it down as settings."""

import logging
import os
import textwrap
import tomllib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit
import typer
from sqlalchemy import URL

from shelfcast.data.dataset import FEWEST_LABELS, read_dataset
from shelfcast.database import connect
from shelfcast.database.connections import parse_url
from shelfcast.errors import InputError
from shelfcast.settings import Settings, read_settings
from shelfcast_cli.init.models import model_sections
from shelfcast_cli.init.movements import movement_sections
from shelfcast_cli.init.sections import Section
from shelfcast_cli.init.shop import find_shop
from shelfcast_cli.init.survey import survey
from shelfcast_trainer.features.kinds import choose_inputs

COMMENT_WIDTH = 100
# Drivers have many names for a secret, so only options that are known to hold none reach the file.
HARMLESS_OPTIONS = {
    *("host", "port", "user", "dbname", "service", "passfile", "unix_socket", "read_default_file", "driver"),
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert"),
    *("ssl_verify_identity", "channel_binding", "target_session_attrs", "application_name", "options"),
    *("charset", "client_encoding", "connect_timeout", "timeout", "mode", "uri", "immutable"),
}
REPORT = """
# The report guesses which columns hold a product's name, category, price and cost.
[report]
# currency = "USD"
"""

log = logging.getLogger(__name__)


def write_settings(config: Path, database: str | None, overwrite: bool) -> None:
    if config.exists() and not overwrite and not _names_only_a_database(config):
        raise InputError(f"{config} already exists. Add --replace to overwrite it, or name another with --config.")
    if not database and not config.exists():
        raise InputError("Name the database: shelfcast init --database sqlite:///shop.db, or set SHELFCAST_DATABASE.")
    folder = config.resolve().parent
    url = _from_folder(parse_url(database), folder) if database else parse_url(read_settings(config).database)
    folder.mkdir(parents=True, exist_ok=True)
    full_url = url.render_as_string(hide_password=False)

    tables = survey(connect(full_url, folder))
    shop = find_shop(tables)
    sections = [*model_sections(shop), *movement_sections(shop)]
    if not sections:
        names = textwrap.shorten(", ".join(str(table.name) for table in tables), 200, placeholder=" ...")
        raise InputError(
            f"No table has an id with a price, units sold or ratings (found: {names}). Write the settings by hand."
            if tables
            else "The database has no tables. Load some with `shelfcast import`."
        )
    sections = _tried_out(sections, full_url, folder)

    harmless = {option: value for option, value in url.query.items() if option in HARMLESS_OPTIONS}
    public_url = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, harmless)
    config.write_text(_heading(public_url, public_url != url) + "".join(map(_written, sections)) + REPORT, "utf-8")
    override = os.environ.get("SHELFCAST_DATABASE")
    _tell(config, sections, needs_secret=public_url != url and not override)
    if override and database and override != database:
        log.warning("SHELFCAST_DATABASE is set, and other commands will use it instead of --database. Check it.")


def _names_only_a_database(config: Path) -> bool:
    with suppress(tomllib.TOMLDecodeError, UnicodeDecodeError):
        return set(tomllib.loads(config.read_text("utf-8-sig"))) <= {"database"}
    return False


def _from_folder(url: URL, folder: Path) -> URL:
    """A SQLite path was typed from the working folder, and will be read from that of the settings."""
    path = Path(url.database or "")
    if url.get_backend_name() != "sqlite" or path.is_absolute() or not path.is_file():
        return url
    return url.set(database=Path(os.path.relpath(path, folder)).as_posix())


def _tried_out(sections: list[Section], url: str, folder: Path) -> list[Section]:
    """Read each model's rows as `run` will. What would stop it is switched off, with the reason."""
    tried = {section.title: section for section in sections}
    for title in [title for title in tried if title.startswith("models.")]:
        while not tried[title].fault:
            try:
                found = _try_model(_settings(list(tried.values()), title, url, folder), title.removeprefix("models."))
            except InputError as error:
                place, _, problem = str(error).partition(": ")
                culprit = place if place in ("receipts", "stock") and not tried[place].fault else title
                tried[culprit] = replace(tried[culprit], fault=problem if place == culprit else str(error))
            else:
                tried[title] = replace(tried[title], about=f"{tried[title].about} {found}")
                break
    models = [section for title, section in tried.items() if title.startswith("models.")]
    if all(model.fault for model in models):  # then none stands in another's way, and `dataset` can show its rows
        for model in models:
            tried[model.title] = replace(
                model, about=f"{model.about} It cannot be trained yet: {model.fault}", fault=None
            )
    return list(tried.values())


def _settings(sections: list[Section], model: str, url: str, folder: Path) -> Settings:
    given = {section.title: _given(section) for section in sections if not section.fault}
    movements = {title: fields for title, fields in given.items() if not title.startswith("models.")}
    models = {model.removeprefix("models."): given[model]}
    return Settings.model_validate({"folder": folder, "database": url, "models": models, **movements})


def _try_model(settings: Settings, name: str) -> str:
    dataset = read_dataset(settings, name)
    if len(dataset.rows) < FEWEST_LABELS:
        dropped = "; ".join(f"{reason}: {count:,}" for reason, count in dataset.dropped.items())
        problem = f"only {len(dataset.rows)} rows have a label{f' ({dropped})' * bool(dropped)}"
        raise InputError(f"models.{name}: {problem}, and training needs {FEWEST_LABELS}.")
    if np.ptp(dataset.target) == 0:
        raise InputError(f"models.{name}: the target is the same in every row.")
    choose_inputs(dataset, {})
    return f"{len(dataset.rows):,} rows have a label."


def _given(section: Section) -> dict[str, Any]:
    return {name: value for name, value in section.settings.items() if value}


def _heading(url: URL, has_secret: bool) -> str:
    secret = "# Whatever may be a password is left out. Set SHELFCAST_DATABASE to the whole URL.\n"
    return (
        "# Written by `shelfcast init`. These are guesses from names, types and keys: read them through.\n"
        "# Each column that is not named here is a feature. `shelfcast train` shows what it takes each one for.\n\n"
        f"{secret * has_secret}{tomlkit.dumps({'database': url.render_as_string()})}"
    )


def _written(section: Section) -> str:
    lines = [f"[{section.title}]"]
    for name, value in _given(section).items():
        line = f"{name} = {_toml(value, multiline=name == 'query')}"
        lines += (f"{line:<30}  # {section.comments[name]}" if name in section.comments else line).split("\n")
    about = section.about + f" Switched off: {section.fault}" * bool(section.fault)
    comments = textwrap.wrap("".join(letter if letter.isprintable() else " " for letter in about), COMMENT_WIDTH)
    lines = [*(f"# {line}" for line in comments), *("# " * bool(section.fault) + line for line in lines)]
    return "\n" + "\n".join(lines) + "\n"


def _toml(value: Any, multiline: bool) -> str:
    if multiline and "'''" not in value and value.replace("\n", "").isprintable():
        return f"'''\n{value}\n'''"
    return tomlkit.item(value).as_string()


def _tell(config: Path, sections: list[Section], needs_secret: bool) -> None:
    for section in sections:
        typer.echo(f"[{section.title}] " + (f"Switched off: {section.fault}" if section.fault else section.about))
    typer.echo(f"\nWrote {config}.")
    if needs_secret:
        typer.echo("It holds no password, so set SHELFCAST_DATABASE to the whole URL.")
    option = "" if config == Path("shelfcast.toml") else f" --config {config}"
    typer.echo(f"Read it through, then: shelfcast run{option}")
