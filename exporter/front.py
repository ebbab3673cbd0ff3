"""The front of the graph: from raw columns to features. Training runs this very graph to get its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from exporter import bags, category, dates, grids, looks, numbers, quantities, text, words
from exporter.bags import Bag, Bags
from exporter.graph import argument, evaluate, like, positions, spread_rows
from exporter.tokens import Tokens
from exporter.vocabulary import Vocabulary
from shelfcast.manifest import Input
from shelfcast.runtime import Prepared, take_rows

FIT_ROWS = 300_000
"""Encoders fit themselves to this many rows at most."""
SHORT_TEXT_BYTES = 60
MAX_SEQUENCE = 80
MIN_QUANTITY_SHARE = 0.01


@dataclass(frozen=True)
class Front:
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

    def without_photo(self) -> "Front":
        return replace(self, photo=None)


@dataclass(frozen=True)
class _Reading:
    """The columns that are read word by word, in the order of their stream."""

    short: list[str]
    long: list[str]
    categories: list[str]

    @property
    def names(self) -> list[str]:
        return [*self.short, *self.long, *self.categories]


@dataclass(frozen=True)
class _Read:
    """What the texts and categories hold."""

    bags: Bags
    pairs: Var | None
    """For each word, which come first in the bags, its key together with the word before."""
    values: list[Var]
    split: words.Words | None


def fit_front(
    inputs: Sequence[Input],
    prepared: Prepared,
    date_uses: Mapping[str, dates.Use],
    sequences: bool = False,
    crossed: Sequence[tuple[int, int]] = (),
) -> Front:
    """Fits an encoder to each column. `crossed` holds pairs of places among the columns of numbers."""
    arguments = {name: argument(prepared[name]) for spec in inputs for name in (spec.name, spec.flag) if name}
    sample = _sample({name: prepared[name] for name in arguments})
    rows = _row_count(min(arguments.values(), key=_is_bytes))
    columns = [numbers.column_values(arguments[spec.name], spec.column) for spec in inputs if spec.kind == "number"]
    reading = _choose_reading(inputs, sample)
    read = _read(reading, inputs, arguments, rows)

    values = _numbers_and_dates(columns, arguments, date_uses) + read.values
    candidates = op.concat(values or [op.expand(op.const([[0.0]]), rows)], axis=0)
    wanted = {"values": candidates, "keys": read.bags.keys} | ({"pairs": read.pairs} if read.pairs else {})
    batches = list(evaluate(arguments, wanted, sample))
    seen = np.hstack([batch["values"] for batch in batches])
    useful = _useful_values(seen, quantities=len(quantities.MEASURES) * len(reading.names))
    chosen = op.gather(candidates, op.const(useful)) if reading.names else candidates
    encoded = numbers.encode(chosen, seen[useful], rows=len(prepared[inputs[0].name]))

    vocabulary = Vocabulary.fit(batches)
    ids = vocabulary.ids(read.bags.keys)
    on_grids = [
        grids.encode([columns[place] for place in pair], list(seen[list(pair)]), field)
        for field, pair in enumerate(crossed, len(arguments) + 1)
    ]
    longest = vocabulary.with_pairs(ids, read.pairs) if read.pairs else ids
    tokens = _with_grids(replace(read.bags, keys=longest), vocabulary.meanings, on_grids)

    in_order = enumerate([*reading.short, *reading.long] if sequences else [])
    photo = next((spec for spec in inputs if spec.kind == "photo"), None)
    return Front(
        arguments,
        encoded.plain,
        encoded.ramps,
        np.equal.outer(encoded.owners, np.arange(len(columns))),
        tokens,
        len(vocabulary.keys),
        op.add(tokens.novelty(), encoded.novelty),
        tuple(text.sequence(read.split, ids, n, _length(sample[name]), rows) for n, name in in_order if read.split),
        looks.encode(arguments[photo.name], arguments[photo.flag], sample[photo.name])
        if photo and photo.flag
        else None,
    )


def _read(reading: _Reading, inputs: Sequence[Input], arguments: Mapping[str, Var], rows: Var) -> _Read:
    fields = {name: field for field, name in enumerate(arguments, 1)}
    all_bags, values, split, pairs = [], [], None, None
    if names := reading.names:
        split = words.split(op.concat([arguments[name] for name in names], axis=0))
        # Titles share their words with the categories, so that a brand counts wherever it is written.
        all_bags.append(text.word_bags(split, [-fields[name] if name in reading.long else 0 for name in names], rows))
        pairs = text.pairs(split, all_bags[0].keys)
        if reading.short:
            all_bags.append(text.letter_bags(split, [fields[name] for name in reading.short], rows))
        values = [text.lengths(split, len(names)), quantities.encode(split, len(names))]
    if categories := [spec for spec in inputs if spec.kind == "category"]:
        columns, all_numeric = [arguments[spec.name] for spec in categories], all(spec.numeric for spec in categories)
        all_bags.append(category.encode(columns, [fields[spec.name] for spec in categories], rows, all_numeric))
    one_token = bags.one_each(op.expand(op.const([1]), rows), [Bag(0)])
    return _Read(bags.join(all_bags or [one_token]), pairs, values, split)


def _with_grids(known: Bags, meanings: sparse.csr_array, on_grids: Sequence[grids.Grid]) -> Tokens:
    for grid in on_grids:
        known = bags.join([known, replace(grid.bags, keys=op.add(grid.bags.keys, op.const(meanings.shape[0])))])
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
    blocks = [op.reshape(op.concat(plain, axis=0), op.const([len(plain), -1]))] if plain else []
    return blocks + [dates.seasons(arguments[name]) for name, use in date_uses.items() if use == "season"]


def _choose_reading(inputs: Sequence[Input], sample: Prepared) -> _Reading:
    sizes = {spec.name: pc.mean(pc.binary_length(sample[spec.name])).as_py() for spec in inputs if spec.kind == "text"}
    return _Reading(
        short=[name for name, size in sizes.items() if size <= SHORT_TEXT_BYTES],
        long=[name for name, size in sizes.items() if size > SHORT_TEXT_BYTES],
        categories=[
            spec.name for spec in inputs if spec.kind == "category" and _has_more_to_say(spec, sample[spec.name])
        ],
    )


def _has_more_to_say(spec: Input, values: pa.Array) -> bool:
    """Whether a category's words or quantities may tell more than its value alone."""
    if spec.numeric and not spec.key:
        return False
    return bool(pc.count_distinct(values).as_py() > 30 or pc.any(pc.match_substring_regex(values, r"\d")).as_py())


def _length(texts: pa.Array) -> int:
    """Enough words for most of the texts."""
    return int(np.clip(np.quantile(pc.count_substring(texts, " ").to_numpy(), 0.9) + 4, 8, MAX_SEQUENCE))


def _useful_values(seen: np.ndarray, quantities: int) -> np.ndarray:
    """All but those of the quantities, which come last, that the texts hardly mention."""
    mentions = np.sum(~np.isnan(seen), axis=1)
    needed = np.arange(len(seen)) < len(seen) - quantities
    return np.flatnonzero(needed | (mentions >= max(10, MIN_QUANTITY_SHARE * seen.shape[1])))
