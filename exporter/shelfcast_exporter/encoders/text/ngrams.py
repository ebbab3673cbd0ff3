"""Text: bags of words, word pairs and letter groups, and how long each text is."""

from collections.abc import Sequence

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.encoders.text.bags import Bag, Bags, salts
from shelfcast_exporter.encoders.text.words import Words
from shelfcast_exporter.graph import column, constant, part, previous, running_total, steps, take

GRAM_LETTERS = 4
_PAIR_MIX = 5


def word_bags(words: Words, fields: Sequence[int], rows: Var) -> Bags:
    keys = op.add(words.hashes, take(salts(fields, rows), words.cells))
    return Bags(keys, word_counts(words), tuple(Bag(field, tokens_per_key=2) for field in fields))


def pairs(words: Words, keys: Var) -> Var:
    """Each word with the one before it. A cell's first word pairs with a row's end, whose hash is 0."""
    return op.add(op.mul(keys, constant(2)), op.mul(previous(words.hashes), constant(_PAIR_MIX)))


def letter_bags(words: Words, fields: Sequence[int], rows: Var) -> Bags:
    """For the first `len(fields)` columns, each letter with those before it in its word: these survive misspelling."""
    lasts = part(words.lasts, stop=op.mul(rows, constant(len(fields))))
    used = take(words.stops, part(lasts, -1))
    codes = part(words.pair_codes, stop=used)
    mix = op.mul(op.cast(part(words.continues, stop=used), to=np.int64), constant(3))
    grams = codes
    for _ in range(GRAM_LETTERS - 2):
        grams = op.add(codes, op.mul(previous(grams), mix))
    is_end = op.equal(codes, constant(0))
    cells = running_total(op.cast(is_end, to=np.int64), before=True)
    # A placeholder has letters but no words, and must read as the empty text that it stands for.
    has_words = op.greater(steps(op.add(lasts, constant(1))), constant(1))
    kept = op.or_(is_end, op.and_(take(has_words, cells), part(words.in_word, stop=used)))
    keys = op.compress(op.add(grams, take(salts(fields, rows), cells)), kept, axis=0)
    sizes = steps(take(running_total(words.sizes), lasts))
    return Bags(keys, sizes, tuple(map(Bag, fields)))


def word_counts(words: Words) -> Var:
    """For each cell, with its closing word."""
    return steps(op.add(words.lasts, constant(1)))


def lengths(words: Words, columns: int) -> Var:
    """`float64[2 * columns, rows]`: the words in each text, then the letters in those words."""
    counts = op.sub(word_counts(words), constant(1))
    letters = steps(take(running_total(words.sizes), words.lasts))
    return op.reshape(op.cast(op.concat([counts, letters], axis=0), to=np.float64), constant([2 * columns, -1]))


def sequence(words: Words, ids: Var, index: int, length: int, rows: Var) -> Var:
    """`int64[rows, length]`: a column's first words in order, then its closing word again and again."""
    first, stop = op.mul(rows, constant(index)), op.mul(rows, constant(index + 1))
    starts = part(previous(op.add(words.lasts, constant(1))), first, stop)
    places = op.min([op.add(column(starts), constant(np.arange(length))), column(part(words.lasts, first, stop))])
    return op.gather(ids, places)
