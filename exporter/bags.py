"""Bags of tokens: how words and categories reach the learners."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import spox.opset.ai.onnx.v18 as op
from spox import Var

from exporter.graph import column, flat, look_up, part, random_codes, running_total, steps, take

MAX_FIELDS = 8192
MAX_TOKENS = 2**19
UNKNOWN = 0
_MANY_TOKENS = 150_000
_DAMPED_SIZES = 4096
_FEW_WEIGHTS = 10
"""Up to this many weights a token are summed faster one at a time."""


@dataclass(frozen=True)
class Bags:
    """Hashed tokens: the first bag's for every row, then the second bag's, and so on."""

    keys: Var
    sizes: Var
    """How many keys each bag has in each row: `int64[bags * rows]`."""
    fields: tuple[int, ...]
    """Bags of one field share their tokens."""
    damping: tuple[float, ...]
    """A bag's sum is divided by its size to this power, so that long text does not drown the rest."""


def salts(fields: Sequence[int], rows: Var) -> Var:
    """For each bag of each row, the code that tells its field's tokens from the others'."""
    return per_row(random_codes(MAX_FIELDS, stream=1)[list(fields)], rows)


def per_row(by_bag: np.ndarray, rows: Var) -> Var:
    return flat(op.expand(op.const(by_bag[:, None]), rows))


def join(all_bags: Sequence[Bags]) -> Bags:
    return Bags(
        op.concat([bags.keys for bags in all_bags], axis=0),
        op.concat([bags.sizes for bags in all_bags], axis=0),
        tuple(field for bags in all_bags for field in bags.fields),
        tuple(power for bags in all_bags for power in bags.damping),
    )


def fit_vocabulary(batches_of_keys: Iterable[np.ndarray]) -> np.ndarray:
    """The keys that recur, commonest first so that they share the cache."""
    counted = pc.value_counts(pa.chunked_array(list(batches_of_keys), pa.int64()))
    keys, counts = (counted.field(name).to_numpy() for name in ("values", "counts"))
    order = np.lexsort((keys, -counts))
    fewest = 2 if np.sum(counts >= 2) <= _MANY_TOKENS else 3
    return keys[order[: np.clip(np.sum(counts >= fewest), 1, MAX_TOKENS - 1)]]


@dataclass(frozen=True)
class Table:
    """A row of weights for each token, as `int8`: their sums are exact in any batch, on any thread."""

    whole: np.ndarray
    step: np.ndarray

    @classmethod
    def quantise(cls, weights: np.ndarray) -> "Table":
        step = (np.maximum(np.abs(weights).max(axis=0), 1e-12) / 127).astype(np.float32)
        return cls(np.round(weights / step).astype(np.int8), step)

    @property
    def weights(self) -> np.ndarray:
        return self.whole * self.step


@dataclass(frozen=True)
class Tokens:
    """Bags whose keys have been looked up in a vocabulary."""

    ids: Var
    lasts: Var
    """Where each bag of each row ends in `ids`. No bag is empty."""
    scales: Var
    """`float32[bags, rows]`."""
    novelty: Var
    """`float32[rows, 1]`: the share of a bag's tokens that training never met, averaged over the bags."""
    fields: tuple[int, ...]
    count: int

    @classmethod
    def look_up(cls, bags: Bags, vocabulary: np.ndarray) -> "Tokens":
        ids = look_up(bags.keys, vocabulary, np.arange(1, len(vocabulary) + 1), UNKNOWN)
        lasts = op.sub(running_total(bags.sizes), op.const(1))
        by_bag = op.const([len(bags.fields), -1])
        damping = [power for power in sorted(set(bags.damping)) for _ in range(_DAMPED_SIZES)]
        starts = np.array([[damping.index(power)] for power in bags.damping])
        # From a table, since a computed power could differ in its last bit with the row's place in the batch.
        factors = np.resize(np.arange(1, _DAMPED_SIZES + 1), len(damping)) ** -np.array(damping)
        sizes = op.reshape(bags.sizes, by_bag)
        places = op.add(op.min([sizes, op.const(_DAMPED_SIZES)]), op.const(starts - 1))
        scales = op.reshape(take(factors.astype(np.float32), flat(places)), by_bag)
        known = op.reshape(steps(take(running_total(op.sign(ids)), lasts)), by_bag)
        unknown = op.div(op.cast(op.sub(sizes, known), to=np.float32), op.cast(sizes, to=np.float32))
        novelty = column(op.reduce_mean(unknown, op.const([0]), keepdims=0))
        return cls(ids, lasts, scales, novelty, bags.fields, len(vocabulary) + 1)

    def sum_rows(self, table: Table) -> Var:
        """`float32[rows, width]`: the damped sums of every bag's weights."""
        width = table.whole.shape[1]
        if width <= _FEW_WEIGHTS:
            lanes = [column(op.reduce_sum(self._sum_bags(lane), op.const([0]), keepdims=0)) for lane in table.whole.T]
            return op.mul(op.cast(op.concat(lanes, axis=1), to=np.float32), op.const(table.step))
        # ScatterND would race between threads, and a float CumSum would drift along the batch.
        ids = op.min([self.ids, op.const(len(table.whole))])  # tokens beyond the table share a row of zeros
        found = op.cast(op.gather(op.const(np.pad(table.whole, [(0, 1), (0, 0)])), ids), to=np.int32)
        totals = op.gather(running_total(found), self.lasts)
        sums = op.sub(totals, op.pad(part(totals, stop=-1), op.const([1, 0, 0, 0])))
        by_bag = op.reshape(op.cast(sums, to=np.float32), op.const([len(self.fields), -1, width]))
        damped = op.mul(by_bag, op.unsqueeze(self.scales, op.const([2])))
        return op.mul(_sum_first_axis(damped, len(self.fields)), op.const(table.step))

    def sum_fields(self, table: Table) -> Var:
        """`float64[width * fields, rows]`: each column of the table, summed within each field."""
        members = np.equal.outer(np.unique(self.fields), self.fields).astype(np.float64)
        lanes = zip(table.whole.T, table.step, strict=True)
        return op.concat([op.matmul(op.const(members * step), self._sum_bags(lane)) for lane, step in lanes], axis=0)

    def _sum_bags(self, weights: np.ndarray) -> Var:
        sums = steps(take(running_total(op.cast(take(weights, self.ids), to=np.int32)), self.lasts))
        by_bag = op.reshape(op.cast(sums, to=np.float64), op.const([len(self.fields), -1]))
        return op.mul(by_bag, op.cast(self.scales, to=np.float64))


def _sum_first_axis(stack: Var, length: int) -> Var:
    """ReduceSum is slow on an axis of one."""
    return op.reduce_sum(stack, op.const([0]), keepdims=0) if length > 1 else op.squeeze(stack, op.const([0]))
