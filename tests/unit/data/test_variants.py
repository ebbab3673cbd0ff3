"""Which rows count as variants of one product."""

import numpy as np
import pandas as pd
import pytest

from shelfcast.data.variants import find_variants

PRODUCTS = 40
NAMES = [first + second for first in ("Al", "Bir", "Ce", "Dur", "El") for second in "bcdfghjk"]
OPTIONS = [("RED", "Red", "S"), ("BLK", "Black", "M"), ("NVY", "Navy", "XL")]
PRODUCT_OF_ROW = np.repeat(np.arange(PRODUCTS), len(OPTIONS))


def catalog(**patterns):
    """Three synthetic variants of each product, with each column filled in from its pattern."""
    cells = [
        {"n": 100 + n, "name": name, "k": k, "letter": "abc"[k], "short": short, "colour": colour, "size": size}
        for n, name in enumerate(NAMES)
        for k, (short, colour, size) in enumerate(OPTIONS)
    ]
    columns = {column: [pattern.format(**row) for row in cells] for column, pattern in patterns.items()}
    return pd.DataFrame({"id": range(len(cells)), **columns})


def variants_in(rows):
    return find_variants(rows, "id", list(rows.columns[1:]))


@pytest.mark.parametrize(
    ("column", "pattern"),
    [
        ("Handle", "{name}"),
        ("parent_sku", "P{n}"),
        ("style", "{n}"),
        ("id", "84{n}{letter}"),
        ("id", "TS-{n}-{short}-{size}"),
        ("id", "12{n}-00{k}"),
        ("id", "{name}-{short}-{size}"),
        ("Variant SKU", "{name}_{colour}"),
        ("title", "{name} jacket"),
        ("Description", "{colour} {name} jacket, size {size}"),
        ("product_name", "{name} shoe {colour} 4{k}"),
        ("title", "{name} jacket - Sand{letter} / 3{k}"),
        ("Body (HTML)", "<p>The {name} is cut from waxed cotton, and keeps the rain out all day.</p>"),
    ],
)
def test_variants_share_the_id_of_their_first(column, pattern):
    rows = catalog(**{column: pattern})
    found = variants_in(rows)
    assert list(found.groups) == [str(rows["id"][3 * product]) for product in PRODUCT_OF_ROW]
    assert found.note.startswith("120 rows are variants of 40 products")
    assert f'"{column}"' in found.note


@pytest.mark.parametrize(
    "patterns",
    [
        {"id": "SKU-{n}{k}"},
        {"id": "2024-{n}{k}"},
        {"id": "{colour}-{n}"},
        {"style": "{colour}"},
        {"title": "Gift card"},
        {"title": "{colour}"},
        {"handle": ""},
        {"title": "{name} jacket", "brand": "{colour}"},
        {"summary": "Great {name}"},
    ],
    ids=str,
)
def test_serial_numbers_kinds_and_placeholders_make_no_group(patterns):
    assert variants_in(catalog(**patterns)) is None


@pytest.mark.parametrize("digits", [6, 10])
def test_random_codes_have_no_stem(digits):
    codes = np.random.default_rng(0).integers(16 ** (digits - 1), 16**digits, 5000)
    assert variants_in(pd.DataFrame({"id": sorted(f"{code:x}" for code in codes)})) is None


def test_a_parent_that_is_a_row_joins_its_variants():
    rows = catalog(id="{n}{k}", parent="{n}0")
    rows.loc[::3, "parent"] = None
    assert pd.factorize(variants_in(rows).groups)[0].tolist() == PRODUCT_OF_ROW.tolist()


def test_clues_that_chain_never_make_one_group_of_the_table():
    rows = catalog(handle="{name}").assign(title=[f"Jacket {(row + 1) // 3}" for row in range(120)])
    assert pd.factorize(variants_in(rows).groups)[0].tolist() == PRODUCT_OF_ROW.tolist()


def test_new_rows_leave_other_groups_as_they_were():
    rows = catalog(id="84{n}{letter}")
    assert list(variants_in(rows[6:100]).groups) == list(variants_in(rows).groups[6:100])


def test_a_table_without_rows_has_no_variants():
    assert variants_in(catalog(id="{n}", title="{name}", handle="{name}")[:0]) is None
