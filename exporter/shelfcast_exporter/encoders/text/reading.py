"""Reads the texts and categories: their tokens, and the numbers in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast.scoring.manifest import Input
from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.encoders import category
from shelfcast_exporter.encoders.text import bags, ngrams, quantities, words
from shelfcast_exporter.encoders.text.bags import Bag, Bags
from shelfcast_exporter.encoders.text.vocabulary import Vocabulary
from shelfcast_exporter.graph import constant, evaluate

SHORT_TEXT_BYTES = 60
MAX_SEQUENCE = 80


@dataclass(frozen=True)
class Reading:
    known: Bags
    """With ids for keys."""
    vocabulary: Vocabulary
    values: tuple[Var, ...] = ()
    """Blocks of `float64[numbers, rows]`: the lengths of texts, then their quantities."""
    quantities: int = 0
    sequences: tuple[Var, ...] = ()
    """For each text, its first words in order."""


def read(
    inputs: Sequence[Input], arguments: Mapping[str, Var], sample: Prepared, rows: Var, sequences: bool
) -> Reading:
    """Fits a vocabulary to the sample."""
    fields = {name: field for field, name in enumerate(arguments, 1)}
    sizes = {spec.name: pc.mean(pc.binary_length(sample[spec.name])).as_py() for spec in inputs if spec.kind == "text"}
    titles = [name for name, size in sizes.items() if size <= SHORT_TEXT_BYTES]
    long = [name for name in sizes if name not in titles]
    categories = [spec for spec in inputs if spec.kind == "category"]
    columns, all_numeric = [arguments[spec.name] for spec in categories], all(spec.numeric for spec in categories)
    whole = [category.encode(columns, [fields[spec.name] for spec in categories], rows, all_numeric)] if columns else []

    names = [*titles, *long, *(spec.name for spec in categories if _has_more_to_say(spec, sample[spec.name]))]
    if not names:
        keyed = whole[0] if whole else bags.one_each(op.expand(constant([1]), rows), [Bag(0)])
        vocabulary = Vocabulary.fit(evaluate(arguments, {"keys": keyed.keys}, sample))
        return Reading(replace(keyed, keys=vocabulary.ids(keyed.keys)), vocabulary)

    split = words.split(op.concat([arguments[name] for name in names], axis=0))
    # Titles share their words with the categories, so that a brand counts wherever it is written.
    of_words = ngrams.word_bags(split, [-fields[name] if name in long else 0 for name in names], rows)
    of_letters = [ngrams.letter_bags(split, [fields[name] for name in titles], rows)] if titles else []
    keyed, pairs = bags.join([of_words, *of_letters, *whole]), ngrams.pairs(split, of_words.keys)
    vocabulary = Vocabulary.fit(evaluate(arguments, {"keys": keyed.keys, "pairs": pairs}, sample))
    single = vocabulary.ids(keyed.keys)
    known = replace(keyed, keys=vocabulary.with_pairs(single, pairs))

    in_order = enumerate([*titles, *long] if sequences else [])
    return Reading(
        known,
        vocabulary,
        values=(ngrams.lengths(split, len(names)), quantities.encode(split, len(names))),
        quantities=len(quantities.MEASURES) * len(names),
        sequences=tuple(ngrams.sequence(split, single, n, _length(sample[name]), rows) for n, name in in_order),
    )


def _has_more_to_say(spec: Input, values: pa.Array) -> bool:
    """Whether a category's words or quantities may tell more than its value alone."""
    if spec.numeric and not spec.key:
        return False
    return bool(pc.count_distinct(values).as_py() > 30 or pc.any(pc.match_substring_regex(values, r"\d")).as_py())


def _length(texts: pa.Array) -> int:
    """Enough words for most of the texts."""
    return int(np.clip(np.quantile(pc.count_substring(texts, " ").to_numpy(), 0.9) + 4, 8, MAX_SEQUENCE))
