"""Sums the weights of each row's tokens, inside the graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from shelfcast_exporter.encoders.text.bags import Bags
from shelfcast_exporter.encoders.text.vocabulary import UNKNOWN
from shelfcast_exporter.graph import column, constant, flat, part, running_total, steps, take

_DAMPED_SIZES = 2048
_SCALE_STEPS = 4096
"""A scale is a whole number of these parts, so that a row's sums are exact, in the graph and in numpy alike."""


@dataclass(frozen=True)
class Table:
    """A row of weights for each token, as whole numbers: their sums are exact in any batch, on any thread."""

    whole: np.ndarray
    step: np.ndarray

    @classmethod
    def quantise(cls, weights: np.ndarray, most: int = 127) -> Table:
        step = (np.maximum(np.abs(weights).max(axis=0), 1e-12) / most).astype(np.float32)
        return cls(np.round(weights / step).astype(np.int8), step)

    @classmethod
    def of_embeddings(cls, weights: np.ndarray) -> Table:
        """Coarser, so that the sum of a pair and its word still fits a byte."""
        return cls.quantise(weights, most=63)

    @classmethod
    def beside(cls, *tables: Table) -> Table:
        return cls(np.hstack([table.whole for table in tables]), np.hstack([table.step for table in tables]))

    @property
    def weights(self) -> np.ndarray:
        return self.whole * self.step


class Tokens:
    """Bags whose keys are ids. `meanings` holds, for each id, the tokens that it stands for."""

    def __init__(self, bags: Bags, meanings: sparse.csr_array) -> None:
        self.ids, self.meanings, self._bags = bags.keys, meanings, bags
        self.lasts = op.sub(running_total(bags.sizes), constant(1))
        """Where each bag of each row ends in `ids`."""
        self.fields = np.unique([bag.field for bag in bags.each], return_inverse=True)[1]
        """For each bag, its field's place among the fields."""
        self._sums: dict[bytes, Var] = {}

    @cached_property
    def scales(self) -> Var:
        """`float32[bags, rows]`. From a table, since a computed power could differ with the row's place in a batch."""
        kinds, of_bag = np.unique([(b.tokens_per_key, b.damping) for b in self._bags.each], axis=0, return_inverse=True)
        factors = (kinds[:, :1] * np.arange(1, _DAMPED_SIZES + 1)) ** -kinds[:, 1:]
        factors = np.round(factors * _SCALE_STEPS) / _SCALE_STEPS
        sizes = op.min([self._by_bag(self._bags.sizes), constant(_DAMPED_SIZES)])
        places = op.add(sizes, constant(of_bag.reshape(-1, 1) * _DAMPED_SIZES - 1))
        return self._by_bag(take(factors.ravel().astype(np.float32), flat(places)))

    def novelty(self) -> Var:
        """`float32[rows, 1]`: the share of a bag's keys that training never met, averaged over the bags."""
        unknown = self._totals(op.equal(self.ids, constant(UNKNOWN)))
        shares = op.div(op.cast(unknown, to=np.float32), op.cast(self._bags.sizes, to=np.float32))
        return column(op.reduce_mean(self._by_bag(shares), constant([0]), keepdims=0))

    def sum_rows(self, table: Table) -> Var:
        """`float64[rows, width]`: each column of the table, summed over all bags."""
        return self._sum(table, np.ones((1, len(self.fields))))

    def sum_fields(self, table: Table) -> Var:
        """`float64[rows, width * fields]`: each column of the table, summed within each field."""
        return self._sum(table, np.equal.outer(np.unique(self.fields), self.fields).astype(np.float64))

    def embed(self, table: Table) -> Var:
        """`sum_rows` in `float32`, for a wide table of the commonest tokens, a whole row of it at a time."""
        count, width = table.whole.shape
        embedded = self.meanings[:, :count]
        narrowest = (embedded * np.arange(count, dtype=np.int32)).max(axis=1).toarray().ravel()
        found = op.gather(constant(embedded[:count] @ table.whole), take(narrowest, self.ids))
        # ScatterND would race between threads, and a float CumSum would drift along the batch.
        totals = op.gather(running_total(op.cast(found, to=np.int32)), self.lasts)
        sums = op.sub(totals, op.pad(part(totals, stop=-1), constant([1, 0, 0, 0])))
        by_bag = op.reshape(op.cast(sums, to=np.float32), constant([len(self.fields), -1, width]))
        damped = op.mul(by_bag, op.unsqueeze(self.scales, constant([2])))
        # Sum is faster than ReduceSum over the first axis.
        total = op.sum(op.split(damped, axis=0, num_outputs=len(self.fields)))
        return op.mul(op.squeeze(total, constant([0])), constant(table.step))

    def _sum(self, table: Table, members: np.ndarray) -> Var:
        lanes = zip(table.whole.T, table.step, strict=True)
        sums = [op.matmul(constant(members * step), self._sum_bags(lane)) for lane, step in lanes]
        return op.transpose(op.concat(sums, axis=0))

    def _sum_bags(self, weights: np.ndarray) -> Var:
        """`float64[bags, rows]`. Learners that have the same weights share the work."""
        if (key := weights.tobytes()) not in self._sums:
            totals = self._totals(take(self.meanings @ weights.astype(np.int16), self.ids))
            sums = self._by_bag(op.cast(totals, to=np.float64))
            self._sums[key] = op.mul(sums, op.cast(self.scales, to=np.float64))
        return self._sums[key]

    def _totals(self, by_key: Var) -> Var:
        return steps(take(running_total(op.cast(by_key, to=np.int32)), self.lasts))

    def _by_bag(self, vector: Var) -> Var:
        return op.reshape(vector, constant([len(self.fields), -1]))
