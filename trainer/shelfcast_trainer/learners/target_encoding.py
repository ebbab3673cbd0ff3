"""What trees see of a row: its numbers, and what linear models make of its texts and categories."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.encoders.text.tokens import Table
from shelfcast_exporter.features import Features
from shelfcast_exporter.graph import part, spread_rows
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.linear import Ridge, token_means
from shelfcast_trainer.learners.target import Target

MOST_COMPARED, MOST_TRIED = 2, 30
FORESEEABLE_SHARES = (0.3, 0.9)
"""Of a number's variance. With less its usual value means little, and with more the gap does."""


@dataclass(frozen=True)
class TargetEncoding:
    """Turns tokens into numbers: for each field, its ridge effect, its mean target and how common it is.

    It adds ridge's forecast, and how a number compares with what is usual for such tokens: a coat at half the price of
    others like it sells differently. Tokens' sums are exact in float64, so `columns` and `fragment` agree.
    """

    by_field: Table
    overall: Table
    """The token weights of the forecast, then those of each compared number's usual value."""
    of_ramps: np.ndarray
    """The forecast's ramp weights, then each compared number's own ramps."""

    @classmethod
    def fit(
        cls, ridge: Ridge, compared: Sequence[int], features: Features, target: Target, rows: np.ndarray
    ) -> TargetEncoding:
        linear = ridge.fit(features, target, rows)
        counts, means = token_means(features, target, rows)
        by_field = Table.quantise(np.column_stack([means, np.log1p(counts * 1e4 / len(rows))]))
        usual = [_usual(features, target, column, rows) for column in compared]
        of_ramps = np.hstack([linear.dense, -1.0 * features.column_ramps[:, list(compared)]])
        return cls(Table.beside(linear.tokens, by_field), Table.beside(linear.tokens, *usual), of_ramps)

    def columns(self, features: Features) -> np.ndarray:
        overall = features.tokens.astype(np.float64) @ (self.overall.whole * self.overall.step.astype(np.float64))
        parts = [features.numbers, features.sum_fields(self.by_field), overall + features.ramps @ self.of_ramps]
        return np.hstack([*parts, overall[:, 1:]], dtype=np.float32)

    def fragment(self, preprocessor: Preprocessor) -> Var:
        overall = preprocessor.tokens.sum_rows(self.overall)
        with_ramps = op.add(overall, op.matmul(op.cast(preprocessor.ramps, to=np.float64), op.const(self.of_ramps)))
        sums = op.concat([preprocessor.tokens.sum_fields(self.by_field), with_ramps, part(overall, 1, axis=1)], axis=1)
        return op.concat([preprocessor.numbers, op.cast(sums, to=np.float32)], axis=1)


def _usual(features: Features, target: Target, column: int, rows: np.ndarray) -> Table:
    """Token weights that forecast how many of its ramps a number has climbed."""
    climbed = features.ramps @ features.column_ramps[:, [column]].astype(np.float32)
    return Ridge(token_penalty=2).fit(features.tokens_alone(), target.exactly(climbed), rows).tokens


def foreseeable(features: Features, target: Target) -> tuple[int, ...]:
    """The columns of numbers that the tokens foretell best."""
    rows = spread_rows(len(features), 5000)
    sample, own = features.take(rows), target.take(rows)
    is_held = own.buckets % 4 == 0
    if min(is_held.sum(), (~is_held).sum()) < 30:
        return ()
    held, shares = sample.take(np.flatnonzero(is_held)), {}
    for column in range(min(features.columns, MOST_TRIED)):
        climbed = held.ramps @ features.column_ramps[:, column]
        usual = held.tokens @ _usual(sample, own, column, np.flatnonzero(~is_held)).weights[:, 0]
        shares[column] = 1 - np.var(climbed - usual) / (np.var(climbed) + 1e-12)
    foreseen = [column for column, share in shares.items() if FORESEEABLE_SHARES[0] < share < FORESEEABLE_SHARES[1]]
    return tuple(sorted(foreseen, key=lambda column: -shares[column])[:MOST_COMPARED])
