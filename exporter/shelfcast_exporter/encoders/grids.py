"""Two numbers that matter together, such as a latitude and a longitude, as a place on grids from coarse to fine.

Each square of each grid is a token. They are all made of the finest cells, so scoring looks up one id.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from shelfcast_exporter.encoders.numbers import LARGEST
from shelfcast_exporter.encoders.text.bags import Bag, Bags, one_each
from shelfcast_exporter.graph import constant, evaluate_whole, take

MOST_BANDS = 160
GRIDS = 10
COARSEST = 6
_STEPS = 4096


@dataclass(frozen=True)
class Grid:
    bags: Bags
    meanings: sparse.csr_array


def encode(values: Sequence[Var], sample: Sequence[np.ndarray], field: int) -> Grid:
    """Fits to a sample of the two numbers."""
    bands = int(np.clip(1.2 * np.sqrt(len(sample[0])), COARSEST, MOST_BANDS))

    def cells(first: Var, second: Var) -> Var:
        across = op.mul(_band(first, sample[0], bands), constant(bands + 1))
        return op.add(across, _band(second, sample[1], bands))

    seen = evaluate_whole(lambda given: {"cells": cells(**given)}, {"first": sample[0], "second": sample[1]})["cells"]
    squares = sparse.hstack([_squares(bands, grid) for grid in range(GRIDS)], format="csr")
    recurs = np.bincount(seen, minlength=squares.shape[0]) @ squares >= 2
    return Grid(one_each(cells(*values), [Bag(field, tokens_per_key=GRIDS)]), squares[:, np.flatnonzero(recurs)])


def _band(values: Var, sample: np.ndarray, bands: int) -> Var:
    """Bands hold equal shares of the rows, and the one after the last holds the missing."""
    known = np.sort(sample[~np.isnan(sample)].clip(-LARGEST, LARGEST))
    low, high = np.quantile(known, [0.002, 0.998])
    step = max((high - low) / (_STEPS - 1), 1 / LARGEST)
    shares = np.searchsorted(known, low + step * np.arange(_STEPS)) / len(known)
    steps = op.clip(op.div(op.sub(values, constant(low)), constant(step)), constant(0.0), constant(_STEPS - 1.0))
    places = op.cast(op.where(op.isnan(values), constant(float(_STEPS)), steps), to=np.int64)
    return take(np.r_[np.minimum(shares * bands, bands - 1), bands].astype(np.int64), places)


def _squares(bands: int, grid: int) -> sparse.csr_array:
    """For each finest cell, its square in that grid. Each grid is shifted, so that their borders seldom meet."""
    sides = np.geomspace(COARSEST, bands, GRIDS)[grid]

    def strips(shift: float) -> sparse.csr_array:
        of_band = (np.arange(bands) * sides / bands + grid * shift % 1).astype(np.int64)
        return sparse.csr_array((np.ones(bands + 1, np.int8), (np.arange(bands + 1), np.r_[of_band, of_band[-1] + 1])))

    return sparse.kron(strips(0.618), strips(0.414), format="csr")
