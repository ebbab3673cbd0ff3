"""Quantities in text, in one unit each: `2.5 pounds`, `40 oz` and `1.13 kg` are one weight."""

from functools import cache

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.encoders.text.words import Kind, Words, phrase_hashes
from shelfcast_exporter.graph import column, constant, flat, like, look_up, positions, take

# What follows a number, and its worth in the measure's own unit.
_UNITS: dict[str, dict[str, float]] = {
    "weight": {
        "g,gr,gram,grams,克": 1,
        "mg": 0.001,
        "kg,kgs,kilo,kilos,kilogram,kilograms,公斤": 1000,
        "oz,ounce,ounces": 28.349523,
        "lb,lbs,pound,pounds": 453.59237,
    },
    "volume": {
        "ml,milliliter,milliliters,millilitre,millilitres": 1,
        "cl": 10,
        "l,liter,liters,litre,litres": 1000,
        "fl oz,floz,fluid ounce,fluid ounces": 29.57353,
        "qt,quart,quarts": 946.353,
        "gal,gallon,gallons": 3785.412,
    },
    "length": {
        "mm,millimeter,millimeters,millimetre,millimetres": 0.1,
        "cm,centimeter,centimeters,centimetre,centimetres": 1,
        "m,meter,meters,metre,metres": 100,
        'inch,inches,"': 2.54,
        "ft,foot,feet": 30.48,
        "yd,yard,yards": 91.44,
    },
    "storage": {"mb": 0.001, "gb": 1, "tb": 1000},
    "power": {"w,watt,watts": 1, "kw": 1000},
    "count": {"pack,packs,pk,pc,pcs,piece,pieces,ct,count,pair,pairs,items": 1, "dozen": 12},
}
_COUNTS_BEFORE = "pack of,set of,box of,case of,lot of,bundle of,bag of"
MEASURES = ("plain", *_UNITS)
_DIGITS = 12


def encode(words: Words, columns: int) -> Var:
    """`float64[measures * columns, rows]`: the largest of each measure in each cell, NaN where there is none."""
    places = positions(op.equal(words.kinds, like(words.kinds, Kind.DIGITS)))
    unit = _find_unit(words.hashes, places)
    measure, worth = (np.array(values) for values in zip(*_unit_values(), strict=True))
    amounts = op.mul(_read_numbers(words.letters, take(words.stops, places)), take(worth.astype(np.float64), unit))
    cells = op.shape(words.lasts)
    slots = op.add(op.mul(take(measure, unit), cells), take(words.cells, places))
    nothing = op.expand(constant(0.0), op.mul(cells, constant(len(MEASURES))))
    largest = op.scatter_elements(nothing, slots, amounts, reduction="max")
    found = op.where(op.greater(largest, constant(0.0)), largest, constant(np.nan))  # a weight of 0 is a placeholder
    return op.reshape(found, constant([len(MEASURES) * columns, -1]))


def _find_unit(hashes: Var, places: Var) -> Var:
    """For each number, its row in `_unit_values`. A row's end hashes to 0, and so parts the cells."""
    padded = op.pad(hashes, constant([2, 2]))
    two_before, before, after, two_after = (take(padded, op.add(places, constant(shift))) for shift in (0, 1, 3, 4))

    def both(nearer: Var, farther: Var) -> Var:
        return op.add(nearer, op.mul(farther, op.sign(nearer)))

    units, counts = _unit_hashes()
    rows = np.arange(1, len(units) + 1)
    leading = look_up(both(before, two_before), counts, np.full(len(counts), len(units) + 1))
    return op.max([look_up(after, units, rows), look_up(both(after, two_after), units, rows), leading])


def _read_numbers(letters: Var, stops: Var) -> Var:
    """The decimal number that ends at each stop, read from its last digit backwards."""
    places = flat(op.add(column(stops), constant(np.arange(_DIGITS)[::-1])))
    window = op.min([take(op.pad(letters, constant([_DIGITS, 0])), places), like(letters, 127)])

    def read(table: np.ndarray, index: Var = window) -> Var:
        return op.reshape(take(table.astype(np.float64), index), constant([-1, _DIGITS]))

    def among(characters: bytes) -> np.ndarray:
        return np.isin(np.arange(128), list(characters))

    def total_so_far(flags: Var, before: bool) -> Var:
        return op.matmul(flags, constant(np.triu(np.ones((_DIGITS, _DIGITS)), int(before))))

    inside = op.sub(constant(1.0), op.sign(total_so_far(read(~among(b"0123456789.,")), before=False)))
    exponents = total_so_far(read(among(b"0123456789")), before=True)
    worths = op.mul(read(10.0 ** np.arange(_DIGITS), flat(op.cast(exponents, to=np.int64))), inside)
    digits = read(among(b"0123456789") * (np.arange(128) - ord("0")))
    whole = op.reduce_sum(op.mul(digits, worths), constant([1]), keepdims=0)
    # A comma is a decimal one unless it sets off thousands.
    is_point = op.add(read(among(b".")), op.mul(read(among(b",")), constant(1.0 * (np.arange(_DIGITS) < 3))))
    return op.div(whole, op.max([op.reduce_max(op.mul(is_point, worths), constant([1]), keepdims=0), constant(1.0)]))


def _unit_values() -> list[tuple[int, float]]:
    """A measure and a worth for: no unit, each spelling in `_UNITS`, and a count that is announced before."""
    spelt = [
        (MEASURES.index(measure), worth)
        for measure, units in _UNITS.items()
        for names, worth in units.items()
        for _ in names.split(",")
    ]
    return [(0, 1.0), *spelt, (MEASURES.index("count"), 1.0)]


@cache
def _unit_hashes() -> tuple[np.ndarray, np.ndarray]:
    names = tuple(name for units in _UNITS.values() for names in units for name in names.split(","))
    return phrase_hashes(names), phrase_hashes(tuple(_COUNTS_BEFORE.split(",")))
