"""`[report]`: how the report is written, and the terms that decisions follow."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from shelfcast.settings.section import Section

type Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _number_or_column(given: Any, as_amount: ValidatorFunctionWrapHandler) -> float | str:
    """A union would report a negative number twice, as a bad number and as a bad name."""
    try:
        return as_amount(given)
    except ValidationError:
        raise ValueError(f"give a number of 0 or more, or the name of a catalog column, not {given!r}") from None


type Term = Annotated[Amount | str, Field(union_mode="left_to_right"), WrapValidator(_number_or_column)]
"""One number for all products, or the catalog column that holds each one's."""


class ReportSettings(Section):
    folder: Path = Path("reports")
    currency: str | None = None
    locale: str = "en_US"
    name: str | None = None
    category: str | None = None
    price: str | None = None
    cost: str | None = None
    lead_weeks: Term = 2
    """With 2, an order placed at the end of week 0 is on sale from the start of week 3."""
    review_weeks: float = Field(default=1, gt=0, le=52)
    pack: Term = 1
    minimum: Term = 0
    holding_cost: Term | None = None
    """For one unit left at one week's end. Without it, orders meet the weekly model's `service_level`."""
    shortage_cost: Term | None = None
    """For one lost sale. Price less cost by default."""
    on_order: str | None = None
    supplier: str | None = None
    ends: str | None = None
    """The column of the last days on sale."""
    warehouse: str | None = Field(default=None, coerce_numbers_to_str=True)
    transfer_weeks: Amount = 1
    budget: Amount | None = None
    """For one night's buys and reorders, at cost."""
