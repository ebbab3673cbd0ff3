"""How products are trading now: the figures behind reorders, markdowns and the money at stake."""

import numpy as np
import pandas as pd
from sqlalchemy import Double, cast, func, select

from shelfcast.columns.values import days, numbers
from shelfcast.data.catalog import as_text
from shelfcast.data.dataset import Dataset
from shelfcast.database import connect, explained, read_frame, reading
from shelfcast.sales.daily_totals import Flaw, exactly, lines_of
from shelfcast.sales.labels import Stage, day_number
from shelfcast.settings import Settings

FIGURES = ["days_live", "sold", "sold_last_7_days", "recent_price", "first_price", "on_hand", "received", "on_order"]


def in_season(dataset: Dataset) -> pd.DataFrame:
    """One row for each launched product whose window is open, as of the history's last whole day."""
    if dataset.trading is None:
        return pd.DataFrame(columns=["id", "launched_on", *FIGURES])
    names = pd.DataFrame({"id": as_text(dataset.products[dataset.id]), "launched_on": dataset.products["launched_on"]})
    is_open = dataset.trading["stage"] == Stage.IN_SEASON
    return names.join(dataset.trading[FIGURES])[is_open].reset_index(drop=True)


def units_sold(settings: Settings, weeks: int) -> pd.Series:
    """By product code as text: the net units of the history's last `weeks`. Empty without [sales]."""
    nothing = pd.Series([], pd.Index([], dtype="str"), float)
    if settings.sales is None:
        return nothing
    engine = connect(settings.database, settings.folder)
    with explained("sales"):
        lines = lines_of(engine, settings.sales, "sales")
        with reading(engine) as connection:
            spellings = pd.Series(connection.scalars(select(lines.day).distinct()).all(), dtype=object)
        day = pd.Series(days(spellings.rename(settings.sales.time)))
        past = day[day <= day_number(None)]
        recent = spellings[past.index[past > past.max() - 7 * weeks]]
        if recent.empty:
            return nothing
        totals = read_frame(
            engine,
            select(lines.code.label("code"), cast(func.sum(lines.units), Double).label("units"))
            .where(lines.day.between(recent.min(), recent.max()), lines.flaw == Flaw.NONE.value)
            .group_by(*exactly(engine, lines.code)),
        )
    return pd.Series(numbers(totals["units"])).groupby(as_text(totals["code"])).sum().pipe(np.maximum, 0)
