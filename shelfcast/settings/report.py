"""`[report]`: how the report is written, and the terms that advice follows."""

from pathlib import Path

from pydantic import Field

from shelfcast.settings.section import Section


class ReportSettings(Section):
    folder: Path = Path("reports")
    currency: str | None = None
    locale: str = "en_US"
    name: str | None = None
    category: str | None = None
    price: str | None = None
    cost: str | None = None
    lead_weeks: float = Field(default=2, ge=0)
