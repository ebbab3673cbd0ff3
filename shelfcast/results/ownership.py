"""Which project a model's rows belong to, where several projects share a database or a model leaves the settings."""

import hashlib
import logging
from dataclasses import asdict, dataclass
from pathlib import Path

from sqlalchemy import Engine, select

from shelfcast.database import explained, read_frame, writing
from shelfcast.database.connections import FILE_DATABASES, parse_url
from shelfcast.errors import InputError
from shelfcast.results.migrations import migrate
from shelfcast.results.reads import connect_results, read_rows, read_runs
from shelfcast.results.tables import BACKTESTS, DECISIONS, OWNERS, PLACE, PREDICTIONS, RUNS, STOCK, WEEKLY
from shelfcast.results.write_back import Run, utc_now, write_run
from shelfcast.settings import Settings

CURRENT_TABLES = (PREDICTIONS, WEEKLY, DECISIONS, STOCK, BACKTESTS)
"""They speak of now. The other tables are a record, which a removed model keeps."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Project:
    """A row of `shelfcast_owners`."""

    settings_file: str
    store: str
    source: str
    """A digest of where it reads from, which tells apart containers that have the same paths."""
    results_file: str
    """Where the tables are in a file, its path. A copy of that file belongs to whoever uses it."""

    @classmethod
    def of(cls, settings: Settings, engine: Engine) -> Project:
        url = parse_url(settings.database)
        return cls(
            settings_file=str(settings.folder / settings.file_name),
            store=str((settings.folder / settings.store).resolve()),
            source=hashlib.sha256(repr((url.username, url.host, url.port, url.database)).encode()).hexdigest(),
            results_file=str(Path(str(engine.url.database)).resolve()) if engine.name in FILE_DATABASES else "none",
        )

    def has(self, model: str, version: str | None) -> bool:
        return version is not None and Path(self.store, model, version).is_dir()


def open_results(settings: Settings, model: str) -> Engine:
    """The results database, ready for this project to write the model's rows."""
    engine = connect_results(settings)
    migrate(engine)
    project = Project.of(settings, engine)
    if require_own_rows(engine, settings, model) != project:
        with explained(PLACE), writing(engine) as connection:
            connection.execute(OWNERS.delete().where(OWNERS.c.model == model))
            connection.execute(OWNERS.insert().values(model=model, **asdict(project)))
    return engine


def require_own_rows(engine: Engine, settings: Settings, model: str) -> Project | None:
    """Refuses a model name that another project writes under. Returns the owner on record, which is this project."""
    project = Project.of(settings, engine)
    owner = _recorded_owner(engine, project, model)
    if owner and not _is_same(project, owner, model, _last_version(engine, model)):
        raise InputError(
            f'models.{model}: the result tables hold a model "{model}" of another project, {owner.settings_file}. '
            f'Rename this model, or name another "results_database". If that project is this one, or is gone, run '
            f"this on the database: DELETE FROM {OWNERS} WHERE model = '{model}'"
        )
    return owner


def retire_removed_models(settings: Settings) -> None:
    """Take the forecasts and advice of this project's models that are no longer in its settings out of the tables."""
    engine = connect_results(settings)
    project = Project.of(settings, engine)
    with explained(PLACE):
        recorded = read_frame(engine, select(RUNS.c.model).distinct())["model"]
    for model in sorted(set(recorded) - set(settings.models)):
        if read_runs(engine, model)["status"].iloc[-1] != "removed" and _was_ours(engine, project, model):
            message = f"The model {model} is no longer in the settings, so its forecasts and advice were removed."
            run = Run(model, "run", utc_now(), utc_now(), "removed", None, None, False, None, message)
            write_run(engine, run, tables=dict.fromkeys(CURRENT_TABLES, ()))
            log.warning("%s Its versions and its record of accuracy stay.", message)


def _is_same(project: Project, owner: Project, model: str, version: str | None) -> bool:
    """A project may move, change its database or lose its store, one at a time. A copy of it is another project."""
    if version is None or (project.store, project.source) == (owner.store, owner.source):
        return True
    return project.has(model, version) and (project.store == owner.store or not owner.has(model, version))


def _was_ours(engine: Engine, project: Project, model: str) -> bool:
    owner, version = _recorded_owner(engine, project, model), _last_version(engine, model)
    if owner and Path(owner.settings_file).exists():  # two settings files may share a store
        return owner.settings_file == project.settings_file and _is_same(project, owner, model, version)
    return project.has(model, version)


def _recorded_owner(engine: Engine, project: Project, model: str) -> Project | None:
    owners = (Project(**row) for row in read_rows(engine, OWNERS, model).to_dict("records"))
    return next((owner for owner in owners if owner.results_file == project.results_file), None)


def _last_version(engine: Engine, model: str) -> str | None:
    versions = read_rows(engine, RUNS, model, RUNS.c.version.is_not(None), only=["version"])["version"]
    return versions.iloc[-1] if len(versions) else None
