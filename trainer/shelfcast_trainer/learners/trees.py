"""Gradient-boosted trees, on numbers and target-encoded tokens."""

from dataclasses import dataclass
from functools import partial

import lightgbm
import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.features import Features, chunks
from shelfcast_exporter.graph import like
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.booster_graph import raw_scores
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.learners.target_encoding import TargetEncoding, foreseeable

INNER_FOLDS = 4


@dataclass(frozen=True)
class Trees:
    encoding: TargetEncoding
    booster: lightgbm.Booster
    average: np.ndarray
    shares: np.ndarray
    """The trees forecast one number. For ratings that is the stars, and each step between two takes its share."""

    def predict(self, features: Features) -> np.ndarray:
        return (
            np.outer(self.booster.predict(self.encoding.columns(features), num_threads=1), self.shares) + self.average
        )

    def fragment(self, preprocessor: Preprocessor) -> Var:
        forecast = raw_scores(self.booster, self.encoding.fragment(preprocessor))
        return op.add(op.mul(forecast, like(forecast, self.shares)), like(forecast, self.average))


@dataclass(frozen=True)
class Boosting(Learner):
    rounds: int
    leaves: int
    rate: float
    ridge: Ridge
    compared: tuple[int, ...]
    """The columns of numbers to compare with their usual values."""
    seed: int

    @property
    def scoring_penalty(self) -> float:
        return 1e-6 * self.rounds * self.leaves

    def seconds(self, features: Features, target: Target) -> float:
        cells = len(features) * (features.numbers.shape[1] + 3 * features.fields)
        growing = self.rounds * (cells * 2e-9 + self.leaves * 2e-5)
        ridge = self.ridge.seconds(features, target.as_one_number())
        return growing + (INNER_FOLDS + 1) * (1.5 + len(self.compared)) * ridge

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Trees:
        # Each row is encoded by models that have not seen it or its group, as a new product will be.
        single, folds = target.as_one_number(), target.buckets[rows] % INNER_FOLDS
        if len(np.unique(folds)) < 2:
            folds = np.arange(len(rows)) % INNER_FOLDS
        encode = partial(TargetEncoding.fit, self.ridge, self.compared, features, single)
        order, blocks = [], []
        for fold in np.unique(folds):
            encoding, held = encode(rows[folds != fold]), rows[folds == fold]
            blocks += [encoding.columns(features.take(chunk)) for chunk in chunks(held)]
            order.append(held)
        booster = self._grow(np.vstack(blocks), single.take(np.concatenate(order)))

        own = target.take(rows)
        together = np.atleast_2d(np.cov(own.values.T)).sum(axis=0) + 1e-12
        return Trees(encode(rows), booster, own.average(), shares=together / together.sum())

    def _grow(self, columns: np.ndarray, target: Target) -> lightgbm.Booster:
        average = target.average()

        def tobit(scores: np.ndarray, _: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
            forecast = scores[:, None] + average
            return (forecast - target.completed(forecast))[:, 0], np.ones(len(scores))

        settings = {
            "objective": tobit if target.is_censored else "regression",
            "num_leaves": self.leaves,
            "learning_rate": self.rate,
            "min_data_in_leaf": int(np.clip(np.sqrt(len(columns)) / 4, 3, 20)),
            "feature_fraction": float(np.clip(14 / columns.shape[1], 0.2, 0.5)),
            "path_smooth": 10,
            "max_bin": 127,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": self.seed,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(columns, (target.values - average)[:, 0])
        return lightgbm.train(settings, rows, self.rounds)


def search_space(features: Features, target: Target, ridge: Ridge, seed: int) -> list[Boosting]:
    """From the cheapest to score to the dearest."""
    if len(features) < 3000:
        sizes = [(100, 7, 0.05), (250, 15, 0.03), (400, 15, 0.08)]
    elif features.is_wordy and ridge.is_wary:
        sizes = [(250, 15, 0.04), (400, 31, 0.05)]
    elif features.is_wordy:  # the target encoding has done most of the work
        sizes = [(50, 24, 0.13), (120, 20, 0.065), (300, 15, 0.035), (400, 31, 0.07)]
    else:
        sizes = [(100, 24, 0.1), (300, 31, 0.08), (600, 48, 0.1)]
    compared = foreseeable(features, target)
    return [Boosting(*size, ridge, compared, seed) for size in sizes]
