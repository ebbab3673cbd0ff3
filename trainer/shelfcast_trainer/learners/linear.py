"""Ridge regression on tokens, ramps and photo embeddings."""

from dataclasses import dataclass, replace

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy.sparse.linalg import LinearOperator, cg
from spox import Var

from shelfcast_exporter.encoders.text.tokens import Table
from shelfcast_exporter.features import Features, chunks
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.target import Target

_MAX_STEPS = 30
_TOLERANCE = 1e-3
_TOBIT_STEPS = (8, 8, 8, 8, 8, 16)
"""Each round raises the sell-outs anew, so only the last is worth solving closely."""
_USUAL_FACTORS = (1, 1 / 4, 4, 16)
_FACTORS = {"token_penalty": _USUAL_FACTORS, "ramp_penalty": (*_USUAL_FACTORS, 1 / 16), "photo_penalty": _USUAL_FACTORS}
MEAN_SHRINKAGE = 5
"""A token's mean target counts as if this many average rows had it too."""


@dataclass(frozen=True)
class Linear:
    tokens: Table
    dense: np.ndarray
    intercept: np.ndarray

    def predict(self, features: Features) -> np.ndarray:
        return features.tokens @ self.tokens.weights + features.dense @ self.dense + self.intercept

    def fragment(self, preprocessor: Preprocessor) -> Var:
        dense = op.gemm(preprocessor.dense, op.const(self.dense), op.const(self.intercept))
        return op.add(op.cast(preprocessor.tokens.sum_rows(self.tokens), to=np.float32), dense)


@dataclass(frozen=True)
class Ridge(Learner):
    token_penalty: float = 8.0
    ramp_penalty: float = 8.0
    photo_penalty: float = 4.0

    def seconds(self, features: Features, target: Target) -> float:
        rounds = target.values.shape[1] * (2 if target.is_censored else 1)
        return rounds * (features.tokens.nnz * 8e-8 + features.ramps.size * 1e-8)

    @property
    def is_wary(self) -> bool:
        """Whether tuning has found the tokens noisier than usual."""
        return self.token_penalty > Ridge.token_penalty

    def variants(self, penalty: str) -> list[Ridge]:
        return [replace(self, **{penalty: getattr(self, penalty) * factor}) for factor in _FACTORS[penalty]]

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Linear:
        system = _NormalEquations(self, features, rows)
        average = target.take(rows).average()
        forecast = np.broadcast_to(average, target.values.shape)
        # A token that goes with high or low targets even by itself is held back less.
        relevance = np.abs(token_means(features, target, rows)[1]) / (target.take(rows).values.std(axis=0) + 1e-9) + 0.1
        weights = np.zeros((system.size, len(average)), np.float32)
        for steps in _TOBIT_STEPS if target.is_censored else [_MAX_STEPS]:
            gaps = target.completed(forecast) - average
            by_output = zip(gaps.T, relevance.T, weights.T, strict=True)
            weights = np.column_stack([system.solve(*own, steps) for own in by_output])
            forecast = system.forecast(weights) + average
        tokens, dense, intercept = system.parts(weights)
        return Linear(Table.quantise(tokens), dense, (intercept[0] + average).astype(np.float32))


def token_means(features: Features, target: Target, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of the rows have each token, and how far their mean target lies from the average."""
    average = target.take(rows).average()
    totals = np.zeros((features.tokens.shape[1], 1 + len(average)))
    for chunk in chunks(rows):
        present, gaps = features.tokens[chunk], target.take(chunk).completed(average) - average
        present.data[:] = 1
        totals += present.T @ np.column_stack([np.ones(len(chunk)), gaps]).astype(np.float32)
    return totals[:, 0], totals[:, 1:] / (totals[:, :1] + MEAN_SHRINKAGE)


class _NormalEquations:
    """Solved by conjugate gradients, with the other rows masked out, so that no large matrix is ever copied."""

    def __init__(self, ridge: Ridge, features: Features, rows: np.ndarray) -> None:
        self._tokens, self._dense, self._token_penalty = features.tokens, features.dense, ridge.token_penalty
        self._mask = np.zeros(len(features), np.float32)
        self._mask[rows] = 1
        ramps = features.ramps.shape[1]
        penalties = [ridge.ramp_penalty, ridge.photo_penalty, 1e-3]
        self._dense_penalties = np.repeat(penalties, [ramps, self._dense.shape[1] - ramps, 1])
        self.size = self._tokens.shape[1] + len(self._dense_penalties)

        # The dense columns are few and much alike: inverting their block outright saves most of the steps.
        block, self._squares = np.diag(self._dense_penalties), np.full(self._tokens.shape[1], 1e-9)
        for chunk in chunks(rows):
            dense, tokens = np.column_stack([self._dense[chunk], self._mask[chunk]]), self._tokens[chunk]
            block += dense.T @ dense
            tokens.data **= 2
            self._squares += self._mask[chunk] @ tokens
        self._inverse = np.linalg.inv(block).astype(np.float32)

    def parts(self, weights: np.ndarray) -> list[np.ndarray]:
        return np.split(weights, [self._tokens.shape[1], self.size - 1])

    def forecast(self, weights: np.ndarray) -> np.ndarray:
        tokens, dense, intercept = self.parts(weights)
        return self._tokens @ tokens + self._dense @ dense + intercept

    def solve(self, gaps: np.ndarray, relevance: np.ndarray, start: np.ndarray, steps: int) -> np.ndarray:
        of_tokens = self._token_penalty * np.average(relevance, weights=self._squares) / relevance
        penalties = np.concatenate([of_tokens, self._dense_penalties], dtype=np.float32)
        diagonal = (self._squares + of_tokens).astype(np.float32)

        def multiply(weights: np.ndarray) -> np.ndarray:
            return self._gather(self.forecast(weights)) + penalties * weights

        def precondition(residual: np.ndarray) -> np.ndarray:
            tokens, dense = np.split(residual, [len(diagonal)])
            return np.concatenate([tokens / diagonal, self._inverse @ dense])

        matrix, guide = (LinearOperator((self.size,) * 2, step, dtype=np.float32) for step in (multiply, precondition))
        wanted = self._gather(gaps.astype(np.float32))
        return cg(matrix, wanted, start, rtol=_TOLERANCE, maxiter=steps, M=guide)[0]

    def _gather(self, by_row: np.ndarray) -> np.ndarray:
        masked = by_row * self._mask
        return np.concatenate([self._tokens.T @ masked, masked @ self._dense, [masked.sum()]])
