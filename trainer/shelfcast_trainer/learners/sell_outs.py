"""Estimates the demand behind sell-outs, from the products that stayed in stock."""

import numpy as np
from scipy import optimize, special, stats

from shelfcast_trainer.learners.target import Target, TobitParams

DRAWS = 16
PENALTY = 20
"""Holds the slope and the widening near 0 on few rows."""
MOST_INSIGHT = 0.95
FEWEST_WITH_A_BUY = 40
FEWEST_AT_RISK = 20
"""With fewer rows left in the tail, errors are extended as a normal curve."""
STRATA, FEWEST_IN_STRATUM = 3, 150
"""A sell-out borrows the errors of products with a like forecast, since those of slow sellers reach much further."""


def fit_tobit_params(target: Target, forecast: np.ndarray) -> TobitParams:
    """Measures how far demand strays from those forecasts, and how much of that buyers foresaw."""
    return _tobit(target, forecast)[0]


def _tobit(target: Target, forecast: np.ndarray) -> tuple[TobitParams, np.ndarray, np.ndarray]:
    """The parameters, and each row's likely demand and noise. Both may rise with the forecast, as they do for hits."""
    excess, level = target.bought - forecast, forecast - forecast.mean()
    has_buy = ~np.isnan(excess)
    uses_buys = has_buy.sum() >= max(FEWEST_WITH_A_BUY, len(excess) / 2)
    margin = float(excess[has_buy].mean()) if uses_buys else 0.0
    excess = np.nan_to_num(excess - margin)

    def likely_and_noise(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shift, insight, log_noise, slope, widening = terms
        return forecast + shift + insight * excess + slope * level, np.exp(log_noise + widening * np.tanh(level))

    def negative_log_likelihood(terms: np.ndarray) -> float:
        likely, noise = likely_and_noise(terms)
        errors = (target.values - likely) / noise
        by_row = np.where(target.sold_out[:, None], -special.log_ndtr(-errors), np.log(noise) + errors**2 / 2)
        return float(by_row.mean() + PENALTY * np.sum(terms[3:] ** 2) / len(errors))

    start = [0, 0, np.log((target.values - forecast).std() + 0.01), 0, 0]
    bounds = [(None, None), (0, MOST_INSIGHT * uses_buys), (-5, 3), (-1, 1), (-1, 1)]
    terms = optimize.minimize(negative_log_likelihood, start, bounds=bounds).x
    return TobitParams(float(np.exp(terms[2])), float(terms[1]), margin), *likely_and_noise(terms)


def possible_demand(target: Target, forecast: np.ndarray) -> np.ndarray:
    """`[rows, draws]` on the log scale: each row's value, or for a sell-out, equally likely demands above it."""
    if not target.is_censored:
        return target.values
    _, likely, noise = _tobit(target, forecast)
    errors = ((target.values - likely) / noise)[:, 0]
    # Each row's draws are shifted a little, so that together they reach far into the tail.
    offsets = (np.arange(len(errors))[:, None] * 0.6180339887 + 0.5) % 1
    drawn, count = np.empty((len(errors), DRAWS)), np.clip(len(errors) // FEWEST_IN_STRATUM, 1, STRATA)
    strata = np.searchsorted(np.quantile(forecast, np.arange(1, count) / count), forecast[:, 0])
    for rows in (strata == stratum for stratum in np.unique(strata)):
        points, survival = _survival(errors[rows], target.sold_out[rows])
        shares = np.interp(errors[rows], points, survival)[:, None] * (np.arange(DRAWS) + offsets[rows]) / DRAWS
        drawn[rows] = np.interp(shares, survival[::-1], points[::-1])
    return np.where(target.sold_out[:, None], np.maximum(likely + noise * drawn, target.values), target.values)


def _survival(errors: np.ndarray, sold_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of errors above each of some points: Kaplan and Meier's, as far as enough rows reach."""
    curve = stats.ecdf(stats.CensoredData.right_censored(errors, sold_out)).sf
    reach = np.sort(errors)[-min(FEWEST_AT_RISK, len(errors))]
    within = curve.quantiles <= reach
    beyond = reach + np.linspace(0.05, 3, 60)
    tail = curve.evaluate(reach) * np.exp(stats.norm.logsf(beyond) - stats.norm.logsf(reach))
    return np.r_[curve.quantiles[within], beyond], np.r_[curve.probabilities[within], tail]
