"""What a model file tells its host: which columns it takes, as which tensors, and what it answers."""

from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Literal, Self

import orjson
from pydantic import BaseModel, ConfigDict

from shelfcast.errors import InputError
from shelfcast.tasks import TASKS

METADATA_KEY = "shelfcast.manifest"
FORMAT = 1
SERIES_FORMAT = 2
"""Of files with series. The others stay in format 1, so that hosts of the first release keep loading them."""

InputKind = Literal["number", "date", "category", "text", "photo", "series"]


class Record(BaseModel):
    """A frozen part of a stored JSON document."""

    model_config = ConfigDict(frozen=True)


class Input(Record):
    """One input tensor, and the column that fills it."""

    name: str
    column: str
    kind: InputKind
    key: tuple[str, ...] = ()
    """The path of a key, where the column holds JSON."""
    numeric: bool = False
    """The category was numbers or booleans in training, so the texts "3.0" and "true" mean 3 and 1."""
    optional: bool = False
    """The column may be absent: `buy`, the known weeks and the launch date."""
    today_if_missing: bool = False
    flag: str | None = None
    """For a photo, the `bool[rows]` input that is true where the row has one."""
    ahead: bool = False
    """A series that starts at week 1, and is padded behind."""
    width: int | None = None
    """Of a series, the most weeks that the model reads."""

    @property
    def label(self) -> str:
        return ".".join((self.column, *self.key))


class Embedding(Record):
    """The `float32[rows, width]` output of the photo backbone."""

    name: str
    width: int
    backbone: str
    digest: str
    """Identifies the graph from pixels to embedding, for caches."""


class Provenance(Record):
    shelfcast: str
    trained_at: str
    rows: int
    learners: tuple[str, ...]

    @classmethod
    def now(cls, rows: int, learners: Iterable[str]) -> Self:
        moment = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(shelfcast=version("shelfcast"), trained_at=moment, rows=rows, learners=tuple(learners))


class Manifest(Record):
    format: int = FORMAT
    model: str
    version: str
    task: str
    id: str
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]
    """The answers, each `float64[rows]` or with series `float64[rows, weeks]`, in the order that they are shown."""
    embedding: Embedding | None = None
    weeks: int | None = None
    service_level: float | None = None
    provenance: Provenance


def read_manifest(metadata: dict[str, str], origin: str) -> Manifest:
    if METADATA_KEY not in metadata:
        raise InputError(f"{origin} is an ONNX file, but not a Shelfcast model. Use one that `shelfcast train` wrote.")
    fields = orjson.loads(metadata[METADATA_KEY])
    if fields.get("format") not in (FORMAT, SERIES_FORMAT):
        raise InputError(
            f"{origin} has format version {fields.get('format')}, and this release reads up to {SERIES_FORMAT}. "
            "Upgrade Shelfcast."
        )
    if fields.get("task") not in TASKS:
        raise InputError(f'{origin} was made by a newer release, for the task "{fields["task"]}". Upgrade Shelfcast.')
    return Manifest.model_validate(fields)
