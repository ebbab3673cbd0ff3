"""The `shelfcast` command. Each command imports its work late, so that it pays only for what it uses."""

import logging
import os
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shelfcast.errors import InputError, ShelfcastError

if TYPE_CHECKING:
    from shelfcast.settings import Settings

app = typer.Typer(
    help="Sell-through, price and rating forecasts from your database, each as one ONNX file.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

DEFAULT_CONFIG = Path("shelfcast.toml")
Config = Annotated[Path, typer.Option(metavar="FILE", help="The settings file.")]
ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A model's name in the settings.")]
Replace = Annotated[bool, typer.Option("--replace", help="Overwrite what is there.")]
Sheet = Annotated[str | None, typer.Option(help="The sheet of a workbook that has several.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024, if the file does not show it.")
]
DecimalComma = Annotated[
    bool | None,
    typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234, if the file does not show it."),
]


def _settings(config: Path) -> Settings:
    from shelfcast.settings import read_settings

    return read_settings(config)


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"), config: Config = DEFAULT_CONFIG
) -> None:
    """Make a synthetic shop and run the nightly job on it."""
    from shelfcast_cli.demo.shop import ALL_MODELS, write_shop

    for variable in ("SHELFCAST_DATABASE", "SHELFCAST_RESULTS_DATABASE"):  # the demo must not touch a real database
        os.environ.pop(variable, None)
    run(write_shop(folder, config.name, models=ALL_MODELS))


@app.command("import")
def import_(
    file: Path,
    table: Annotated[str, typer.Option(help="The table to fill.")],
    replace: Replace = False,
    append: Annotated[bool, typer.Option("--append", help="Add the rows to the table.")] = False,
    sheet: Sheet = None,
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Load a CSV, TSV, Excel, Parquet or JSON Lines file into the database."""
    from shelfcast.files import Hints
    from shelfcast_cli.commands.importing import import_file

    if replace and append:
        raise InputError("Give --replace or --append, not both.")
    hints = Hints(day_first, decimal_comma)
    import_file(config, file, table, "replace" if replace else "append" if append else "fail", sheet, hints)


@app.command()
def init(
    database: Annotated[str | None, typer.Option(metavar="URL", envvar="SHELFCAST_DATABASE")] = None,
    replace: Replace = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Look at the database and write commented settings."""
    from shelfcast_cli.init import write_settings

    write_settings(config, database, replace)


@app.command()
def dataset(
    model: ModelName, out: Annotated[Path, typer.Option(metavar="FILE")], config: Config = DEFAULT_CONFIG
) -> None:
    """Write the rows and labels that a model would train on."""
    from shelfcast_cli.commands.dataset import write_dataset

    write_dataset(_settings(config), model, out)


@app.command()
def train(
    models: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...")] = None, config: Config = DEFAULT_CONFIG
) -> None:
    """Train, export and check models, and promote those that pass the gate."""
    from shelfcast_cli.commands.night import train_models

    raise typer.Exit(train_models(_settings(config), models or []))


@app.command()
def backtest(
    model: ModelName,
    at: Annotated[
        list[datetime] | None,
        typer.Option(metavar="DATE", formats=["%Y-%m-%d"], help="A past date, as 2024-07-01. Give it again for more."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each forecast to this file.")] = None,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Train as on past dates, and compare with what happened."""
    from shelfcast_cli.commands.backtest import run_backtest

    run_backtest(_settings(config), model, [moment.date() for moment in at or []], out)


@app.command()
def score(
    model: Annotated[str, typer.Argument(help="A model's name in the settings, or a path to a model.")],
    input_file: Annotated[Path | None, typer.Option("--input", metavar="FILE", help="Score this file.")] = None,
    table: Annotated[str | None, typer.Option(help="Score this table.")] = None,
    query: Annotated[str | None, typer.Option(metavar="SQL", help="Score this query's rows.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the answers to this file.")] = None,
    to_table: Annotated[str | None, typer.Option(help="Write the answers to this table.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Add each row's top drivers.")] = False,
    replace: Replace = False,
    sheet: Sheet = None,
    day_first: DayFirst = None,
    decimal_comma: DecimalComma = None,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Score rows with a model's live version."""
    from shelfcast.files import Hints
    from shelfcast_cli.commands.scoring import ScoreJob, score_rows

    hints = Hints(day_first, decimal_comma)
    score_rows(ScoreJob(config, model, input_file, sheet, table, query, out, to_table, explain, replace, hints))


@app.command()
def report(config: Config = DEFAULT_CONFIG) -> None:
    """Write reports/index.html and reports/report.xlsx."""
    from shelfcast_reports.report import write_report

    typer.echo(f"Report: {write_report(_settings(config))}")


@app.command()
def run(config: Config = DEFAULT_CONFIG) -> None:
    """The nightly job: train, score, write back, report."""
    from shelfcast_cli.commands.night import run_night

    raise typer.Exit(run_night(_settings(config)))


@app.command()
def models(as_json: Annotated[bool, typer.Option("--json")] = False, config: Config = DEFAULT_CONFIG) -> None:
    """Show each model's versions, and which is live."""
    from shelfcast_cli.commands.versions import show_models

    show_models(_settings(config), as_json)


@app.command()
def promote(model: ModelName, version: str, config: Config = DEFAULT_CONFIG) -> None:
    """Make a version live, and accept its data as the new normal."""
    from shelfcast_cli.commands.versions import promote_version

    promote_version(_settings(config), model, version)


@app.command()
def rollback(model: ModelName, config: Config = DEFAULT_CONFIG) -> None:
    """Go back to the version that was live before, until the next promote."""
    from shelfcast_cli.commands.versions import roll_back

    roll_back(_settings(config), model)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except ShelfcastError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(ShelfcastError.exit_status)
