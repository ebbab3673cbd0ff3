"""Scoring tonight's products with the live version, for the result tables."""

from datetime import datetime

import pandas as pd
from sqlalchemy import Engine

from shelfcast import values
from shelfcast.card import Card
from shelfcast.dataset import Dataset
from shelfcast.launch_forecasts import update_launch_forecasts
from shelfcast.model import Model
from shelfcast.results import read_launch_forecasts, read_predictions
from shelfcast.write_back import Forecasts
from trainer.profiling import measure_drift, read_cells

FEWEST_FOR_DRIFT = 30
MOST_FOR_DRIFT = 100_000


def forecast(model: Model, dataset: Dataset, normal: Card, results: Engine, now: datetime) -> Forecasts:
    """Drift is measured from `normal`, the card of the version that was live when the night began."""
    manifest = model.manifest
    ids = pd.Series(values.texts(dataset.products[dataset.id]), dtype="str")
    previous = read_predictions(results, dataset.name, ("id", "prediction")).set_index("id")["prediction"]
    predictions = model.score(dataset.products, dataset.folder)[list(manifest.outputs)].assign(
        id=ids, version=manifest.version, scored_at=now, weeks=manifest.weeks, previous_prediction=ids.map(previous)
    )
    launches = None
    if manifest.task == "sell_through":
        launches = update_launch_forecasts(read_launch_forecasts(results, dataset.name), dataset, predictions, now)

    unlabelled = dataset.products[~ids.isin(dataset.ids)]
    watched = unlabelled if len(unlabelled) >= FEWEST_FOR_DRIFT else dataset.products
    cells = read_cells(watched.iloc[:: len(watched) // MOST_FOR_DRIFT + 1], normal.inputs)
    drift = measure_drift(normal.profile, cells).assign(checked_at=now, version=normal.version)
    return Forecasts(predictions, drift, launches)
