"""What prices and demand share: a distribution as their head, and its evaluation on the held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from shelfcast.data.dataset import Dataset
from shelfcast.monitoring import metrics
from shelfcast.tasks import RANGE
from shelfcast_exporter.compose import head_answers
from shelfcast_exporter.heads.distribution import Distribution
from shelfcast_trainer.backtest import PastNight
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.model_selection import calibration, evaluation, level
from shelfcast_trainer.model_selection.blend import RowLoss
from shelfcast_trainer.model_selection.calibration import Terms
from shelfcast_trainer.model_selection.holdout import AuxiliaryModel, Evaluation, HeadFitter, Sample
from shelfcast_trainer.model_selection.replay import Measures
from shelfcast_trainer.model_selection.trials import Trials

_DIFFICULTY = Ridge(token_penalty=60, ramp_penalty=100)


@dataclass(frozen=True)
class AmountFitter(HeadFitter[Distribution]):
    dataset: Dataset
    encoded: Encoded
    trials: Trials
    least: float = 0.0
    """No answer is lower."""
    own_margin: float = level.FORWARD_MARGIN
    """Where rows were not split by time, the tail is thinned to keep the total on its own rows below this ratio."""

    def row_loss(self, rows: np.ndarray) -> RowLoss:
        return self.trials.target.take(rows).losses

    def auxiliary(self, held: Sample, parts: Sequence[np.ndarray]) -> AuxiliaryModel:
        """A model of which rows are hard to forecast."""
        features, location = self.encoded.features.without_photo().take(held.rows), held.signals["location"]
        location = location + held.target.bias(location)
        sizes = np.abs(held.target.completed(location) - location)
        sizes = np.minimum(sizes, np.quantile(sizes, 0.99))
        target, every_row = held.target.exactly(sizes / (sizes.mean() + 1e-9) - 1), np.arange(len(sizes))
        difficulties = np.zeros_like(sizes, np.float32)
        for places in parts:
            fitted = _DIFFICULTY.fit(features, target, np.delete(every_row, places))
            difficulties[places] = fitted.predict(features.take(places))
        return AuxiliaryModel("difficulty", _DIFFICULTY.fit(features, target, every_row), difficulties)

    def fit(self, held: Sample, own: Sample) -> Distribution:
        middle, new = float(held.signals["location"].mean()), at_age(own, 0)
        own_terms, *by_age = Terms.read([new, at_age(held, 0), *self.in_season(held, own)], middle)
        head = self._distribution(by_age, middle, [held, own], is_flat=False)
        if self.dataset.times is None or not self.trials.split.is_forward:
            head = level.thin_tail(head, new, own_terms, self.own_margin)
            return level.limit_own_total(head, held, new, own_terms, level.FOLDS_MARGIN)
        head = level.limit_drift(head, held, own, self.dataset.times[own.rows])
        return level.limit_own_total(head, held, new, own_terms, level.FORWARD_MARGIN)

    def fit_baseline(self, own: Sample) -> Distribution:
        middle = float(own.signals["location"][0, 0])
        by_age = Terms.read([at_age(own, 0), *self.in_season(own, own)], middle)
        return self._distribution(by_age, middle, [own], is_flat=True)

    def in_season(self, held: Sample, own: Sample) -> list[Sample]:
        """For each number of known weeks, the rows that a re-forecast is calibrated on."""
        return []

    def answers(self, head: Distribution, held: Sample) -> pd.DataFrame:
        first = head_answers(head, at_age(held, 0).signals)
        ages = range(1, self.dataset.settings.known_weeks + 1)
        return first.assign(
            **{f"at {age}": head_answers(head, at_age(held, age).signals)["prediction"] for age in ages}
        )

    def evaluate(
        self, outcomes: pd.DataFrame, rivals: Mapping[str, np.ndarray], published: Distribution, own: Sample
    ) -> Evaluation:
        def in_units(forecast: np.ndarray) -> np.ndarray:
            return np.maximum(np.expm1(forecast[:, 0], dtype=np.float64), self.least)

        holdout = outcomes[["id", "actual", "sold_out"]].assign(baseline=in_units(rivals["constant"]))
        holdout = holdout.join(outcomes[[*RANGE, *(["p_flop", "p_hit"] if published.quartiles else [])]])
        by_age = ["prediction", *(f"at {age + 1}" for age in range(self.dataset.settings.known_weeks))]
        scores = [evaluation.amount_scores(holdout, outcomes[column]) for column in by_age]
        details: dict[str, Any] = {
            "coverage": metrics.coverage(holdout),
            "total_ratio": None if holdout["sold_out"].any() else metrics.total_ratio(holdout),
            "own_total_ratio": level.own_total_ratio(
                head_answers(published, at_age(own, 0).signals)["expected"].to_numpy(), own
            ),
            "by_known_weeks": scores if len(scores) > 1 else (),
            "baseline_answers": self._baseline_answers(own),
        }
        if quartiles := published.quartiles:
            held, parts = self.trials.held, outcomes["part"].to_numpy()
            limits = quartiles.row_limits(
                {"location": held.constant.astype(np.float32), **self.encoded.signals(held.rows)}
            )
            details["flops"] = evaluation.detection(holdout, "p_flop", limits[:, 0], quartiles.overall[0], parts)
            details["hits"] = evaluation.detection(holdout, "p_hit", limits[:, 1], quartiles.overall[1], parts)
        rival_scores = {
            name: evaluation.amount_scores(holdout, in_units(forecast)) for name, forecast in rivals.items()
        }
        return Evaluation(holdout, scores[0], rival_scores, details)

    def _distribution(
        self, by_age: Sequence[Terms], middle: float, seen: Sequence[Sample], is_flat: bool
    ) -> Distribution:
        ceiling = float(max(sample.target.values.max() for sample in seen) + np.log(3))
        return calibration.fit_distribution(
            by_age, middle, self.least, ceiling, self.dataset.settings.service_level, is_flat
        )

    def _baseline_answers(self, own: Sample) -> dict[str, float]:
        flat = replace(own, signals={"location": own.constant.astype(np.float32), **self.encoded.signals(own.rows)})
        answers = head_answers(self.fit_baseline(flat), at_age(flat.take(np.arange(1)), 0).signals)
        return answers.filter([*RANGE, "recommended_buy"]).iloc[0].to_dict()


def measure(forecasts: pd.DataFrame, night: PastNight) -> Measures:
    return {
        "RMSLE": (metrics.rmsle(forecasts), ".3f"),
        "Total": (metrics.total_ratio(forecasts), ".0%"),
        "In range": (metrics.coverage(forecasts), ".0%"),
    }


def at_age(sample: Sample, age: int) -> Sample:
    """As it stood with that many weeks known."""
    weeks = [name for name in sample.signals if name.startswith("week ")]
    return sample.with_signals(dict.fromkeys(weeks[age:], np.full(len(sample.rows), np.nan)))
