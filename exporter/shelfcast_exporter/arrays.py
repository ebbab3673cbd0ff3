"""Graph values that read like numpy's, for graphs that are mostly arithmetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.graph import like, part

type Operand = Array | np.ndarray | float


def _binary(operator: Callable[[Var, Var], Var]) -> Callable[[Array, Operand], Array]:
    return lambda self, other: Array(operator(self.var, self.operand(other)))


def _unary(operator: Callable[[Var], Var]) -> Callable[[Array], Array]:
    return lambda self: Array(operator(self.var))


@dataclass(frozen=True, eq=False)
class Array:
    """A constant beside one takes its type. Comparisons give 0 or 1 in that type, so that they can be multiplied."""

    var: Var

    __add__, __sub__, __mul__, __truediv__ = _binary(op.add), _binary(op.sub), _binary(op.mul), _binary(op.div)
    __matmul__, __pow__ = _binary(op.matmul), _binary(op.pow)
    __rsub__ = _binary(lambda own, other: op.sub(other, own))
    __gt__ = _binary(lambda own, other: op.cast(op.greater(own, other), to=own.unwrap_tensor().dtype))
    maximum, minimum = _binary(lambda *both: op.max(both)), _binary(lambda *both: op.min(both))
    log, exp, sqrt, floor, sin = _unary(op.log), _unary(op.exp), _unary(op.sqrt), _unary(op.floor), _unary(op.sin)

    def operand(self, other: Operand) -> Var:
        return other.var if isinstance(other, Array) else like(self.var, other)

    def __getitem__(self, columns: slice) -> Array:
        """Along the second axis."""
        bounds = {"start": columns.start, "stop": columns.stop}
        return Array(part(self.var, **{name: at for name, at in bounds.items() if at is not None}, axis=1))

    def astype(self, dtype: Any) -> Array:
        return Array(op.cast(self.var, to=dtype))

    def reshape(self, *shape: int) -> Array:
        return Array(op.reshape(self.var, op.const(shape)))

    def clip(self, low: float, high: float) -> Array:
        return Array(op.clip(self.var, self.operand(low), self.operand(high)))

    def cumsum(self, reverse: bool = False) -> Array:
        return Array(op.cumsum(self.var, op.const(1), reverse=int(reverse)))

    def sum(self) -> Array:
        return Array(op.reduce_sum(self.var, op.const([1])))

    def descending(self, width: int) -> Array:
        return Array(op.top_k(self.var, op.const([width]))[0])

    def pick(self, columns: Array) -> Array:
        """For each row, its own columns."""
        return Array(op.gather_elements(self.var, columns.astype(np.int64).var, axis=1))

    def pad(self, before: int, after: int, value: float) -> Array:
        pads = op.const([before, after])
        return Array(op.pad(self.var, pads, self.operand(value), axes=op.const([1])))

    def is_known(self) -> Array:
        return Array(op.not_(op.isnan(self.var))).astype(np.float64)

    def filled(self, fallback: Operand = 0.0) -> Array:
        return Array(op.where(op.isnan(self.var), self.operand(fallback), self.var))


def beside(arrays: Sequence[Array], axis: int = 1) -> Array:
    return Array(op.concat([array.var for array in arrays], axis=axis))


def gather(table: np.ndarray, places: Array) -> Array:
    """`table[places]` in `float64`, however narrowly the table is stored."""
    return Array(op.gather(op.const(table), places.astype(np.int64).var)).astype(np.float64)
