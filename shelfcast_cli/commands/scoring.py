"""`shelfcast score`: rows from a file or the database, through a model, to a file or the database."""

import logging
import re
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import typer

from shelfcast.columns.lists import lists_as_json
from shelfcast.columns.names import match_columns
from shelfcast.errors import InputError
from shelfcast.files import Hints, Kind, blaming, open_file, typed_batches, write_file
from shelfcast.scoring.manifest import Input
from shelfcast.scoring.model import Model
from shelfcast.scoring.reasons import drivers

Batches = Generator[pd.DataFrame]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreJob:
    config: Path
    model: str
    input_file: Path | None
    sheet: str | None
    table: str | None
    query: str | None
    out: Path | None
    to_table: str | None
    explain: bool
    replace: bool
    hints: Hints

    def __post_init__(self) -> None:
        if sum(map(bool, (self.input_file, self.table, self.query))) != 1:
            raise InputError("Say what to score with one of --input FILE, --table TABLE or --query SQL.")
        if bool(self.out) == bool(self.to_table):
            raise InputError("Say where the answers go with one of --out FILE or --to-table TABLE.")
        if not self.input_file and (self.sheet or self.hints.options):
            raise InputError(f"{min(self.hints.options, default='--sheet')} goes with --input. Leave it out.")

    @property
    def origin(self) -> str:
        return str(self.input_file or (f'Table "{self.table}"' if self.table else "The query"))


def score_rows(job: ScoreJob) -> None:
    _protect_input(job)
    model = Model.load(_model_path(job))
    rows = _file_rows(job.input_file, job, model) if job.input_file else _database_rows(job, model)
    with closing(_one_ahead(_answers(job, model, _one_ahead(rows)))) as answers:
        count, place = (write_file(job.out, answers), str(job.out)) if job.out else _write_to_table(job, answers)
    version = f"{model.manifest.model} {model.manifest.version}"
    typer.echo(f"Scored {count:,} {'row' if count == 1 else 'rows'} with {version} into {place}.")


def _protect_input(job: ScoreJob) -> None:
    paths = [path for path in (job.input_file, job.out) if path and path.exists()]
    if len(paths) == 2 and paths[0].samefile(paths[1]) and not job.replace:
        raise InputError(f"{job.out} is the input file, and the answers would replace its rows. Choose another --out.")


def _model_path(job: ScoreJob) -> Path:
    """A name in the settings comes before a folder of that name."""
    path = Path(job.model)
    if not re.fullmatch(r"[\w-]+", job.model) or (path.exists() and not job.config.exists()):
        return path
    from shelfcast.settings import read_settings
    from shelfcast.store.versions import live_folder

    settings = read_settings(job.config)
    if job.model not in settings.models and path.exists():
        return path
    settings.model(job.model)
    if live := live_folder(settings.model_folder(job.model)):
        return live
    raise InputError(f'The model "{job.model}" has no live version yet. Run `shelfcast train {job.model}` first.')


def _needed(job: ScoreJob, model: Model, present: Sequence[str]) -> dict[str, str]:
    """The model's name for each column of the input that it uses."""
    id_column = model.manifest.id
    with blaming(job.origin):
        names = match_columns(dict.fromkeys([id_column, *(spec.column for spec in model.manifest.inputs)]), present)
        # Names a missing column before any row is read.
        model.prepare(pd.DataFrame(columns=[names.get(column, column) for column in present]))
        if not names:
            raise InputError(f'it has no column "{id_column}", nor any other that the model reads. Add it.')
    if id_column not in names.values():
        log.warning('%s has no column "%s", so only their order ties the answers to its rows.', job.origin, id_column)
    return names


def _file_rows(path: Path, job: ScoreJob, model: Model) -> Batches:
    table = open_file(path, job.sheet)
    names = _needed(job, model, table.columns)
    kinds = {spec.column: _kind(spec) for spec in model.manifest.inputs}
    kinds[model.manifest.id] = "verbatim"
    for batch in typed_batches(table, {column: kinds[name] for column, name in names.items()}, job.hints):
        yield batch.rename(columns=names)


def _kind(spec: Input) -> Kind:
    if spec.key:
        return "verbatim"
    if spec.kind == "number" or spec.kind == "date":
        return spec.kind
    return "numeric" if spec.numeric else "text" if spec.kind == "photo" else "verbatim"


def _database_rows(job: ScoreJob, model: Model) -> Batches:
    from sqlalchemy import select

    from shelfcast.database import explained, read_batches, selectable
    from shelfcast.settings import Source
    from shelfcast_cli.shop_database import open_database

    engine = open_database(job.config)
    option = "--table" if job.table else "--query"
    clause = selectable(engine, Source(table=job.table or None, query=job.query or None), option)
    names = _needed(job, model, clause.c.keys())
    done = 0
    with explained(job.origin):
        for batch in read_batches(engine, select(*(clause.c[name] for name in names))):
            yield batch.rename(columns=names).set_axis(range(done + 1, done + len(batch) + 1))
            done += len(batch)


def _answers(job: ScoreJob, model: Model, rows: Batches) -> Batches:
    photo_folder = (job.input_file.absolute() if job.input_file else job.config.resolve()).parent
    with closing(rows):
        for batch in rows:
            with blaming(job.origin):
                answers = model.score(batch, photo_folder)
                if job.explain:
                    answers = pd.concat([answers, drivers(model, batch, photo_folder)], axis=1)
            yield answers


def _write_to_table(job: ScoreJob, answers: Iterable[pd.DataFrame]) -> tuple[int, str]:
    from shelfcast.database import write_table
    from shelfcast_cli.shop_database import describe_table, open_database

    engine, table = open_database(job.config, create=bool(job.input_file)), job.to_table or ""
    return write_table(
        engine, table, map(lists_as_json, answers), "replace" if job.replace else "fail"
    ), describe_table(engine, table)


def _one_ahead(batches: Batches) -> Batches:
    """Make the next batch while this one is in use. One thread does all of it, as a SQLite connection demands."""
    with ThreadPoolExecutor(1) as worker:
        try:
            coming = worker.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = worker.submit(next, batches, None)
                yield batch
        finally:
            worker.submit(batches.close)
