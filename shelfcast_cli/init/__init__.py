"""`shelfcast init`: look at a database, try out what was guessed, and write it down as settings."""

import logging
import os
import textwrap
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
import typer
from sqlalchemy import URL

from shelfcast.database import connect
from shelfcast.database.connections import FILE_DATABASES, parse_url
from shelfcast.errors import InputError
from shelfcast.settings import read_settings
from shelfcast_cli.init.models import model_sections
from shelfcast_cli.init.movements import movement_sections
from shelfcast_cli.init.plans import plan_sections
from shelfcast_cli.init.sections import Section
from shelfcast_cli.init.shop import find_shop
from shelfcast_cli.init.shortcomings import nothing_found, unused_sales
from shelfcast_cli.init.survey import survey
from shelfcast_cli.init.tidying import tidied
from shelfcast_cli.init.trial import tried_out

COMMENT_WIDTH = 100
# Drivers have many names for a secret, so only options that are known to hold none reach the file.
HARMLESS_OPTIONS = {
    *("host", "port", "user", "dbname", "service", "passfile", "unix_socket", "read_default_file", "driver"),
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert"),
    *("ssl_verify_identity", "channel_binding", "target_session_attrs", "application_name", "options"),
    *("charset", "client_encoding", "connect_timeout", "timeout", "mode", "uri", "immutable"),
}
CURRENCY = '# currency = "USD"\n'
"""It closes [report], which comes last."""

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

    tables = tidied(survey(connect(full_url, folder)))
    shop = find_shop(tables)
    if not (models := model_sections(shop)):
        raise InputError(nothing_found(tables))
    *models, report = models
    sections = tried_out([*models, *movement_sections(shop), *plan_sections(tables, shop), report], full_url, folder)
    for problem in unused_sales(tables, shop):
        log.warning("%s", problem)

    harmless = {option: value for option, value in url.query.items() if option in HARMLESS_OPTIONS}
    public_url = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, harmless)
    config.write_text(_heading(public_url, public_url != url) + "".join(map(_written, sections)) + CURRENCY, "utf-8")
    override = os.environ.get("SHELFCAST_DATABASE")
    _tell(config, sections, needs_secret=public_url != url and not override)
    if override and database and override != database:
        log.warning("SHELFCAST_DATABASE is set, and other commands will use it instead of --database. Check it.")


def _names_only_a_database(config: Path) -> bool:
    with suppress(tomllib.TOMLDecodeError, UnicodeDecodeError):
        return set(tomllib.loads(config.read_text("utf-8-sig"))) <= {"database"}
    return False


def _from_folder(url: URL, folder: Path) -> URL:
    """The path of a database file was typed from the working folder, and will be read from that of the settings."""
    path = Path(url.database or "")
    if url.get_backend_name() not in FILE_DATABASES or path.is_absolute() or not path.is_file():
        return url
    return url.set(database=Path(os.path.relpath(path, folder)).as_posix())


def _heading(url: URL, has_secret: bool) -> str:
    secret = "# Whatever may be a password is left out. Set SHELFCAST_DATABASE to the whole URL.\n"
    return (
        "# Written by `shelfcast init`. These are guesses from names, types and keys: read them through.\n"
        "# Each column that is not named here is a feature. `shelfcast train` shows what it takes each one for.\n\n"
        f"{secret * has_secret}{tomlkit.dumps({'database': url.render_as_string()})}"
    )


def _written(section: Section) -> str:
    lines = [f"[{section.title}]"]
    for name, value in section.given.items():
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
