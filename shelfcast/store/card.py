"""`card.json`: what a version learnt from, how well it did, and what the gate made of it.

Cards get passed between teams, so they hold no URL, no query text and no value that fewer than five rows share.
"""

from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from shelfcast.data.profile import Profile
from shelfcast.errors import InputError, ShelfcastError
from shelfcast.scoring.manifest import Input, Record
from shelfcast.store.validation import Validation

FORMAT = 1


class DamagedCard(ShelfcastError):
    """A card that cannot be read, as opposed to one from a later release."""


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
    format: int = FORMAT
    model: str
    task: str
    version: str
    trained_at: datetime
    fingerprint: str
    """A digest of all that training read. While it stays the same, training is skipped."""
    model_sha256: str
    settings: dict[str, Any]
    rows_read: int
    rows_used: int
    dropped: dict[str, int]
    notes: tuple[str, ...]
    inputs: tuple[Input, ...]
    left_out: dict[str, str]
    profile: Profile
    validation: Validation
    gate: Gate


def parse_card(path: Path) -> Card:
    try:
        fields = orjson.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(
                f"{path} has format version {fields['format']}, and this release reads {FORMAT}. Upgrade Shelfcast."
            )
        return Card.model_validate(fields)
    except FileNotFoundError, ValueError, KeyError, TypeError:
        raise DamagedCard(f"{path} is missing or damaged. `shelfcast train` replaces the version.") from None
