"""Weighs the learners by their held-out forecasts, and refits the chosen ones on all rows."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy.optimize import nnls
from spox import Var

from shelfcast_exporter.features import Features
from shelfcast_exporter.graph import column, like
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.learner import Fitted
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.trials import SIDE_BY_SIDE, Forecasts, Trials

WORTHWHILE_GAIN = 0.002
"""The share of the loss that a learner must save to be worth its time in scoring."""
MOST_WEIGHT = 1.2
"""Learners shrink towards the average, so together they may deserve a little more than 1."""


RowLoss = Callable[[np.ndarray], np.ndarray]
"""From a location for each held row to its loss."""


@dataclass(frozen=True)
class Weights:
    """A forecast is the average, plus each learner's step from it, plus each photo learner's step from the linear one.

    So a row without a photo is scored from the rest alone.
    """

    attributes: Mapping[str, float]
    photos: Mapping[str, float]

    @property
    def needed(self) -> list[str]:
        return list(dict.fromkeys([*self.attributes, *self.photos, *(["linear"] if self.photos else [])]))

    def forecast(self, forecasts: Forecasts) -> np.ndarray:
        steps = [weight * _step(forecasts, name) for name, weight in self.attributes.items()]
        steps += [weight * _photo_step(forecasts, name) for name, weight in self.photos.items()]
        return sum(steps, forecasts.constant).astype(np.float32)

    def location(self, forecasts: Forecasts) -> np.ndarray:
        """What the head reads."""
        beside = [forecasts.by_learner[name] for name in self.shown_apart(forecasts.constant)]
        return np.hstack([self.forecast(forecasts), *beside], dtype=np.float32)

    def shown_apart(self, average: np.ndarray) -> list[str]:
        """The head for ratings also sees each learner, since averaging their chances blurs how sure they are."""
        return list(self.attributes) if average.shape[-1] > 1 and len(self.attributes) > 1 else []


def _step(forecasts: Forecasts, learner: str) -> np.ndarray:
    return forecasts.by_learner[learner] - forecasts.constant


def _photo_step(forecasts: Forecasts, learner: str) -> np.ndarray:
    return (forecasts.by_learner[learner] - forecasts.by_learner["linear"]) * forecasts.has_photo[:, None]


def choose_weights(
    forecasts: Forecasts, held: Target, learners: Sequence[str], photo_learners: Sequence[str], row_loss: RowLoss
) -> Weights:
    """First for the attributes, then for what photos add. Neither gets any unless it helps by more than chance.

    Learners that only partly hold on unseen rows get less than 1 together, which shrinks them towards the average.
    """

    def losses(weights: Weights) -> np.ndarray:
        return row_loss(weights.location(forecasts))

    steps = {name: _step(forecasts, name) for name in learners}
    attributes = _weigh(steps, forecasts.constant, held, lambda own: losses(Weights(own, {})))
    steps = {name: _photo_step(forecasts, name) for name in photo_learners}
    start = Weights(attributes, {}).forecast(forecasts)
    return Weights(attributes, _weigh(steps, start, held, lambda own: losses(Weights(attributes, own))))


def standard_error(values: np.ndarray, buckets: np.ndarray) -> float:
    """Of their mean. A style's products err together, so the uncertainty is of groups and not of rows."""
    by_group = np.bincount(np.unique(buckets, return_inverse=True)[1], values - values.mean())
    return float(np.sqrt(np.sum(by_group**2)) / len(values))


def _weigh(
    steps: dict[str, np.ndarray], start: np.ndarray, held: Target, losses_of: Callable[[dict[str, float]], np.ndarray]
) -> dict[str, float]:
    def solve(names: list[str]) -> tuple[np.ndarray, dict[str, float]]:
        matrix, forecast = np.column_stack([steps[name].ravel() for name in names]), start
        for _ in range(15 if held.is_censored else 1):
            found = nnls(matrix, (held.completed(forecast) - start).ravel())[0]
            found *= MOST_WEIGHT / max(found.sum(), MOST_WEIGHT)
            forecast = start + (matrix @ found).reshape(start.shape)
        weights = dict(zip(names, found.tolist(), strict=True))
        return losses_of(weights), weights

    if not steps:
        return {}
    losses, weights = solve(list(steps))
    limit = losses.mean() * (1 + WORTHWHILE_GAIN)
    while len(weights) > 1:
        without_one = (solve([name for name in weights if name != dropped]) for dropped in weights)
        fewer = min(without_one, key=lambda tried: tried[0].mean())
        if fewer[0].mean() > limit:
            break
        losses, weights = fewer
    gains = losses_of({}) - losses
    return weights if gains.mean() > standard_error(gains, held.buckets) + 1e-9 else {}


@dataclass(frozen=True)
class Blend:
    weights: Weights
    average: np.ndarray
    learners: Mapping[str, Fitted]

    @classmethod
    def fit(cls, weights: Weights, trials: Trials, features: Features) -> Blend:
        def fit_one(name: str) -> Fitted:
            own = features if name in weights.photos else features.without_photo()
            return trials.learners[name].fit(own, trials.target, np.arange(len(features)))

        names = weights.needed[::-1]  # the slowest first
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            return cls(weights, trials.target.average(), dict(zip(names, pool.map(fit_one, names), strict=True)))

    def forecasts(self, features: Features, has_photo: np.ndarray, rows: np.ndarray) -> Forecasts:
        chosen = features.take(rows)
        by_learner = {
            name: learner.predict(chosen if name in self.weights.photos else chosen.without_photo())
            for name, learner in self.learners.items()
        }
        return Forecasts(rows, np.tile(self.average, (len(rows), 1)), has_photo[rows], by_learner)

    def fragment(self, preprocessor: Preprocessor, has_photo: Var | None) -> Var:
        forecasts = {
            name: learner.fragment(preprocessor if name in self.weights.photos else preprocessor.without_photo())
            for name, learner in self.learners.items()
        }
        total = like(preprocessor.ramps, self.average * (1 - sum(self.weights.attributes.values())))
        if not self.weights.attributes:
            total = op.expand(total, op.shape(preprocessor.novelty))
        for name, weight in self.weights.attributes.items():
            total = op.add(total, op.mul(forecasts[name], like(total, weight)))
        for name, weight in self.weights.photos.items():
            assert has_photo is not None
            step = op.mul(op.sub(forecasts[name], forecasts["linear"]), like(total, weight))
            total = op.add(total, op.mul(step, column(op.cast(has_photo, to=np.float32))))
        return op.concat([total, *(forecasts[name] for name in self.weights.shown_apart(self.average))], axis=1)
