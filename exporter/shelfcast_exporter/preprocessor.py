"""The first part of the graph: from raw columns to features. Training runs this very graph to get its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from shelfcast.scoring.manifest import Input
from shelfcast.scoring.runtime import Prepared, take_rows
from shelfcast_exporter.encoders import dates, grids, numbers, photo_pca
from shelfcast_exporter.encoders.text import bags
from shelfcast_exporter.encoders.text.bags import Bags
from shelfcast_exporter.encoders.text.reading import read
from shelfcast_exporter.encoders.text.tokens import Tokens
from shelfcast_exporter.graph import argument, constant, evaluate, like, positions, spread_rows

FIT_ROWS = 300_000
"""Encoders fit themselves to this many rows at most."""
MIN_QUANTITY_SHARE = 0.01


@dataclass(frozen=True)
class Preprocessor:
    arguments: Mapping[str, Var]
    """The graph's inputs. A photo enters as its embedding."""
    numbers: Var
    ramps: Var
    column_ramps: np.ndarray
    """`[ramps, columns]`: which ramps belong to each column of numbers. Those columns come first in `numbers`."""
    tokens: Tokens
    vocabulary: int
    """How many of the tokens are words and categories. The rest are the squares of grids."""
    novelty: Var
    """`float32[rows, 1]`: how much of each row is new to the model."""
    sequences: tuple[Var, ...]
    photo: Var | None

    @property
    def dense(self) -> Var:
        return self.ramps if self.photo is None else op.concat([self.ramps, self.photo], axis=1)

    def without_photo(self) -> Preprocessor:
        return replace(self, photo=None)


def fit_preprocessor(
    inputs: Sequence[Input],
    prepared: Prepared,
    date_uses: Mapping[str, dates.Use],
    sequences: bool = False,
    crossed: Sequence[tuple[int, int]] = (),
) -> Preprocessor:
    """Fits an encoder to each column. `crossed` holds pairs of places among the columns of numbers."""
    arguments = {name: argument(prepared[name]) for spec in inputs for name in (spec.name, spec.flag) if name}
    sample = _sample({name: prepared[name] for name in arguments})
    rows = _row_count(min(arguments.values(), key=_is_bytes))
    columns = [numbers.column_values(arguments[spec.name], spec.column) for spec in inputs if spec.kind == "number"]
    reading = read(inputs, arguments, sample, rows, sequences)

    values = [*_numbers_and_dates(columns, arguments, date_uses), *reading.values]
    candidates = op.concat(values or [op.expand(constant([[0.0]]), rows)], axis=0)
    seen = np.hstack([batch["values"] for batch in evaluate(arguments, {"values": candidates}, sample)])
    useful = _useful_values(seen, reading.quantities)
    chosen = op.gather(candidates, constant(useful)) if reading.values else candidates
    encoded = numbers.encode(chosen, seen[useful], rows=len(prepared[inputs[0].name]))

    on_grids = [
        grids.encode([columns[place] for place in pair], list(seen[list(pair)]), field)
        for field, pair in enumerate(crossed, len(arguments) + 1)
    ]
    tokens = _with_grids(reading.known, reading.vocabulary.meanings, on_grids)
    photo = next((spec for spec in inputs if spec.kind == "photo"), None)
    return Preprocessor(
        arguments,
        encoded.plain,
        encoded.ramps,
        np.equal.outer(encoded.owners, np.arange(len(columns))),
        tokens,
        len(reading.vocabulary.keys),
        op.add(tokens.novelty(), encoded.novelty),
        reading.sequences,
        photo_pca.encode(arguments[photo.name], arguments[str(photo.flag)], sample[photo.name]) if photo else None,
    )


def _with_grids(known: Bags, meanings: sparse.csr_array, on_grids: Sequence[grids.Grid]) -> Tokens:
    for grid in on_grids:
        known = bags.join([known, replace(grid.bags, keys=op.add(grid.bags.keys, constant(meanings.shape[0])))])
        meanings = sparse.block_diag([meanings, grid.meanings], format="csr")
    return Tokens(known, meanings)


def _row_count(tensor: Var) -> Var:
    return op.shape(positions(op.equal(tensor, like(tensor, 0))) if _is_bytes(tensor) else tensor, end=1)


def _is_bytes(tensor: Var) -> bool:
    return tensor.unwrap_tensor().dtype == np.uint8


def _sample(prepared: Prepared) -> Prepared:
    count = len(next(iter(prepared.values())))
    return prepared if count <= FIT_ROWS else take_rows(prepared, spread_rows(count, FIT_ROWS))


def _numbers_and_dates(
    columns: Sequence[Var], arguments: Mapping[str, Var], date_uses: Mapping[str, dates.Use]
) -> list[Var]:
    """Blocks of `float64[numbers, rows]`."""
    plain = [*columns, *(arguments[name] for name, use in date_uses.items() if use != "nothing")]
    blocks = [op.reshape(op.concat(plain, axis=0), constant([len(plain), -1]))] if plain else []
    return blocks + [dates.seasons(arguments[name]) for name, use in date_uses.items() if use == "season"]


def _useful_values(seen: np.ndarray, quantities: int) -> np.ndarray:
    """All but those of the quantities, which come last, that the texts hardly mention."""
    mentions = np.sum(~np.isnan(seen), axis=1)
    needed = np.arange(len(seen)) < len(seen) - quantities
    return np.flatnonzero(needed | (mentions >= max(10, MIN_QUANTITY_SHARE * seen.shape[1])))
