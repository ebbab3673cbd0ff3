"""Bags of hashed keys: how words and categories leave their encoders."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.graph import constant, flat, random_codes

SALTS = random_codes(8192, stream=1)
"""For each field, the code that tells its keys from the others'. It is also the key of a blank."""
DAMPING = 0.4


@dataclass(frozen=True)
class Bag:
    field: int
    """Bags of one field share their tokens."""
    damping: float = DAMPING
    """A bag's sum is divided by its tokens to this power, so that long text does not drown the rest."""
    tokens_per_key: int = 1


@dataclass(frozen=True)
class Bags:
    """The first bag's keys for every row, then the second bag's, and so on."""

    keys: Var
    sizes: Var
    """How many keys each bag has in each row: `int64[bags * rows]`. Never 0."""
    each: tuple[Bag, ...]


def salts(fields: Sequence[int], rows: Var) -> Var:
    """For each bag of each row."""
    return flat(op.expand(constant(SALTS[list(fields), None]), rows))


def one_each(keys: Var, each: Sequence[Bag]) -> Bags:
    return Bags(keys, op.expand(constant(np.int64(1)), op.shape(keys)), tuple(each))


def join(all_bags: Sequence[Bags]) -> Bags:
    return Bags(
        op.concat([bags.keys for bags in all_bags], axis=0),
        op.concat([bags.sizes for bags in all_bags], axis=0),
        tuple(bag for bags in all_bags for bag in bags.each),
    )
