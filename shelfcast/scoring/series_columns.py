"""The names of a weekly model's own inputs and outputs."""

UNITS, OUT_OF_STOCK, FIRST_WEEK, LOCATION, PRICES = "units", "out_of_stock", "first_week", "location", "prices"
PAST, PLANNED = "past_", "planned_"
"""What stands before `PRICES`, or before a driver's name."""


def past(name: str) -> str:
    return PAST + name


def planned(name: str) -> str:
    return PLANNED + name
