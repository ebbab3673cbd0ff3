"""Checks a first forecast's level against the rows that its model learnt from.

A head is fitted to the forecasts of other models, each of which had seen fewer rows. Not all of it carries over.
"""

from dataclasses import replace

import numpy as np

from shelfcast_exporter.heads.distribution import Distribution
from shelfcast_trainer.learners.sell_outs import possible_demand
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.calibration import Terms, expected, stretch_to_total, stretched, tame_gaps
from shelfcast_trainer.model_selection.holdout import Sample

RECENT_SHARE = 1 / 3
FORWARD_MARGIN, FOLDS_MARGIN = 1.18, 1.5
"""How far the total of `expected` on a model's own rows may lie from their actual total, as a ratio either way.

Folds of like rows measure the level well. A few past periods, each forecast by a much younger model, do not.
"""
OVERFITTED_SPREAD = 1.25
"""Learners that remember their own rows spread those forecasts this much wider than the forecasts of unseen rows."""
THINNER_TAILS = (0.1, 0.4, 0.7, 1)
CAP_QUANTILES = (1, 0.99, 0.97, 0.94, 0.9, 0.85)


def limit_drift(head: Distribution, held: Sample, own: Sample, times: np.ndarray) -> Distribution:
    """The head makes up for how far earlier models lagged later rows. This model has seen those rows.

    So the lag counts only as far as its latest rows still lie beyond its average. `times` are those of `own`.
    """
    lag = held.target.bias(held.signals["location"]).item()
    return _shifted(head, float(np.median([0, lag, recent_change(own.target, times)])) - lag)


def recent_change(target: Target, times: np.ndarray) -> float:
    """How far the latest rows lie above the average of all."""
    dated = np.nan_to_num(times, nan=-np.inf)  # an undated row counts as old
    latest = np.flatnonzero(dated >= np.quantile(dated, 1 - RECENT_SHARE, method="higher"))
    return (target.take(latest).average() - target.average()).item()


def thin_tail(head: Distribution, own: Sample, terms: Terms, margin: float) -> Distribution:
    """Takes an excess in the total on the model's own rows off the far tail, which changes only `expected`."""
    by_age = np.ones(len(head.errors))
    by_age[0] = stretch_to_total(head, terms, margin * _mean_demand(own) * len(own.rows), THINNER_TAILS)
    return stretched(head, by_age)


def limit_own_total(head: Distribution, held: Sample, own: Sample, terms: Terms, margin: float) -> Distribution:
    """Brings the total on the model's own rows, whose `terms` these are, within the margin."""
    demand = _mean_demand(own)
    least, most = demand / margin, demand * margin
    held_steps, location = held.signals["location"] - held.constant, own.signals["location"]
    if expected(head, terms).mean() > most and location.std() > OVERFITTED_SPREAD * held_steps.std():
        # The excess lies in remembered best sellers. Few new products get such forecasts, so a cap costs them little.
        caps = (own.constant[0] + np.quantile(held_steps, CAP_QUANTILES)).tolist()
        capped = Terms.read([own.with_signals({"location": location.clip(max=cap)}) for cap in caps], head.middle)
        too_high = sum(expected(head, each).mean() > most for each in capped[:-1])
        head, terms = replace(head, highest=min(caps[too_high], head.highest)), capped[too_high]
    for _ in range(4):  # one step would do, but for the limits on the least and the greatest answer
        mean = expected(head, terms).mean()
        head = _shifted(head, np.log1p(np.clip(mean, least, most)) - np.log1p(mean))
    return head


def own_total_ratio(expected_amounts: np.ndarray, own: Sample) -> float | None:
    demand = _mean_demand(own)
    return float(expected_amounts.mean() / demand) if demand > 0 else None


def _mean_demand(own: Sample) -> float:
    """With sell-outs completed and wild values tamed."""
    forecast = own.signals["location"].astype(np.float64)
    return max(float(np.expm1(forecast + tame_gaps(possible_demand(own.target, forecast), forecast)).mean()), 0)


def _shifted(head: Distribution, by: float) -> Distribution:
    location = head.location.copy()
    location[0, 0] += by
    return replace(head, location=location)
