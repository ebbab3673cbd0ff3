"""The stars of a review: a chance for each rating."""

from collections.abc import Mapping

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
from shelfcast_trainer.model_selection.blend import WORTHWHILE_GAIN, RowLoss, Weights
from shelfcast_trainer.model_selection.holdout import AuxiliaryModel, Evaluation, Holdout, holdout_rows
from shelfcast_trainer.model_selection.replay import TabularReplay
from shelfcast_trainer.model_selection.trials import CrossValidator, Trials
from shelfcast_trainer.pipeline import TabularTask, make_target

FIT_ROWS = 30_000
MOST_OPINIONS = 50
"""Fields times steps between ratings. Past that, the head would have more weights than it can learn."""


def _target(dataset: Dataset) -> Target:
    steps_passed = dataset.target[:, None] > rating_scale(dataset)[:-1]
    return make_target(dataset, steps_passed.astype(np.float64), is_binary=True)


def _row_loss(dataset: Dataset, rows: np.ndarray) -> RowLoss:
    """What the blend is chosen by."""
    actual, scale = dataset.target[rows].astype(int), rating_scale(dataset)
    return lambda location: evaluation.log_losses(actual, _chances({"location": location}, actual, scale), scale)


def _evaluate(
    dataset: Dataset,
    encoded: Encoded,
    trials: Trials,
    weights: Weights,
    held: Holdout,
    rivals: Mapping[str, np.ndarray],
) -> Evaluation:
    features = encoded.features.without_photo()
    actual, scale = dataset.target[held.rows].astype(int), rating_scale(dataset)
    chances, auxiliary = _chances(held.signals, actual, scale), None
    if weights.attributes and features.fields * (len(scale) - 1) <= MOST_OPINIONS:
        polling = Polling(trials.ridge)
        opinions = CrossValidator(features, trials.target, held.split.folds).forecasts(polling)
        better = _chances({**held.signals, "opinions": opinions}, actual, scale)
        before, after = (evaluation.log_losses(actual, own, scale).mean() for own in (chances, better))
        if after < before * (1 - WORTHWHILE_GAIN):
            auxiliary = AuxiliaryModel(
                "opinions", polling.fit(features, trials.target, np.arange(len(features))), opinions
            )
            chances, held = better, held.with_auxiliary(auxiliary)
    likeliest = scale[chances.argmax(axis=1)]
    holdout = holdout_rows(dataset, held, scale[0] + held.constant.sum(axis=1))
    return Evaluation(
        head=_fit_head(_terms(held.signals), actual, scale),
        auxiliary=auxiliary,
        holdout=holdout.assign(prediction=likeliest.astype(np.float64), expected=chances @ scale),
        scores=evaluation.rating_scores(actual, chances, scale),
        rivals={
            name: evaluation.rating_scores(actual, _chances({"location": forecast}, actual, scale), scale)
            for name, forecast in rivals.items()
        },
        details={
            "ratings": scale.tolist(),
            "confusion": confusion_matrix(actual, likeliest, labels=scale).tolist(),
            "baseline_answers": {"prediction": stats.mode(dataset.target).mode, "expected": dataset.target.mean()},
        },
    )


def _chances(signals: Prepared, actual: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`[rows, ratings]`, each from a head that was fitted without that row: it has enough weights to flatter itself."""
    terms, folds = _terms(signals), np.arange(len(actual)) % 4
    chances = np.empty((len(actual), len(scale)))
    for held in (folds == fold for fold in range(4)):
        head = _fit_head(terms[~held], actual[~held], scale)
        chances[held] = special.softmax(terms[held] @ head.weights + head.intercepts, axis=1)
    return chances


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


def _measure(forecasts: pd.DataFrame, night: PastNight) -> list[tuple[str, float | None, str]]:
    actual, expected = forecasts["actual"], forecasts["expected"]
    return [
        ("RMSE (stars)", np.sqrt(np.mean((actual - expected) ** 2)), ".3f"),
        ("Mean above actual", (expected - actual).mean(), "+z.2f"),
        ("Accuracy", (actual == forecasts["prediction"]).mean(), ".1%"),
    ]


train = TabularTask(_target, _evaluate, row_loss=_row_loss).train
replay = TabularReplay(_measure)
