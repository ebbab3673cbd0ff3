"""Gradient-boosted trees, on the numbers and on what linear models make of each text and category."""

from dataclasses import dataclass, replace

import lightgbm
import numpy as np
import spox
import spox.opset.ai.onnx.v18 as op
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType
from scipy import sparse
from spox import Var

from exporter.bags import Table
from exporter.features import Features, chunks
from exporter.front import Front
from exporter.graph import like
from trainer.linear import Ridge, token_means
from trainer.target import Target

INNER_FOLDS = 4


@dataclass(frozen=True)
class _Summary:
    """Turns tokens into numbers: for each field, its ridge effect, its mean target and how common it is.

    Sums are taken in float64, where rounding is far too small to send a row down another branch.
    """

    table: Table
    ramps: np.ndarray

    @classmethod
    def fit(cls, ridge: Ridge, features: Features, target: Target, rows: np.ndarray) -> "_Summary":
        linear = ridge.fit(features, target, rows)
        counts, means = token_means(features, target, rows)
        lanes = [linear.tokens.weights, means, np.log1p(counts * 1e4 / len(rows))]
        return cls(Table.quantise(np.column_stack(lanes)), linear.dense[:, 0].astype(np.float64))

    def columns(self, features: Features) -> np.ndarray:
        places = (np.arange(len(features.token_fields)), features.token_fields)
        shape, tokens = (len(features.token_fields), features.fields), features.tokens.astype(np.float64)
        lanes = zip(self.table.whole.T, self.table.step.astype(np.float64), strict=True)
        sums = [(tokens @ sparse.csr_array((lane * step, places), shape)).toarray() for lane, step in lanes]
        return np.column_stack([features.numbers, *sums, sums[0].sum(axis=1) + features.ramps @ self.ramps]).astype(
            np.float32
        )

    def fragment(self, front: Front) -> Var:
        sums = op.transpose(front.tokens.sum_fields(self.table))
        fields = len(set(front.tokens.fields))
        of_tokens = op.matmul(sums, op.const(np.repeat([1.0, 0, 0], fields)[:, None]))
        forecast = op.add(of_tokens, op.matmul(op.cast(front.ramps, to=np.float64), op.const(self.ramps[:, None])))
        return op.concat([front.numbers, op.cast(sums, to=np.float32), op.cast(forecast, to=np.float32)], axis=1)


@dataclass(frozen=True)
class Trees:
    summary: _Summary
    booster: lightgbm.Booster
    average: np.ndarray
    shares: np.ndarray
    """The trees forecast one number. For ratings that is the stars, and each step between two takes its share."""

    def predict(self, features: Features) -> np.ndarray:
        return np.outer(self.booster.predict(self.summary.columns(features), num_threads=1), self.shares) + self.average

    def fragment(self, front: Front) -> Var:
        types = [("columns", FloatTensorType([None, self.booster.num_feature()]))]
        graph = convert_lightgbm(self.booster, initial_types=types)
        (forecast,) = spox.inline(graph)(self.summary.fragment(front)).values()
        return op.add(op.mul(forecast, like(forecast, self.shares)), like(forecast, self.average))


@dataclass(frozen=True)
class Boosting:
    rounds: int
    leaves: int
    rate: float
    ridge: Ridge
    seed: int

    def seconds(self, features: Features, target: Target) -> float:
        cells = len(features) * (features.numbers.shape[1] + 3 * features.fields)
        growing = self.rounds * (cells * 2e-9 + self.leaves * 2e-5)
        return growing + (INNER_FOLDS + 1) * 1.5 * self.ridge.seconds(features, _as_one_number(target))

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Trees:
        # Each row is summarised by models that have not seen it or its group, as a new product will be.
        single, folds = _as_one_number(target), target.buckets[rows] % INNER_FOLDS
        if len(np.unique(folds)) < 2:
            folds = np.arange(len(rows)) % INNER_FOLDS
        order, blocks = [], []
        for fold in np.unique(folds):
            summary, held = _Summary.fit(self.ridge, features, single, rows[folds != fold]), rows[folds == fold]
            blocks += [summary.columns(features.take(part)) for part in chunks(held)]
            order.append(held)
        booster = self._grow(np.vstack(blocks), single.take(np.concatenate(order)))

        own = target.take(rows)
        together = np.atleast_2d(np.cov(own.values.T)).sum(axis=0) + 1e-12
        summary = _Summary.fit(self.ridge, features, single, rows)
        return Trees(summary, booster, own.average(), shares=together / together.sum())

    def _grow(self, columns: np.ndarray, target: Target) -> lightgbm.Booster:
        average = target.average()

        def tobit(scores: np.ndarray, _: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
            forecast = scores[:, None] + average
            return (forecast - target.completed(forecast))[:, 0], np.ones(len(scores))

        settings = {
            "objective": tobit if target.is_censored else "regression",
            "num_leaves": self.leaves,
            "learning_rate": self.rate,
            "min_data_in_leaf": int(np.clip(len(columns) // 20, 3, 20)),
            "feature_fraction": 0.5,
            "bagging_fraction": 0.8,
            "bagging_freq": 1,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": self.seed,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(columns, (target.values - average)[:, 0])
        booster = lightgbm.train(settings, rows, self.rounds)
        if not target.is_censored:
            return booster
        # The converter refuses a loss of our own, though its trees are plain regression trees.
        text = booster.model_to_string().replace("[objective: custom]", "[objective: regression]")
        return lightgbm.Booster(model_str=text.replace("\nfeature_names=", "\nobjective=regression\nfeature_names="))


def recipes(features: Features, ridge: Ridge, seed: int) -> list[Boosting]:
    """From the cheapest to score to the dearest."""
    is_small = len(features) < 3000
    sizes = [(100, 7, 0.05), (250, 15, 0.03)] if is_small else [(100, 24, 0.08), (250, 15, 0.04), (450, 24, 0.045)]
    return [Boosting(*size, ridge, seed) for size in sizes]


def _as_one_number(target: Target) -> Target:
    return replace(target, values=target.values.sum(axis=1, keepdims=True))
