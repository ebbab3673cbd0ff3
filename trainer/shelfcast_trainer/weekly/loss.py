"""What the weekly network minimises."""

from typing import Any

import numpy as np

from shelfcast.sales.forecast import TOTAL_LEVELS
from shelfcast_trainer.learners.keras_runtime import tf

GRID = np.array([0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97], np.float32)
"""The quantiles that the network learns. Those that are not published tell how far a sell-out's demand reached."""


def demand_loss(mean: Any, quantiles: Any, totals: Any, actual: Any, sold_out: Any, weights: Any) -> Any:
    """Has the gradients of the pinball loss and of Poisson's. A sold-out week counts as all the demands above it."""
    known = 1 - tf.cast(tf.math.is_nan(actual), tf.float32)
    actual = tf.where(known > 0, actual, 0.0)
    above = tf.cast(quantiles > actual, tf.float32)
    bands = np.diff([0, *(GRID[1:] + GRID[:-1]) / 2, 1]).astype(np.float32)
    beyond = tf.reduce_sum(tf.cast(quantiles >= actual, tf.float32) * bands, axis=2, keepdims=True)
    # Of the demands above a sell-out, the share that each quantile passes.
    passed = tf.nn.relu(1 - (1 - GRID) / (beyond + 1e-6))
    pinball = tf.where(sold_out, above * passed, above) - GRID
    likely = tf.reduce_sum(above * bands * quantiles, axis=2, keepdims=True) / (beyond + 1e-6)
    demand = tf.where(sold_out, tf.maximum(likely, actual), actual)
    informative = known * (1 - tf.cast(sold_out & (actual <= 0), tf.float32))

    # The weeks that are known stand for the running total, unless too many are missing.
    expected = tf.stop_gradient(tf.cumsum(mean * informative, axis=1))
    weeks = tf.cumsum(informative, axis=1)
    is_whole = tf.cast(weeks >= 0.8 * np.arange(1, weeks.shape[1] + 1, dtype=np.float32)[:, None], tf.float32)
    passes = tf.cast(totals * expected > tf.cumsum(demand * informative, axis=1), tf.float32)
    of_totals = (passes - np.array(TOTAL_LEVELS, np.float32)) * is_whole * expected / (weeks + 1e-6)

    def pull(values: Any, gradient: Any) -> Any:
        return tf.reduce_mean(values * tf.stop_gradient(gradient * informative * weights))

    return (
        pull(quantiles, pinball)
        + 0.3 * pull(tf.math.log(mean + 0.01), tf.maximum(mean - demand, -30))
        + 0.3 * pull(totals, of_totals)
    )
