"""Numbers: as they are for trees, and as ramps between their quantiles for the other learners.

A ramp runs from 0 to 1 between two quantiles and is flat outside them. Ramps need no scaling, let a linear model
bend, and keep an absurd value from giving an absurd answer.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast.columns import meanings
from shelfcast_exporter.graph import constant, like

MAX_RAMPS = 16
ROWS_PER_RAMP = 100
MAX_RAMP_CELLS = 100_000_000
"""Long tables get fewer ramps, to bound the memory that training needs."""
LARGEST = 1e30


def column_values(values: Var, name: str) -> Var:
    """A size or weight of 0 is a placeholder."""
    if meanings.DIMENSION.fits(name):
        return op.where(op.equal(values, constant(0.0)), constant(np.nan), values)
    return values


@dataclass(frozen=True)
class Numbers:
    plain: Var
    """`float32[rows, numbers]`, NaN only where training also met missing values."""
    ramps: Var
    """`float32[rows, ramps]`, each with a mean of 0."""
    owners: np.ndarray
    """For each ramp, its number. Those that mark a gap come after all numbers."""
    novelty: Var
    """`float32[rows, 1]`: the share of numbers missing here that training always had."""


def encode(values: Var, sample: np.ndarray, rows: int) -> Numbers:
    """Fits to a sample of `values`, which is `float64[numbers, rows]`."""
    known = [row[~np.isnan(row)] for row in sample]
    medians = np.array([[np.median(row) if len(row) else 0.0] for row in known])
    has_gaps = np.isnan(sample).any(axis=1)
    centred = op.clip(op.sub(values, constant(medians)), constant(-LARGEST), constant(LARGEST))
    given = op.transpose(op.cast(centred, to=np.float32))
    is_missing = op.transpose(op.isnan(values))
    filled = op.where(is_missing, like(given, 0), given)
    plain = op.where(is_missing, like(given, np.where(has_gaps, np.nan, 0)), given) if has_gaps.any() else filled

    sources = np.nan_to_num(np.clip(sample - medians, -LARGEST, LARGEST))
    most = int(np.clip(MAX_RAMP_CELLS // (rows * len(sample)), 2, MAX_RAMPS))
    edges = [_edges(row - median, most) for row, median in zip(known, medians, strict=True)]
    missing = op.cast(is_missing, to=np.float32)
    if has_gaps.any():  # being missing is a number too, of 0 or 1
        filled = op.concat([filled, missing], axis=1)
        sources = np.vstack([sources, np.isnan(sample)])
        edges += [np.array([0.0, 1.0] if gaps else []) for gaps in has_gaps]
    novelty = op.matmul(missing, like(missing, ~has_gaps[:, None] / len(sample)))
    return Numbers(plain, *_ramps(filled, sources, edges), novelty)


def _edges(values: np.ndarray, most: int) -> np.ndarray:
    """Quantiles, closer in the tails, where few rows differ a lot."""
    if not len(values):
        return values
    even = np.linspace(0, 1, np.clip(len(values) // ROWS_PER_RAMP, 2, most) + 1)
    levels = np.clip((even + (1 - np.cos(np.pi * even)) / 2) / 2, 0.001, 0.999)
    return np.unique(np.clip(np.quantile(values, levels, method="nearest"), -LARGEST, LARGEST).astype(np.float32))


def _ramps(filled: Var, sources: np.ndarray, edges: list[np.ndarray]) -> tuple[Var, np.ndarray]:
    spans = [(number, low, high) for number, own in enumerate(edges) for low, high in pairwise(own)]
    numbers, lows, highs = (np.array(values) for values in zip(*spans or [(0, 0.0, 1.0)], strict=True))
    slopes = 1 / np.maximum(highs - lows, 1e-7)
    means = np.clip((sources[numbers].T - lows) * slopes, 0, 1).mean(axis=0)
    # A product with 0s and 1s is the fastest way to repeat columns, and is exact.
    repeated = op.matmul(filled, like(filled, np.equal.outer(np.arange(len(edges)), numbers)))
    rising = op.mul(op.sub(repeated, like(filled, lows)), like(filled, slopes))
    return op.sub(op.clip(rising, like(filled, 0), like(filled, 1)), like(filled, means)), numbers
