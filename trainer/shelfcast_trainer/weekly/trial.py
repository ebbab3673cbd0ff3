"""Tries the whole weekly procedure: it learns up to a cut, calibrates on the next weeks, and is scored on the last."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shelfcast.sales.series import WeeklySeries
from shelfcast.store.validation import Validation
from shelfcast_exporter.graph import spread_rows
from shelfcast_exporter.heads.weekly import WeeklyHead
from shelfcast_trainer.weekly.calibration import fit_head, forecasts_of
from shelfcast_trainer.weekly.export import signals_of
from shelfcast_trainer.weekly.learners import Fitted, Learners
from shelfcast_trainer.weekly.origins import OriginReader, Origins
from shelfcast_trainer.weekly.validation import RIVALS, head_answers, holdout_rows, validate

FEWEST_WEEKS, FEWEST_SALES = 12, 30
"""Of history, and of weeks with a sale before the cut, for any learner to be tried."""
TOO_SHORT = (
    f"The history is too short to validate a model, which takes {FEWEST_WEEKS} weeks and {FEWEST_SALES} sales. "
    "This is the recent average."
)
EFFORT = 0.6
MOST_CELLS = 120_000
FEWEST_PRICE_CHANGES, MOST_PRICE_CHANGES = 30, 2000
CLEAR_PRICE_CHANGE = 0.05


@dataclass(frozen=True)
class Stretches:
    """Columns of the history."""

    calibration: int
    judged: int
    end: int

    @classmethod
    def of(cls, past_weeks: int, weeks: int) -> Stretches:
        half = max(min(past_weeks // 6, max(weeks, 8)), 1)
        return cls(max(past_weeks - 2 * half, 1), past_weeks - half, past_weeks)

    def origins(self, series: WeeklySeries, weeks: int) -> tuple[np.ndarray, np.ndarray]:
        """The series to hold out, by a hash that stays the same from night to night, and the weeks to stand at."""
        origins = np.arange(self.calibration, self.end)
        hashes = pd.util.hash_pandas_object(series.keys, index=False).to_numpy()
        return np.argsort(hashes, kind="stable")[: MOST_CELLS // (len(origins) * weeks) + 1], origins


@dataclass(frozen=True)
class Trial:
    head: WeeklyHead
    """To publish: calibrated on both stretches."""
    validation: Validation
    holdout: pd.DataFrame


def run_trial(series: WeeklySeries, reader: OriginReader, origins: Origins, learners: Learners) -> Trial:
    weeks = origins.actual.shape[1]
    stretches = Stretches.of(series.past_weeks, weeks)
    held = reader.for_validation(*stretches.origins(series, weeks))
    earlier = origins.known_before(stretches.calibration)
    is_long = series.past_weeks >= FEWEST_WEEKS and np.count_nonzero(earlier.actual[:, 0] > 0) >= FEWEST_SALES
    tried = learners.fit(earlier, EFFORT) if is_long else []
    responds = _responds_to_price(tried, origins.take(np.flatnonzero(origins.week >= stretches.calibration)), earlier)

    signals = signals_of(tried, (held if responds else held.unplanned()).features)
    forecasts, whole_units = forecasts_of(signals, weeks), not np.any(origins.actual % 1 > 0)
    known_then = np.where(held.week[:, None] + np.arange(weeks) < stretches.judged, held.actual, np.nan)
    head_then, head = (fit_head(forecasts, actual, held.sold_out, whole_units) for actual in (known_then, held.actual))

    later = np.flatnonzero(held.week >= stretches.judged)
    judged = held.take(later)
    holdout = holdout_rows(series, judged, head_answers(head_then, {name: own[later] for name, own in signals.items()}))
    validation = validate(holdout, judged, {name: own[later] for name, own in forecasts.items()}, head)
    findings = {
        "price_response": responds and not validation.baseline_published,
        "notes": () if is_long else (TOO_SHORT,),
    }
    return Trial(head, validation.model_copy(update=findings), holdout.drop(columns=RIVALS))


def _responds_to_price(learners: Sequence[Fitted], unseen: Origins, seen: Origins) -> bool:
    """Whether knowing the changes of price improves their weeks' forecasts. Failing unseen ones, the seen decide."""
    changed = next((own for own in map(_price_changes, (unseen, seen)) if len(own) >= FEWEST_PRICE_CHANGES), None)
    if not learners or changed is None:
        return False

    def tweedie_loss(origins: Origins) -> np.ndarray:
        means = [learner.predict(origins.features)[learner.name][..., 0] for learner in learners]
        roots = np.sqrt(np.mean(means, axis=0) * origins.features.scale + 1e-3)
        return np.nansum(roots + origins.actual / roots, axis=1)

    gains = pd.Series(tweedie_loss(changed.unplanned()) - tweedie_loss(changed)).groupby(changed.series).sum()
    return bool(gains.sum() > np.sqrt(len(gains)) * gains.std(ddof=0))


def _price_changes(origins: Origins) -> Origins:
    """Those with a clear change of price ahead, and only those weeks' outcomes."""
    changed = (np.abs(origins.features.price_changes[..., 0]) >= CLEAR_PRICE_CHANGE) & ~origins.sold_out
    actual = np.where(changed, origins.actual, np.float32(np.nan))
    rows = np.flatnonzero(~np.isnan(actual).all(axis=1))
    return replace(origins, actual=actual).take(rows[spread_rows(len(rows), MOST_PRICE_CHANGES)])
