"""The stars of a review: a chance for each rating."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from shelfcast.data.dataset import Dataset
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.graph import evaluate_whole, spread_rows
from shelfcast_exporter.heads import ratings
from shelfcast_exporter.heads.ratings import Ratings
from shelfcast_trainer.backtest import PastNight
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.learners.opinions import Polling
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection import evaluation
from shelfcast_trainer.model_selection.blend import WORTHWHILE_GAIN, RowLoss
from shelfcast_trainer.model_selection.holdout import AuxiliaryModel, Evaluation, HeadFitter, Sample
from shelfcast_trainer.model_selection.replay import Measures, TabularReplay
from shelfcast_trainer.model_selection.trials import CrossValidator, Trials
from shelfcast_trainer.pipeline import TabularTask, make_target

FIT_ROWS = 30_000
MOST_OPINIONS = 50
"""Fields times steps between ratings. Past that, the head would have more weights than it can learn."""


def _target(dataset: Dataset) -> Target:
    steps_passed = dataset.target[:, None] > rating_scale(dataset)[:-1]
    return make_target(dataset, steps_passed.astype(np.float64), is_binary=True)


@dataclass(frozen=True)
class _RatingFitter(HeadFitter[Ratings]):
    dataset: Dataset
    encoded: Encoded
    trials: Trials

    @cached_property
    def _scale(self) -> np.ndarray:
        return rating_scale(self.dataset)

    def row_loss(self, rows: np.ndarray) -> RowLoss:
        return lambda location: self._losses({"location": location}, rows)

    def auxiliary(self, held: Sample, parts: Sequence[np.ndarray]) -> AuxiliaryModel | None:
        features, trials = self.encoded.features.without_photo(), self.trials
        if self.dataset.settings.inputs == "photo" or features.fields * (len(self._scale) - 1) > MOST_OPINIONS:
            return None
        polling = Polling(trials.ridge)
        opinions = CrossValidator(features, trials.target, trials.split.folds).forecasts(polling)
        with_opinions = {**held.signals, "opinions": opinions}
        before, after = (self._losses(signals, held.rows).mean() for signals in (held.signals, with_opinions))
        if after >= before * (1 - WORTHWHILE_GAIN):
            return None
        return AuxiliaryModel("opinions", polling.fit(features, trials.target, np.arange(len(features))), opinions)

    def fit(self, held: Sample, own: Sample) -> Ratings:
        signals = {**held.signals, "location": _rebased(held.signals["location"], held.constant, own.constant[0])}
        return _fit_head(_terms(signals), self._actual(held.rows), self._scale)

    def fit_baseline(self, own: Sample) -> Ratings:
        return _fit_head(_terms(own.signals), self._actual(own.rows), self._scale)

    def answers(self, head: Ratings, held: Sample) -> pd.DataFrame:
        return pd.DataFrame(_chances(head, _terms(held.signals)), columns=self._scale)

    def evaluate(
        self, outcomes: pd.DataFrame, rivals: Mapping[str, np.ndarray], published: Ratings, own: Sample
    ) -> Evaluation:
        scale, rows = self._scale, self.trials.held.rows
        actual, chances = self._actual(rows), outcomes[scale].to_numpy()
        likeliest = scale[chances.argmax(axis=1)]
        holdout = outcomes[["id", "actual", "sold_out"]].assign(baseline=scale[0] + rivals["constant"].sum(axis=1))
        rival_chances = {name: self._unseen_chances({"location": forecast}, rows) for name, forecast in rivals.items()}
        return Evaluation(
            holdout=holdout.assign(prediction=likeliest.astype(np.float64), expected=chances @ scale),
            scores=evaluation.rating_scores(actual, chances, scale),
            rivals={name: evaluation.rating_scores(actual, own, scale) for name, own in rival_chances.items()},
            details={
                "ratings": scale.tolist(),
                "confusion": confusion_matrix(actual, likeliest, labels=scale).tolist(),
                "baseline_answers": {
                    "prediction": stats.mode(self.dataset.target).mode,
                    "expected": self.dataset.target.mean(),
                },
            },
        )

    def _actual(self, rows: np.ndarray) -> np.ndarray:
        return self.dataset.target[rows].astype(int)

    def _losses(self, signals: Prepared, rows: np.ndarray) -> np.ndarray:
        return evaluation.log_losses(self._actual(rows), self._unseen_chances(signals, rows), self._scale)

    def _unseen_chances(self, signals: Prepared, rows: np.ndarray) -> np.ndarray:
        """Each half's from a head that was fitted to the other half: it has enough weights to flatter itself."""
        terms, actual, is_odd = _terms(signals), self._actual(rows), np.arange(len(rows)) % 2 == 1
        chances = np.empty((len(rows), len(self._scale)))
        for half in (is_odd, ~is_odd):
            chances[half] = _chances(_fit_head(terms[~half], actual[~half], self._scale), terms[half])
        return chances


def _rebased(location: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The chances as if they had been learnt from rows with the shares `after`, in place of `before`.

    Otherwise the head would make up for a change in ratings that the published learners have already seen.
    """
    odds_step = special.logit(np.clip(after, 0.01, 0.99)) - special.logit(np.clip(before, 0.01, 0.99))
    chances = np.clip(location, 0, 1)
    moved = special.expit(special.logit(chances) + np.tile(odds_step, location.shape[1] // len(after)))
    return location + moved - chances


def _chances(head: Ratings, terms: np.ndarray) -> np.ndarray:
    return special.softmax(terms @ head.weights + head.intercepts, axis=1)


def _terms(signals: Prepared) -> np.ndarray:
    arrays = {name: array.astype(np.float32) for name, array in signals.items()}
    return evaluate_whole(lambda given: {"terms": ratings.evidence(given)}, arrays)["terms"]


def _fit_head(terms: np.ndarray, actual: np.ndarray, scale: np.ndarray) -> Ratings:
    kept = spread_rows(len(terms), FIT_ROWS)
    middle = terms.mean(axis=0, dtype=np.float64)
    # A tenth of an average row for each rating, so that one that nobody has given yet keeps a small chance.
    rows = np.vstack([terms[kept] - middle, np.zeros((len(scale), len(middle)))])
    weights = np.r_[np.ones(len(kept)), np.full(len(scale), 0.1)]
    fitted = LogisticRegression(solver="newton-cholesky").fit(rows, np.r_[actual[kept], scale], weights)
    return Ratings(scale, fitted.coef_.T, fitted.intercept_ - fitted.coef_ @ middle)


def rating_scale(dataset: Dataset) -> np.ndarray:
    return np.arange(min(1, int(dataset.target.min())), max(5, int(dataset.target.max())) + 1)


def _measure(forecasts: pd.DataFrame, night: PastNight) -> Measures:
    gaps = forecasts["expected"] - forecasts["actual"]
    return {
        "RMSE (stars)": (np.sqrt(np.mean(gaps**2)), ".3f"),
        "Bias (stars)": (gaps.mean(), "+z.2f"),
        "Accuracy": ((forecasts["actual"] == forecasts["prediction"]).mean(), ".1%"),
    }


train = TabularTask(_target, _RatingFitter).train
replay = TabularReplay(_measure)
