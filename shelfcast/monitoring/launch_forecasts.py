"""Keeping each product's last forecast from before its launch, and settling it when its window has ended."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from shelfcast.columns import values
from shelfcast.data.dataset import Dataset
from shelfcast.results.tables import FORECAST

KEPT_AFTER_WINDOW = timedelta(days=730)


def update_launch_forecasts(
    kept: pd.DataFrame, dataset: Dataset, predictions: pd.DataFrame, now: datetime, baseline: float | None = None
) -> pd.DataFrame:
    """The table's new rows. `predictions` has tonight's rows of `shelfcast_predictions`, one for each product.

    `baseline` is the simple rule's prediction, from the live version's card. A card of release 0.1.0 has none.
    """
    baseline = np.expm1(np.log1p(dataset.target).mean()) if baseline is None else baseline
    weeks = dataset.settings.weeks
    launches = pd.Series(_launch_days(dataset), predictions["id"])
    waiting = ~predictions["id"].isin(dataset.ids) & ~(launches.to_numpy() <= _last_known_day(dataset, now))
    fresh = predictions.loc[waiting, ["id", "version", *FORECAST, "recommended_buy"]]
    fresh = fresh.assign(forecast_at=now, weeks=weeks, baseline=baseline)

    current = (kept["weeks"] == weeks) & (kept["forecast_at"] > now - timedelta(weeks=weeks) - KEPT_AFTER_WINDOW)
    still_open = kept["actual"].isna()
    kept = kept[current & ~(still_open & kept["id"].isin(fresh["id"]))]
    fresh = fresh[~fresh["id"].isin(kept["id"])].reindex(columns=kept.columns).astype(kept.dtypes)
    forecasts = pd.concat([kept, fresh]).set_index("id")

    # Assigned each night, so that a late return or a corrected date reaches the record.
    forecasts.update(pd.DataFrame({"actual": dataset.target, "sold_out": dataset.sold_out}, dataset.ids))
    forecasts.update(launches.astype("datetime64[us]").rename("launched_on"))
    forecasts.loc[forecasts["actual"].notna() & forecasts["settled_at"].isna(), "settled_at"] = now
    return forecasts.reset_index()


def _launch_days(dataset: Dataset) -> np.ndarray:
    column = dataset.launch_column or dataset.settings.time
    days = values.days(dataset.products[column]) if column else np.full(len(dataset.products), np.nan)
    return pd.to_datetime(days, unit="D").to_numpy()


def _last_known_day(dataset: Dataset, now: datetime) -> np.datetime64:
    """Of a launch after this day nothing is known, so tonight's forecast is still one from before it."""
    last_sale = dataset.sales.last_day if dataset.sales else now.date()
    return np.datetime64(min(last_sale, now.date()))
