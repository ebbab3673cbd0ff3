"""Ridge regression on tokens, ramps and photo embeddings."""

from dataclasses import dataclass, replace

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy.sparse.linalg import LinearOperator, cg
from spox import Var

from exporter.bags import Table
from exporter.features import Features
from exporter.front import Front
from trainer.target import Target

_MAX_STEPS = 30
_TOLERANCE = 1e-3
_TOBIT_ROUNDS = 6
_CHUNK_ROWS = 50_000


@dataclass(frozen=True)
class Linear:
    tokens: Table
    dense: np.ndarray
    intercept: np.ndarray

    def predict(self, features: Features) -> np.ndarray:
        return features.tokens @ self.tokens.weights + features.dense @ self.dense + self.intercept

    def fragment(self, front: Front) -> Var:
        dense = op.gemm(front.dense, op.const(self.dense), op.const(self.intercept))
        return op.add(front.tokens.sum_rows(self.tokens), dense)


@dataclass(frozen=True)
class Ridge:
    token_penalty: float = 4.0
    ramp_penalty: float = 8.0
    photo_penalty: float = 4.0

    def seconds(self, features: Features, target: Target) -> float:
        rounds = target.values.shape[1] * (3 if target.is_censored else 1)
        return rounds * (features.tokens.nnz * 8e-8 + features.ramps.size * 1e-8)

    def variants(self, penalty: str) -> list["Ridge"]:
        return [replace(self, **{penalty: getattr(self, penalty) * factor}) for factor in (1, 1 / 4, 4, 16)]

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Linear:
        system = _NormalEquations(self, features, rows)
        average = target.take(rows).average()
        forecast = np.broadcast_to(average, target.values.shape)
        weights = np.zeros((system.size, len(average)), np.float32)
        for _ in range(_TOBIT_ROUNDS if target.is_censored else 1):
            gaps = target.completed(forecast) - average
            weights = np.column_stack([system.solve(gap, start) for gap, start in zip(gaps.T, weights.T, strict=True)])
            forecast = system.forecast(weights) + average
        tokens, dense, intercept = system.parts(weights)
        return Linear(Table.quantise(tokens), dense, (intercept[0] + average).astype(np.float32))


class _NormalEquations:
    """Solved by conjugate gradients, with the other rows masked out, so that no large matrix is ever copied."""

    def __init__(self, ridge: Ridge, features: Features, rows: np.ndarray) -> None:
        self._tokens, self._dense = features.tokens, features.dense
        self._mask = np.zeros(len(features), np.float32)
        self._mask[rows] = 1
        vocabulary, ramps = self._tokens.shape[1], features.ramps.shape[1]
        penalties = [ridge.token_penalty, ridge.ramp_penalty, ridge.photo_penalty, 1e-3]
        self._penalties = np.repeat(np.float32(penalties), [vocabulary, ramps, self._dense.shape[1] - ramps, 1])
        self.size = len(self._penalties)

        # The dense columns are few and much alike: inverting their block outright saves most of the steps.
        block, self._diagonal = (
            np.diag(self._penalties[vocabulary:]).astype(np.float64),
            self._penalties[:vocabulary].copy(),
        )
        for chunk in np.array_split(rows, 1 + len(rows) // _CHUNK_ROWS):
            dense, tokens = np.column_stack([self._dense[chunk], self._mask[chunk]]), self._tokens[chunk]
            block += dense.T @ dense
            self._diagonal += np.bincount(tokens.indices, tokens.data**2, vocabulary)
        self._inverse = np.linalg.inv(block).astype(np.float32)

    def parts(self, weights: np.ndarray) -> list[np.ndarray]:
        return np.split(weights, [self._tokens.shape[1], self.size - 1])

    def forecast(self, weights: np.ndarray) -> np.ndarray:
        tokens, dense, intercept = self.parts(weights)
        return self._tokens @ tokens + self._dense @ dense + intercept

    def solve(self, gaps: np.ndarray, start: np.ndarray) -> np.ndarray:
        def multiply(weights: np.ndarray) -> np.ndarray:
            return self._gather(self.forecast(weights)) + self._penalties * weights

        def precondition(residual: np.ndarray) -> np.ndarray:
            tokens, dense = np.split(residual, [len(self._diagonal)])
            return np.concatenate([tokens / self._diagonal, self._inverse @ dense])

        matrix, guide = (LinearOperator((self.size,) * 2, step, dtype=np.float32) for step in (multiply, precondition))
        wanted = self._gather(gaps.astype(np.float32))
        return cg(matrix, wanted, start, rtol=_TOLERANCE, maxiter=_MAX_STEPS, M=guide)[0]

    def _gather(self, by_row: np.ndarray) -> np.ndarray:
        masked = by_row * self._mask
        return np.concatenate([self._tokens.T @ masked, masked @ self._dense, [masked.sum()]])
