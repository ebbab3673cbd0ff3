"""`card.json`: what a version learnt from, how well it did, and what the gate made of it.

Cards get passed between teams, so they hold no URL, no query text and no value that fewer than five rows share.
"""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson
from pydantic import Field, ValidationError

from shelfcast.data.profile import Profile
from shelfcast.errors import InputError, ShelfcastError
from shelfcast.scoring.manifest import Input, Record
from shelfcast.settings import ModelSettings
from shelfcast.store.validation import Validation

FORMAT = 1


class DamagedCard(ShelfcastError):
    """A card that is missing or torn."""


class UnusableCard(ShelfcastError):
    """A whole card whose fields do not fit this release. Its version is not damaged."""


class Comparison(Record):
    """The challenger's held-out error beside a rival's on the same rows: RMSLE, or the RMS error in stars."""

    rival: str
    """The baseline or the champion."""
    slice: str | None = None
    """Such as `department = Shoes`. None for all rows."""
    rows: int
    error: float
    rival_error: float
    verdict: str
    """One of "better", "worse", and "level" where the difference is slight or within the noise."""


class Gate(Record):
    """What was decided on the night of training. A person may have promoted a held version since."""

    passed: bool
    champion: str | None = None
    """The version that was live that night."""
    data_faults: tuple[str, ...] = ()
    shortfalls: tuple[str, ...] = ()
    """Where the challenger's accuracy fell short."""
    notes: tuple[str, ...] = ()
    comparisons: tuple[Comparison, ...] = ()

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the version was held. Faulty data explains poor accuracy, so it speaks alone."""
        return self.data_faults or self.shortfalls

    def overall(self, rival: str) -> Comparison | None:
        return next((each for each in self.comparisons if each.rival == rival and each.slice is None), None)


class Card(Record):
    """A field that is added, here or in a part, needs a default: stored cards lack it."""

    format: int = FORMAT
    model: str
    task: str
    version: str
    trained_at: datetime
    fingerprint: str = ""
    """A digest of all that training read. While it stays the same, training is skipped."""
    model_sha256: str
    settings: dict[str, Any] = Field(default={})
    """Read them with `setting`."""
    rows_read: int = 0
    rows_used: int = 0
    dropped: dict[str, int] = Field(default={})
    notes: tuple[str, ...] = ()
    inputs: tuple[Input, ...]
    left_out: dict[str, str] = Field(default={})
    profile: Profile
    validation: Validation
    gate: Gate

    def setting(self, name: str) -> Any:
        """As it was in training. A setting that did not exist then has its default."""
        value = self.settings.get(name, ModelSettings.model_fields[name].default)
        return tuple(value) if isinstance(value, list) else value


def parse_card(path: Path) -> Card:
    try:
        return Card.model_validate(card_fields(path))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise UnusableCard(
            f'{path} has no "{field}" that this release can use. `shelfcast train` makes a new version.'
        ) from None


def card_fields(path: Path) -> dict[str, Any]:
    """The card's JSON, which in every release has `format` and `model_sha256`."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        fields = orjson.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(
                f"{path} has format version {fields['format']}, and this release reads {FORMAT}. Upgrade Shelfcast."
            )
        if fields["model_sha256"]:
            return fields
    raise DamagedCard(f"{path} is missing or damaged. `shelfcast train` replaces the version.")
