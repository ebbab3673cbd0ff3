"""Launches that were deleted from the catalog. Shops delete their flops, and the rest would flatter a new range."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset


def with_deleted_launches(dataset: Dataset) -> Dataset:
    """Adds a row for each, for training. It has its own labels, and the columns of a launch that sold much as it did.

    That launch is the nearest in time on the same side of the median, since a closer match would give the label away.
    """
    deleted = dataset.deleted
    if deleted is None or dataset.times is None:
        return dataset
    units, times = deleted["units"].to_numpy(), deleted["launched_on"].to_numpy("datetime64[D]").astype(float)
    middle, donors = np.median(dataset.target), np.zeros(len(deleted), int)
    for theirs, own in ((dataset.target <= middle, units <= middle), (dataset.target >= middle, units > middle)):
        alike = np.flatnonzero(theirs)[np.argsort(dataset.times[theirs], kind="stable")]
        donors[own] = alike[np.searchsorted(dataset.times[alike], times[own]).clip(max=len(alike) - 1)]

    labels = {str(name): column.to_numpy() for name, column in deleted.drop(columns=["id", "opening"]).items()}
    stand_ins = dataset.rows.take(donors).assign(**labels | {str(dataset.launch_column): labels["launched_on"]})
    ids = deleted["id"].to_numpy(object)
    return replace(
        dataset,
        rows=pd.concat([dataset.rows, stand_ins], ignore_index=True),
        ids=np.append(dataset.ids, ids),
        target=np.append(dataset.target, units),
        sold_out=np.append(dataset.sold_out, deleted["sold_out"]),
        times=np.append(dataset.times, times),
        groups=None if dataset.groups is None else np.append(dataset.groups, ids),
        bought=np.append(dataset.bought, deleted["opening"].where(deleted["opening"] > 0)),
        deleted=None,
    )
