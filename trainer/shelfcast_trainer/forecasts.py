"""Scoring tonight's products with the live version, for the result tables."""

from datetime import datetime

import pandas as pd
from sqlalchemy import Engine

from shelfcast.data.catalog import as_text
from shelfcast.data.dataset import Dataset
from shelfcast.data.profiling import read_cells
from shelfcast.monitoring.drift import measure_drift
from shelfcast.monitoring.launch_forecasts import update_launch_forecasts
from shelfcast.results.reads import read_launch_forecasts, read_predictions
from shelfcast.results.write_back import Forecasts
from shelfcast.scoring.model import Model
from shelfcast.store.card import Card

FEWEST_FOR_DRIFT = 30
MOST_FOR_DRIFT = 100_000


def forecast(model: Model, dataset: Dataset, normal: Card, results: Engine, now: datetime) -> Forecasts:
    """Drift is measured from `normal`, the card of the version that was live when the night began."""
    manifest = model.manifest
    products = dataset.products.set_axis(as_text(dataset.products[dataset.id]).array)  # so that errors name the id
    previous = read_predictions(results, dataset.name, ("id", "prediction")).set_index("id")["prediction"]
    predictions = (
        model.score(products, dataset.folder)[list(manifest.outputs)]
        .assign(previous_prediction=previous.reindex(products.index))
        .assign(version=manifest.version, scored_at=now, weeks=manifest.weeks)
        .reset_index(names="id")
    )
    launches = None
    if dataset.settings.definition.before_launch and manifest.weeks in (None, dataset.settings.weeks):
        launches = update_launch_forecasts(read_launch_forecasts(results, dataset.name), dataset, predictions, now)

    unlabelled = pd.Index(dataset.ids).get_indexer(products.index) < 0
    watched = products[unlabelled] if unlabelled.sum() >= FEWEST_FOR_DRIFT else products
    inputs = [each for each in normal.inputs if each in manifest.inputs]
    cells = read_cells(watched.iloc[:: len(watched) // MOST_FOR_DRIFT + 1], inputs)
    drift = measure_drift(normal.profile, cells).assign(checked_at=now, version=normal.version)
    return Forecasts(predictions, drift, launches)
