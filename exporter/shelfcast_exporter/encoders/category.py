"""Categories: one token for the value, and one for each level above it in a path such as `Women/Tops/Blouse`."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.encoders.text.bags import Bag, Bags, salts
from shelfcast_exporter.encoders.text.letters import PLACEHOLDERS, ROW_END, fold
from shelfcast_exporter.graph import (
    constant,
    count_up,
    evaluate_texts,
    like,
    look_up,
    many_positions,
    positions,
    previous,
    random_codes,
    running_total,
    steps,
    take,
)

_LEVEL_MARKS = "/>|"
_PLACES = 256


def encode(columns: Sequence[Var], fields: Sequence[int], rows: Var, all_numeric: bool) -> Bags:
    """All category columns go through the graph as one stream, so that its size does not grow with their number."""
    utf8 = op.concat(list(columns), axis=0)
    hashes, cells, lasts = _hash_levels(op.cast(utf8, to=np.int32) if all_numeric else fold(utf8, keep_spaces=False))
    is_value = look_up(hashes, _placeholders(), np.zeros_like(_placeholders()), default=1)
    keys = op.add(op.mul(hashes, is_value), take(salts(fields, rows), cells))
    return Bags(keys, steps(op.add(lasts, constant(1))), tuple(Bag(field, damping=0) for field in fields))


def hash_values(utf8: Var) -> Var:
    """One hash for each row's whole value."""
    hashes, _, lasts = _hash_levels(fold(utf8, keep_spaces=False))
    return take(hashes, lasts)


def _hash_levels(letters: Var) -> tuple[Var, Var, Var]:
    """Each level's hash (0 for an empty value) and cell, and where each cell's levels end."""
    is_end = op.equal(letters, like(letters, ROW_END))
    cells = running_total(op.cast(is_end, to=np.int64), before=True)
    starts = previous(op.add(positions(is_end), constant(1)))
    places = op.sub(count_up(letters), take(starts, cells))
    # Weighted by place, so that 1011 and 1101 differ.
    codes = take(random_codes(_PLACES, stream=2), op.bitwise_and(places, constant(_PLACES - 1)))
    totals = running_total(op.mul(op.cast(letters, to=np.int64), codes), before=True)

    is_mark = take(np.isin(np.arange(128), list(_LEVEL_MARKS.encode())), op.min([letters, like(letters, 127)]))
    cuts = positions(op.or_(is_end, op.and_(is_mark, op.greater(places, constant(1)))))  # "n/a" is no path
    cut_cells = take(cells, cuts)
    hashes = op.sub(take(totals, cuts), take(totals, take(starts, cut_cells)))
    return hashes, cut_cells, many_positions(take(is_end, cuts))


@cache
def _placeholders() -> np.ndarray:
    return np.unique(evaluate_texts(hash_values, PLACEHOLDERS))
