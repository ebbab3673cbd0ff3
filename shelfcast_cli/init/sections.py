"""A section of the settings that `init` writes."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    """What it was made from, in a sentence."""
    settings: dict[str, Any]
    comments: dict[str, str] = field(default_factory=dict)
    """By setting."""
    fault: str | None = None
    """Why it is written as a comment."""

    @property
    def model(self) -> str | None:
        return self.title.removeprefix("models.") if self.title.startswith("models.") else None

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if value}
