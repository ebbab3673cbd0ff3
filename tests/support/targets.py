"""Small targets for the unit tests of learners and calibration."""

import numpy as np

from shelfcast_trainer.learners.target import Target, TobitParams


def column(values):
    return np.asarray(values, float)[:, None]


def target(values, sold_out=False, bought=np.nan, buckets=None, **tobit_params):
    rows = len(values)
    buckets = np.arange(rows) if buckets is None else buckets
    flags, bought = np.broadcast_to(sold_out, rows), column(np.broadcast_to(bought, rows))
    return Target(column(values), flags, bought, buckets, TobitParams(**tobit_params))
