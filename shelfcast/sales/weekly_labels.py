"""A weekly model's labels: its series, and for each product the level that a new one like it would start from."""

import numpy as np
import pandas as pd

from shelfcast.data.catalog import Catalog, as_text
from shelfcast.sales.daily_totals import is_among
from shelfcast.sales.labels import Labels
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.status import QUIET_WEEKS, statuses
from shelfcast.sales.trade import Trade
from shelfcast.sales.weekly import weekly_series
from shelfcast.settings import ModelSettings

LAUNCH_WEEKS = ModelSettings.model_fields["weeks"].default
"""How long a product counts as in its window, for a model that has none."""


def build_weekly_labels(trade: Trade, model: ModelSettings, catalog: Catalog) -> Labels:
    ids = catalog.positions.index
    replaces = dict(zip(ids, as_text(catalog.products[model.replaces]), strict=True)) if model.replaces else {}
    series = weekly_series(trade, model.weeks, ids, replaces)
    products = _by_series(series).groupby(series.keys["id"])
    totals = products[["units", "weeks"]].sum().reindex(ids)
    units = (totals["units"] / totals["weeks"]).to_numpy()

    # Only a product that was replaced has no series.
    replaced = totals["weeks"].isna().to_numpy()
    age, quiet = products["age"].max().reindex(ids).to_numpy(), products["quiet"].min().reindex(ids).to_numpy()
    counts = trade.stock.latest()
    in_stock = is_among(ids, counts["id"][counts["units"] > 0])
    unsold = np.isnan(age) & ~replaced
    return Labels(
        columns=pd.DataFrame({"units": units}),
        unusable={"no sales yet": unsold, "replaced by a successor": replaced},
        status=statuses(
            unlaunched=unsold,
            in_window=(age < LAUNCH_WEEKS) & (age < series.past_weeks),
            ended=replaced | ((quiet >= QUIET_WEEKS) & ~in_stock),
        ),
        series=series,
    )


def _by_series(series: WeeklySeries) -> pd.DataFrame:
    """The units and weeks in stock from each one's first sale to its last, and the weeks since each of those two."""
    sold = series.units > 0
    since_first = np.logical_or.accumulate(sold, axis=1)
    until_last = np.logical_or.accumulate(sold[:, ::-1], axis=1)[:, ::-1]
    selling = since_first & until_last & ~np.isnan(series.units)
    in_stock = selling & ~series.out_of_stock
    counted = np.where(in_stock.any(axis=1, keepdims=True), in_stock, selling)
    has_sold = np.where(sold.any(axis=1), 1, np.nan)
    return pd.DataFrame(
        {
            "units": series.units.sum(axis=1, where=counted, dtype=float),
            "weeks": counted.sum(axis=1),
            "age": since_first.sum(axis=1) * has_sold,
            "quiet": (~until_last).sum(axis=1) * has_sold,
        }
    )
