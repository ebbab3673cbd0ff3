"""How far forecasts were from what happened. What sold out counts as a lower bound on demand, never as demand."""

import numpy as np
import pandas as pd
from scipy import special

from shelfcast.tasks import TASKS

LOW, HIGH = 0.1, 0.9
"""The quantiles that `low` and `high` stand for."""


def squared_errors(gaps: np.ndarray, sold_out: np.ndarray, noise: float) -> np.ndarray:
    """Each squared gap of actual over forecast. Where it sold out, Tobit's counterpart: the same for a forecast far
    too low, and fading to 0 as the forecast rises above the bound."""
    if not sold_out.any():
        return gaps**2
    return np.where(sold_out, -2 * noise**2 * special.log_ndtr(-gaps / noise), gaps**2)


def row_losses(task: str, holdout: pd.DataFrame, column: str = "prediction") -> np.ndarray:
    """Each row's squared error: on the log scale, or for ratings in stars."""
    if TASKS[task].log_floor is None:
        return (holdout["actual"] - holdout[column]).to_numpy(np.float64) ** 2
    return _log_losses(holdout, column)


def _log_losses(holdout: pd.DataFrame, column: str) -> np.ndarray:
    actual, forecast = (np.log1p(holdout[name].to_numpy(np.float64)) for name in ("actual", column))
    return squared_errors(actual - forecast, holdout["sold_out"].to_numpy(bool), sell_out_noise(holdout))


def sell_out_noise(holdout: pd.DataFrame) -> float:
    """The usual spread of the ranges, by which `squared_errors` weighs a sell-out."""
    return float(np.median(_spreads(holdout))) if holdout["sold_out"].any() else 1.0


def rmsle(holdout: pd.DataFrame, column: str = "prediction") -> float:
    return float(np.sqrt(_log_losses(holdout, column).mean()))


def misses(holdout: pd.DataFrame, column: str = "prediction") -> np.ndarray:
    """Each row's absolute error. Forecasting more than a sold-out product sold is no known miss."""
    gaps = holdout["actual"].to_numpy(np.float64) - holdout[column].to_numpy(np.float64)
    return np.where(holdout["sold_out"].to_numpy(bool), np.maximum(gaps, 0), np.abs(gaps))


def wape(holdout: pd.DataFrame, column: str = "prediction") -> float | None:
    total = holdout["actual"].sum()
    return float(misses(holdout, column).sum() / total) if total else None


def total_ratio(holdout: pd.DataFrame) -> float | None:
    """The total of `expected` over the actual total."""
    total = holdout["actual"].sum()
    return float(holdout["expected"].sum() / total) if total > 0 else None


def pinball(actual: np.ndarray, quantity: np.ndarray, level: float) -> np.ndarray:
    """The loss that the quantile at `level` makes least: a unit short costs `level`, and one left over the rest."""
    return np.maximum(level * (actual - quantity), (1 - level) * (quantity - actual))


def chance_of_reaching(holdout: pd.DataFrame) -> np.ndarray:
    """How likely each forecast found a demand of `actual` or more, taking its range as log-normal."""
    bounds = (np.log1p(holdout["actual"].to_numpy(np.float64)) - _middles(holdout)) / _spreads(holdout)
    return np.maximum(special.ndtr(-bounds), 1e-9)


def coverage(holdout: pd.DataFrame) -> float:
    """The share inside `low`..`high`. A sold-out product counts by the chance that its demand lay inside."""
    inside = holdout["actual"].between(holdout["low"], holdout["high"]).to_numpy(np.float64)
    reached = chance_of_reaching(holdout)
    perhaps = np.clip((np.minimum(reached, 1 - LOW) - (1 - HIGH)) / reached, 0, 1)
    return float(np.where(holdout["sold_out"].to_numpy(bool), perhaps, inside).mean())


def _middles(holdout: pd.DataFrame) -> np.ndarray:
    return (np.log1p(holdout["low"].to_numpy(np.float64)) + np.log1p(holdout["high"].to_numpy(np.float64))) / 2


def _spreads(holdout: pd.DataFrame) -> np.ndarray:
    widths = np.log1p(holdout["high"].to_numpy(np.float64)) - np.log1p(holdout["low"].to_numpy(np.float64))
    return np.maximum(widths / (special.ndtri(HIGH) - special.ndtri(LOW)), 1e-3)
