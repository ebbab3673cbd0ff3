"""Decodes UTF-8 inside the graph, folding case and accents: `CAFÉ` and `café`, in either Unicode form, are one."""

import unicodedata
from functools import cache

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.graph import constant, like, positions, take

ROW_END = 0
SPACE = ord(" ")
ALPHABET = 0x10000
"""Letters are code points below this. Emoji, which lie above, borrow the unused surrogates."""
EMOJI = range(0xD800, 0xE000)

_DROPPED = 1
_APOSTROPHES = "'’‘`´"

PLACEHOLDERS = (
    *("n/a", "null", "nan", "none", "unknown", "tbd", "tbc", "-", "--", "?"),
    *("not available", "not applicable", "not specified", "unspecified", "coming soon"),
    *("no description", "no description yet", "no description available", "description coming soon"),
)
"""What people type where they have no value."""


def fold(utf8: Var, keep_spaces: bool) -> Var:
    """`int32` letters, with each row's 0 kept."""
    codes = op.cast(utf8, to=np.int32)
    single = np.r_[_folded()[0, :128], np.full(128, _DROPPED, np.uint16)].astype(np.int32)
    leads = positions(op.greater(codes, like(codes, 0xC1)))
    seconds = op.add(leads, constant(1))
    points = _code_points(codes, leads, seconds)
    # A character of several bytes folds to two letters at most (ß to ss), which take its first two places.
    places = op.concat([leads, seconds], axis=0)
    both = op.concat([points, op.add(points, like(points, ALPHABET))], axis=0)
    letters = op.scatter_elements(take(single, codes), places, op.cast(take(_folded().ravel(), both), to=np.int32))
    unwanted = op.equal(letters, like(letters, _DROPPED))
    if not keep_spaces:
        unwanted = op.or_(unwanted, op.equal(letters, like(letters, SPACE)))
    return op.compress(letters, op.not_(unwanted), axis=0)


def _code_points(codes: Var, leads: Var, seconds: Var) -> Var:
    def low_bits(places: Var) -> Var:
        return op.bitwise_and(take(codes, places), like(codes, 0x3F))

    def shifted_in(high: Var, low: Var) -> Var:
        return op.add(op.mul(high, like(codes, 64)), low)

    lead = take(codes, leads)
    is_four = op.greater(lead, like(codes, 0xEF))
    thirds = op.add(leads, constant(2))  # at worst the row's closing 0
    third = low_bits(thirds)
    two = shifted_in(op.bitwise_and(lead, like(codes, 0x1F)), low_bits(seconds))
    three = shifted_in(two, third)
    last_two = shifted_in(third, low_bits(op.add(thirds, op.cast(is_four, to=np.int64))))
    four = op.add(op.bitwise_and(last_two, like(codes, len(EMOJI) - 1)), like(codes, EMOJI.start))
    return op.where(is_four, four, op.where(op.greater(lead, like(codes, 0xDF)), three, two))


@cache
def _folded() -> np.ndarray:
    """The first and second letter that each code point folds to."""
    table = np.full((2, ALPHABET), _DROPPED, np.uint16)
    table[0] = np.arange(ALPHABET)
    for point, character in enumerate(map(chr, range(1, ALPHABET)), 1):
        # Most code points are caseless letters or unassigned, and stay as they are.
        if unicodedata.category(character) not in ("Lo", "Cn", "Co") or unicodedata.decomposition(character):
            table[:, point] = [*map(ord, _fold_character(character)), _DROPPED, _DROPPED][:2]
    return table


def _fold_character(character: str) -> str:
    if character.isspace() or unicodedata.category(character) == "Cc":
        return " "
    if character in _APOSTROPHES or character in "™®©":
        return ""
    # Korean syllables stay whole, and the stroked letters have no decomposition.
    plain = character if "가" <= character <= "힣" else unicodedata.normalize("NFKD", character).casefold()
    plain = plain.translate(str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}))
    plain = "".join(letter for letter in plain if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return plain if len(plain) <= 2 and all(ord(letter) < ALPHABET for letter in plain) else character
