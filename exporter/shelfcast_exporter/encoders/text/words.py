"""Splits text into hashed words, with standard operators only.

Letters and digits make separate words (`16gb` is `16 gb`). An emoji, a telling mark or a Chinese or Japanese
character is a word by itself. Each cell closes with a word of its own, the row's end, so none is empty.
"""

import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.encoders.text.letters import ALPHABET, EMOJI, PLACEHOLDERS, ROW_END, fold
from shelfcast_exporter.graph import (
    constant,
    evaluate_texts,
    like,
    look_up,
    many_positions,
    part,
    positions,
    previous,
    random_codes,
    running_total,
    steps,
    take,
)

_PAIRS = 2**14
_PAIR_CODES = random_codes(_PAIRS, stream=3)
_PAIR_CODES[ROW_END] = 0
_TELLING_MARKS = '!?%+#&"'


class Kind(IntEnum):
    GAP = 0
    LETTERS = 1
    DIGITS = 2
    SINGLE = 3
    END = 4


@dataclass(frozen=True)
class Words:
    letters: Var
    in_word: Var
    """For each letter, false if it belongs to a gap."""
    continues: Var
    """For each letter, 1 if it belongs to the same word as the one before."""
    pair_codes: Var
    """For each letter, the code of it and the letter before. A word's hash is their sum."""
    hashes: Var
    kinds: Var
    stops: Var
    """For each word, where it stops in `letters`."""
    sizes: Var
    cells: Var
    lasts: Var
    """For each cell, its closing word."""


def split(utf8: Var, drop_placeholders: bool = True) -> Words:
    letters = fold(utf8, keep_spaces=True)
    kinds = op.cast(take(_kinds(), letters), to=np.int32)
    joins = op.and_(op.equal(kinds, previous(kinds, Kind.END)), op.less(kinds, like(kinds, Kind.SINGLE)))
    in_word = op.greater(kinds, like(kinds, Kind.GAP))
    continues = op.cast(joins, to=np.int32)
    pairs = op.add(op.mul(op.mul(previous(letters), continues), like(letters, 127)), letters)
    pair_codes = take(_PAIR_CODES, op.bitwise_and(pairs, like(pairs, _PAIRS - 1)))

    # Runs of one kind, gaps among them. The stream closes with a row's end, which is a run of one.
    starts = many_positions(op.not_(joins))
    stops = op.concat([part(starts, 1), op.shape(letters)], axis=0)
    hashes = steps(take(running_total(pair_codes), op.sub(stops, constant(1))))
    run_kinds = take(kinds, starts)
    is_end = op.equal(run_kinds, like(run_kinds, Kind.END))
    cells = running_total(op.cast(is_end, to=np.int64), before=True)
    is_word = take(in_word, starts)
    if drop_placeholders:
        whole = _cell_hashes(op.mul(hashes, op.cast(is_word, to=np.int64)), positions(is_end))
        is_value = op.cast(look_up(whole, _placeholders(), np.zeros_like(_placeholders()), default=1), to=np.bool_)
        is_word = op.or_(is_end, op.and_(is_word, take(is_value, cells)))

    kept = many_positions(is_word)
    return Words(
        letters,
        in_word,
        continues,
        pair_codes,
        hashes=take(hashes, kept),
        kinds=take(run_kinds, kept),
        stops=take(stops, kept),
        sizes=take(op.sub(stops, starts), kept),
        cells=take(cells, kept),
        lasts=positions(take(is_end, kept)),
    )


def phrase_hashes(phrases: tuple[str, ...]) -> np.ndarray:
    """For each phrase, the sum of its words' hashes."""

    def hash_cells(utf8: Var) -> Var:
        words = split(utf8, drop_placeholders=False)
        return _cell_hashes(words.hashes, words.lasts)

    return evaluate_texts(hash_cells, phrases)


def _cell_hashes(hashes: Var, lasts: Var) -> Var:
    return steps(take(running_total(hashes), lasts))


@cache
def _placeholders() -> np.ndarray:
    return np.unique(phrase_hashes(PLACEHOLDERS))


@cache
def _kinds() -> np.ndarray:
    kinds = np.array([_kind(chr(point)) for point in range(ALPHABET)], np.uint8)
    kinds[EMOJI], kinds[ROW_END] = Kind.SINGLE, Kind.END
    return kinds


def _kind(character: str) -> Kind:
    category = unicodedata.category(character)
    unspaced = category == "Lo" and (
        unicodedata.east_asian_width(character) == "W" or "\u0e00" <= character <= "\u0eff"
    )
    if unspaced or character in _TELLING_MARKS or category in ("So", "Sc"):
        return Kind.SINGLE
    if "0" <= character <= "9":
        return Kind.DIGITS
    return Kind.LETTERS if category[0] in "LMN" else Kind.GAP
