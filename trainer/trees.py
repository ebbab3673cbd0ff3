"""Gradient-boosted trees, on the numbers and on what linear models make of each text and category."""

from dataclasses import dataclass

import lightgbm
import numpy as np
import spox
import spox.opset.ai.onnx.v18 as op
from onnxmltools import convert_lightgbm
from onnxmltools.convert.common.data_types import FloatTensorType
from spox import Var

from exporter.features import Features, chunks
from exporter.front import Front
from exporter.graph import like, part, spread_rows
from exporter.tokens import Table
from trainer.learner import Recipe
from trainer.linear import Ridge, token_means
from trainer.target import Target

INNER_FOLDS = 4
MOST_COMPARED = 2


@dataclass(frozen=True)
class _Summary:
    """Turns tokens into numbers: for each field, its ridge effect, its mean target and how common it is.

    It adds ridge's forecast, and how a number compares with what is usual for such tokens: a coat at half the price of
    others like it sells differently. Sums are in float64, so that rounding sends no row down another branch.
    """

    by_field: Table
    overall: Table
    """The token weights of the forecast, then those of each compared number's usual value."""
    of_ramps: np.ndarray
    """The forecast's ramp weights, then each compared number's own ramps."""

    @classmethod
    def fit(cls, recipe: "Boosting", features: Features, target: Target, rows: np.ndarray) -> "_Summary":
        linear = recipe.ridge.fit(features, target, rows)
        counts, means = token_means(features, target, rows)
        by_field = Table.quantise(np.column_stack([means, np.log1p(counts * 1e4 / len(rows))]))
        usual = [_usual(features, target, column, rows) for column in recipe.compared]
        of_ramps = np.hstack([linear.dense, -1.0 * features.column_ramps[:, list(recipe.compared)]])
        return cls(Table.beside(linear.tokens, by_field), Table.beside(linear.tokens, *usual), of_ramps)

    def columns(self, features: Features) -> np.ndarray:
        overall = features.tokens.astype(np.float64) @ (self.overall.whole * self.overall.step.astype(np.float64))
        parts = [features.numbers, features.sum_fields(self.by_field), overall + features.ramps @ self.of_ramps]
        return np.hstack([*parts, overall[:, 1:]], dtype=np.float32)

    def fragment(self, front: Front) -> Var:
        overall = front.tokens.sum_rows(self.overall)
        with_ramps = op.add(overall, op.matmul(op.cast(front.ramps, to=np.float64), op.const(self.of_ramps)))
        sums = op.concat([front.tokens.sum_fields(self.by_field), with_ramps, part(overall, 1, axis=1)], axis=1)
        return op.concat([front.numbers, op.cast(sums, to=np.float32)], axis=1)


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
class Boosting(Recipe):
    rounds: int
    leaves: int
    rate: float
    ridge: Ridge
    compared: tuple[int, ...]
    seed: int

    @property
    def toll(self) -> float:
        return 1e-6 * self.rounds * self.leaves

    def seconds(self, features: Features, target: Target) -> float:
        cells = len(features) * (features.numbers.shape[1] + 3 * features.fields)
        growing = self.rounds * (cells * 2e-9 + self.leaves * 2e-5)
        return growing + (INNER_FOLDS + 1) * (1.5 + len(self.compared)) * self.ridge.seconds(
            features, target.as_one_number()
        )

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Trees:
        # Each row is summarised by models that have not seen it or its group, as a new product will be.
        single, folds = target.as_one_number(), target.buckets[rows] % INNER_FOLDS
        if len(np.unique(folds)) < 2:
            folds = np.arange(len(rows)) % INNER_FOLDS
        order, blocks = [], []
        for fold in np.unique(folds):
            summary, held = _Summary.fit(self, features, single, rows[folds != fold]), rows[folds == fold]
            blocks += [summary.columns(features.take(chunk)) for chunk in chunks(held)]
            order.append(held)
        booster = self._grow(np.vstack(blocks), single.take(np.concatenate(order)))

        own = target.take(rows)
        together = np.atleast_2d(np.cov(own.values.T)).sum(axis=0) + 1e-12
        summary = _Summary.fit(self, features, single, rows)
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
        booster = lightgbm.train(settings, rows, self.rounds)
        if not target.is_censored:
            return booster
        # The converter refuses a loss of our own, though its trees are plain regression trees.
        text = booster.model_to_string().replace("[objective: custom]", "[objective: regression]")
        return lightgbm.Booster(model_str=text.replace("\nfeature_names=", "\nobjective=regression\nfeature_names="))


def recipes(features: Features, target: Target, ridge: Ridge, seed: int) -> list[Boosting]:
    """From the cheapest to score to the dearest."""
    if len(features) < 3000:
        sizes = [(100, 7, 0.05), (250, 15, 0.03), (400, 15, 0.08)]
    elif features.is_wordy:  # the summary has done most of the work
        sizes = [(50, 24, 0.13), (120, 20, 0.065), (300, 15, 0.035), (400, 31, 0.07)]
    else:
        sizes = [(100, 24, 0.1), (300, 31, 0.08), (600, 48, 0.1)]
    compared = _foreseeable(features, target)
    return [Boosting(*size, ridge, compared, seed) for size in sizes]


def _usual(features: Features, target: Target, column: int, rows: np.ndarray) -> Table:
    """Token weights that forecast how many of its ramps a number has climbed."""
    climbed = features.ramps @ features.column_ramps[:, [column]].astype(np.float32)
    return Ridge(token_penalty=2).fit(features.tokens_alone(), target.exactly(climbed), rows).tokens


def _foreseeable(features: Features, target: Target) -> tuple[int, ...]:
    """The columns of numbers that the tokens foretell best, short of giving them away."""
    rows = spread_rows(len(features), 5000)
    sample, own = features.take(rows), target.take(rows)
    is_held = own.buckets % INNER_FOLDS == 0
    if min(is_held.sum(), (~is_held).sum()) < 30:
        return ()
    held, shares = sample.take(np.flatnonzero(is_held)), {}
    for column in range(min(features.columns, 30)):
        climbed = held.ramps @ features.column_ramps[:, column]
        usual = held.tokens @ _usual(sample, own, column, np.flatnonzero(~is_held)).weights[:, 0]
        shares[column] = 1 - np.var(climbed - usual) / (np.var(climbed) + 1e-12)
    foreseen = [column for column, share in shares.items() if 0.3 < share < 0.9]
    return tuple(sorted(foreseen, key=lambda column: -shares[column])[:MOST_COMPARED])
