"""The few array idioms that the graphs share, and building and running a graph."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
import pyarrow as pa
import spox
import spox.opset.ai.onnx.ml.v3 as ml
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast.scoring.runtime import Prepared, open_session, run_batches

IR_VERSION = 8  # what opset 18 needs, and no newer, for the sake of older runtimes
_END = np.iinfo(np.int64).max
_SHARED_BYTES = 4096


def constant(value: Any) -> Var:
    """Small constants are built once and shared, since each node takes about a millisecond to build."""
    array = np.asarray(value)
    return _shared(array.tobytes(), array.dtype, array.shape) if array.nbytes <= _SHARED_BYTES else op.const(array)


@lru_cache(maxsize=2048)
def _shared(content: bytes, dtype: np.dtype, shape: tuple[int, ...]) -> Var:
    return op.const(np.frombuffer(content, dtype).reshape(shape))


def like(var: Var, value: Any) -> Var:
    """A constant of `var`'s type."""
    return constant(np.asarray(value, var.unwrap_tensor().dtype))


def take(table: Var | np.ndarray, index: Var) -> Var:
    """`table[index]` for vectors, five times faster than Gather."""
    return op.gather_elements(table if isinstance(table, Var) else constant(table), index)


def flat(var: Var) -> Var:
    return op.reshape(var, constant([-1]))


def column(vector: Var) -> Var:
    return op.unsqueeze(vector, constant([1]))


def part(var: Var, start: int | Var = 0, stop: int | Var = _END, axis: int = 0) -> Var:
    """`var[start:stop]`; a bound that is computed is a vector of one."""
    start, stop = (bound if isinstance(bound, Var) else constant([bound]) for bound in (start, stop))
    return op.slice(var, start, stop, constant([axis]))


def positions(mask: Var) -> Var:
    return flat(op.non_zero(mask))


def many_positions(mask: Var) -> Var:
    """`positions`, faster where much of the mask is true."""
    return op.compress(count_up(mask), mask, axis=0)


def count_up(vector: Var) -> Var:
    """0, 1, ... for each element."""
    return op.range(constant(0), op.size(vector), constant(1))


def running_total(var: Var, before: bool = False, axis: int = 0) -> Var:
    """Totals up to each element, or up to the one `before` it."""
    return op.cumsum(var, constant(axis), exclusive=int(before))


def previous(vector: Var, first: int = 0) -> Var:
    return op.concat([like(vector, [first]), part(vector, stop=-1)], axis=0)


def steps(totals: Var) -> Var:
    """Undoes a running total."""
    return op.sub(totals, previous(totals))


def look_up(keys: Var, known: np.ndarray, values: np.ndarray, default: int = 0) -> Var:
    found = ml.label_encoder(keys, keys_int64s=known.tolist(), values_int64s=values.tolist(), default_int64=default)
    return flat(found)


def random_codes(count: int, stream: int) -> np.ndarray:
    """36-bit codes to hash with: sums of them rarely collide."""
    return np.random.default_rng(stream).integers(1, 2**36, count)


def build(inputs: Mapping[str, Var], outputs: Mapping[str, Var]) -> onnx.ModelProto:
    model = spox.build(dict(inputs), dict(outputs))
    model.ir_version = IR_VERSION
    return model


def evaluate(inputs: Mapping[str, Var], outputs: Mapping[str, Var], prepared: Prepared) -> Iterator[dict[str, Any]]:
    """Runs a part of the graph, batch by batch. Fitting and training see what scoring will."""
    names = [f"evaluated {name}" for name in outputs]  # a column may be named like an output
    session = open_session(build(inputs, dict(zip(names, outputs.values(), strict=True))).SerializeToString())
    for batch in run_batches(session, names, {name: prepared[name] for name in inputs}):
        yield dict(zip(outputs, batch, strict=True))


def evaluate_texts(encoder: Callable[[Var], Var], texts: Sequence[str] | pa.Array) -> np.ndarray:
    """What an encoder makes of some fixed texts, so that no hash is ever computed outside the graph."""
    utf8 = pa.array(texts, pa.large_string())
    return evaluate_whole(lambda inputs: {"codes": encoder(inputs["texts"])}, {"texts": utf8})["codes"]


def argument(prepared: Any) -> Var:
    """The input that takes such an array."""
    if isinstance(prepared, pa.Array):
        return spox.argument(spox.Tensor(np.uint8, (None,)))
    return spox.argument(spox.Tensor(prepared.dtype, ("rows", *prepared.shape[1:])))


def spread_rows(count: int, most: int) -> np.ndarray:
    """Up to `most` rows, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def evaluate_whole(graph: Callable[[Mapping[str, Var]], Mapping[str, Var]], arrays: Prepared) -> dict[str, np.ndarray]:
    """Applies a piece of graph to arrays, and joins the batches of each output."""
    arguments = {name: argument(array) for name, array in arrays.items()}
    batches = list(evaluate(arguments, graph(arguments), arrays))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
