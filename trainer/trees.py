"""Gradient-boosted trees, on the numbers and on what linear models make of each text and category."""

from collections.abc import Callable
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
from exporter.features import Features
from exporter.front import Front
from trainer.linear import Ridge
from trainer.target import Target

INNER_FOLDS = 4
MEAN_SHRINKAGE = 8
"""A token's mean target counts as if this many average rows had it too."""
_CHUNK_ROWS = 100_000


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
        counts, totals = np.zeros((2, features.tokens.shape[1]))
        average = target.take(rows).average()
        for chunk in np.array_split(rows, 1 + len(rows) // _CHUNK_ROWS):
            present = features.tokens[chunk].sign().T
            counts += present @ np.ones(len(chunk), np.float32)
            totals += present @ (target.take(chunk).completed(average) - average)[:, 0]
        lanes = [linear.tokens.weights[:, 0], totals / (counts + MEAN_SHRINKAGE), np.log1p(counts * 1e4 / len(rows))]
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
    boosters: tuple[lightgbm.Booster, ...]
    average: np.ndarray

    def predict(self, features: Features) -> np.ndarray:
        columns = self.summary.columns(features)
        return np.column_stack([booster.predict(columns, num_threads=1) for booster in self.boosters]) + self.average

    def fragment(self, front: Front) -> Var:
        columns = self.summary.fragment(front)
        forecasts = []
        for booster in self.boosters:
            types = [("columns", FloatTensorType([None, booster.num_feature()]))]
            forecasts += spox.inline(convert_lightgbm(booster, initial_types=types))(columns).values()
        return op.add(op.concat(forecasts, axis=1), op.const(self.average.astype(np.float32)))


@dataclass(frozen=True)
class Boosting:
    rounds: int
    leaves: int
    rate: float
    ridge: Ridge
    seed: int

    def seconds(self, features: Features, target: Target) -> float:
        cells = len(features) * (features.numbers.shape[1] + 3 * features.fields)
        growing = target.values.shape[1] * self.rounds * (cells * 2e-9 + self.leaves * 2e-5)
        return growing + (INNER_FOLDS + 1) * 1.5 * self.ridge.seconds(features, _as_one_number(target))

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Trees:
        # Each row is summarised by models that have not seen it or its group, as a new product will be.
        single, folds = _as_one_number(target), target.buckets[rows] % INNER_FOLDS
        if len(np.unique(folds)) < 2:
            folds = np.arange(len(rows)) % INNER_FOLDS
        order, blocks = [], []
        for fold in np.unique(folds):
            summary, held = _Summary.fit(self.ridge, features, single, rows[folds != fold]), rows[folds == fold]
            blocks += [
                summary.columns(features.take(part)) for part in np.array_split(held, 1 + len(held) // _CHUNK_ROWS)
            ]
            order.append(held)
        columns, own = np.vstack(blocks), target.take(np.concatenate(order))
        average = own.average()
        boosters = [self._grow(columns, own, step, average) for step in range(len(average))]
        return Trees(_Summary.fit(self.ridge, features, single, rows), tuple(boosters), average)

    def _grow(self, columns: np.ndarray, target: Target, step: int, average: np.ndarray) -> lightgbm.Booster:
        def tobit(scores: np.ndarray, _: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
            forecast = scores[:, None] + average
            return (forecast - target.completed(forecast))[:, 0], np.ones(len(scores))

        objective: str | Callable = tobit if target.is_censored else "regression"
        settings = {
            "objective": objective,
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
        rows = lightgbm.Dataset(columns, target.values[:, step] - average[step])
        booster = lightgbm.train(settings, rows, self.rounds)
        if not target.is_censored:
            return booster
        # The converter refuses a loss of our own, though its trees are plain regression trees.
        text = booster.model_to_string().replace("[objective: custom]", "[objective: regression]")
        return lightgbm.Booster(model_str=text.replace("\nfeature_names=", "\nobjective=regression\nfeature_names="))


def recipes(features: Features, target: Target, ridge: Ridge, seed: int) -> list[Boosting]:
    """From the cheapest to score to the dearest."""
    is_small = len(features) < 3000 or target.is_rating
    sizes = [(100, 7, 0.05), (250, 15, 0.03)] if is_small else [(150, 31, 0.08), (250, 15, 0.04), (700, 31, 0.035)]
    return [Boosting(*size, ridge, seed) for size in sizes]


def _as_one_number(target: Target) -> Target:
    return replace(target, values=target.values.sum(axis=1, keepdims=True))
