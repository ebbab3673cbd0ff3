"""`shelfcast.toml`: what it may say, and errors that point at the setting."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, StringConstraints, ValidationError, field_validator, model_validator

from shelfcast.errors import InputError, suggestion
from shelfcast.settings.report import ReportSettings
from shelfcast.settings.section import Section
from shelfcast.tasks import TASKS, Task

ColumnKind = Literal["number", "category", "text", "date", "json", "photo"]
Method = Literal["auto", "linear", "mlp", "gru", "trees"]
ModelName = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$", max_length=60)]
MOST_WEEKS_AHEAD = 52


class Source(Section):
    """Rows in the database: a table or view (`schema.name` too), or a query."""

    table: str | None = None
    query: str | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.table is None) == (self.query is None):
            raise ValueError('give either "table" or "query"')
        return self


class Movements(Source):
    """Units of a product at a time."""

    product: str
    time: str
    units: str
    location: str | None = None


class Sales(Movements):
    price: str | None = None
    exclude: tuple[str, ...] = ()
    """Codes that are no product. A `*` stands for any text."""
    silent_days: int = Field(default=14, ge=1)
    """After this many days without a sale, the feed is taken to have stopped."""


class Stock(Movements):
    """Counts of the units on hand."""


class Plans(Source):
    """What is known ahead, for past and coming weeks. Every column that is not named here is a driver."""

    time: str
    product: str | None = None
    location: str | None = None
    price: str | None = None


class ModelSettings(Source):
    task: str
    id: str
    target: str | None = None
    time: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """Columns to use even though they look as if they give the target away."""
    columns: dict[str, ColumnKind] = Field(default={})
    method: Method = "auto"
    time_limit: float = Field(default=300, gt=0)
    seed: int = Field(default=0, ge=0, lt=2**30)
    inputs: Literal["all", "tabular", "photo"] = "all"
    backbone: str = "resnet18"
    level: str | None = None
    weeks: int = Field(default=6, ge=1, le=104)
    quiet_weeks: int = Field(default=12, ge=0)
    known_weeks: int = Field(default=0, ge=0)
    compare_within: str | None = None
    buy: str | None = None
    service_level: float = Field(default=0.8, ge=0.05, le=0.99)
    sold_out: str | None = None
    """With a ready `target`: the column that is true where the product sold out."""
    country: str | None = None
    replaces: str | None = None

    @property
    def definition(self) -> Task:
        return TASKS[self.task]

    @property
    def labels_from_sales(self) -> bool:
        return self.target is None

    @field_validator("task")
    @classmethod
    def _is_a_task(cls, task: str) -> str:
        if task not in TASKS:
            raise ValueError(f'there is no task "{task}". {suggestion(task, TASKS)}'.removesuffix("."))
        return task

    @model_validator(mode="before")
    @classmethod
    def _with_task_defaults(cls, fields: Any) -> Any:
        task = TASKS.get(str(fields.get("task"))) if isinstance(fields, dict) else None
        return {**task.defaults, **fields} if task else fields

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        if self.target is None and not self.definition.from_sales:
            raise ValueError(f'the task "{self.task}" needs a "target": the column to predict')
        for setting in sorted(self.model_fields_set - self.definition.settings):
            if owner := next((task for task in TASKS.values() if setting in task.settings), None):
                raise ValueError(f'"{setting}" belongs to the task "{owner.name}". Remove it')
        return self

    @model_validator(mode="after")
    def _fits_its_labels(self) -> Self:
        if self.definition.by_week:
            if misplaced := sorted(self.model_fields_set & {"target", "time"}):
                raise ValueError(
                    f'the task "{self.task}" learns from [sales], and takes no "{misplaced[0]}". Remove it'
                )
            if self.weeks > MOST_WEEKS_AHEAD:
                raise ValueError(f'"weeks" must be {MOST_WEEKS_AHEAD} or less, not {self.weeks}')
        if self.known_weeks >= self.weeks:
            raise ValueError(f'"known_weeks" must be less than "weeks" ({self.weeks}), not {self.known_weeks}')
        if self.known_weeks and not self.labels_from_sales:
            raise ValueError('"known_weeks" needs labels from [sales]. Remove "target"')
        if self.sold_out and self.labels_from_sales:
            raise ValueError('"sold_out" goes with a ready "target". Labels from [sales] use [receipts] or [stock]')
        return self


class Settings(Section):
    folder: Path
    """Where the file lies. Relative paths start here."""
    file_name: str = "shelfcast.toml"
    database: str = Field(repr=False)
    results_database: str | None = Field(default=None, repr=False)
    timezone: str | None = None
    store: Path = Path("onnx_models")
    keep_versions: int = Field(default=5, ge=2)
    models: dict[ModelName, ModelSettings] = Field(default={})
    sales: Sales | None = None
    receipts: Movements | None = None
    stock: Stock | None = None
    plans: Plans | None = None
    overrides: Source | None = None
    report: ReportSettings = ReportSettings()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, zone: str | None) -> str | None:
        if zone is not None and zone not in (known := sorted(available_timezones())):
            raise ValueError(f'there is no time zone "{zone}". {suggestion(zone, known)}'.removesuffix("."))
        return zone

    @model_validator(mode="after")
    def _has_sales_for_labels(self) -> Self:
        for name, model in self.models.items():
            if model.labels_from_sales and self.sales is None:
                other = "" if model.definition.by_week else 'a "target", or '
                raise ValueError(f"models.{name} needs {other}a [sales] section to build its labels from")
        return self

    def model(self, name: str) -> ModelSettings:
        if name not in self.models:
            raise InputError(f'The settings have no model "{name}". {suggestion(name, self.models)}')
        return self.models[name]

    def model_folder(self, name: str) -> Path:
        return self.folder / self.store / name


def read_settings(path: Path) -> Settings:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Write it with `shelfcast init`, or name one with --config.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    if "file_name" in fields:
        raise InputError(f"{path}: file_name is not a setting. Remove it.")
    if "folder" in fields:
        raise InputError(f'{path}: folder is not a setting. Did you mean "store", or "folder" under [report]?')
    for key in ("database", "results_database"):
        if url := os.environ.get(f"SHELFCAST_{key.upper()}"):
            fields[key] = url
    try:
        return Settings.model_validate({**fields, "folder": path.resolve().parent, "file_name": path.name})
    except ValidationError as error:
        # A misspelt setting is also a missing one, and the misspelling says more.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{path}: {_explain(first)}") from None


def _explain(problem: Any) -> str:
    place = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    if problem["type"] == "extra_forbidden":
        sections: dict[str, type[Section]] = {
            "models": ModelSettings,
            "sales": Sales,
            "receipts": Movements,
            "stock": Stock,
            "plans": Plans,
            "overrides": Source,
            "report": ReportSettings,
        }
        section = sections.get(problem["loc"][0], Settings)
        return f"{place} is not a setting. {suggestion(problem['loc'][-1], section.model_fields)}"
    if problem["type"] == "missing":
        return f"{place} is missing. Add it."
    rule = problem["msg"].removeprefix("Value error, ")
    shown = problem["type"] != "value_error" and not place.endswith(("database", "query"))
    return f"{place}: " * bool(place) + rule + (f", not {problem['input']!r}." if shown else "." * (rule[-1] != "?"))
