"""Seeded awkward values and rows, with what Python makes of them, for the Java tests to compare with."""

import json
import math
import unicodedata
from random import Random

import pandas as pd

from shelfcast import InputError
from shelfcast.columns import json_keys, lists, values

WORDS = [
    *["silk", "SILK", "cotton", "wool", "LINEN", "İstanbul", "ISIK", "ışık", "Straße", "pack of 12", "2.5 pounds"],
    *["café", unicodedata.normalize("NFD", "CAFÉ"), "羊毛のセーター", "真丝衬衫", "👗", "👩‍👩‍👧", "?", "=1+1"],
    *["\ud83d ", " \udc00", "nul\0inside", "\0", "\r\n", "\u00a0", '"', "\\"],
]
NUMBERS = [
    *[0, 3, 3.0, -0.0, 0.1, 2.5, -7, 1e7, 2e23, 1e-7, 1e300, -1.7e308, 1e-300, 2**53 + 1, -(2**63), 10**30],
    *["3", "3.0", " 03 ", "+3.", ".5", "3e0", "30E-1", "-0", "1e21", "\u00a012\u0085", "TRUE", "false", True, False],
]
DATES = [
    *["2024-02-29", "1969-12-31", "0001-01-01", "9999-12-31", "20240131", " 2024-01-31 ", "2024-01-31 23:59:59.999"],
    *["2024-01-31T23:30:00-05:00", "2024-01-31T00:30+0530", "2024-01-31T23Z", "1969-12-31T23:59:59", "1706745599"],
    *[1706745600, 1706745600.5, 20240131, "2024-01-31 10:00:00 +01:00"],
]
SERIES = [
    *[
        [],
        [None],
        [0],
        [3, 0, 5.5],
        [True, False],
        ["3", " ", "true"],
        [4, None, 0, 7] * 15,
        list(range(400)),
        [-2, 1e9],
    ],
    *[
        "[]",
        "null",
        " [3, 0, null, 5.5] ",
        "[true, 1E2, -0]",
        "3, , 5, ",
        json.dumps([week % 13 for week in range(110)]),
    ],
]
WRONG_SERIES = [[[1]], [{}], ["heavy"], {"a": 1}, "[NaN]", "[1e999]", "[1,]", "{1,2}", "[1] 2", [0] * 10_001]
MISSING = [None, "", "  "]
PLACEHOLDERS = ["NaN", " n/a ", "NULL", "#N/A", "None", "\\N", "-", "0000-00-00"]
WRONG = ["inf", "1e999", "1,5", "0x1p3", "1d", "١٢", "1_000", "2023-02-29", "31/01/2024", "2024-01-31T25:00"]
JSON_VALUES = [
    *[
        '"silk"',
        '"\\u0000\\ud83d\\udc57"',
        '"\\ud83d"',
        "3.0",
        "3.50",
        "-0",
        "1E2",
        "1e999",
        "true",
        "null",
        "{}",
        "[]",
    ],
    *["18446744073709551615", "18446744073709551617", "-9223372036854775809", '[1, "a", null, [2.50], {"b": 1}]'],
    *["01", "NaN", "'a'", '"a\tb"', '"\\x"', "[1,]", "/* */ 1", "1.", '"2.5 pounds"', '"[[[{{{"'],
]


def awkward_text(random: Random) -> str:
    words = random.choices(WORDS, k=random.choices([1, 4, 12, 20_000], [30, 40, 30, 0.5])[0])
    return random.choice([" ", " ", "/", ""]).join(words)


def awkward_json(random: Random, keys) -> str:
    """Objects with any of the keys, some of them twice, and now and then no object at all."""
    members = []
    for key in random.choices(keys, k=random.randint(0, 4)):
        value = random.choice([*JSON_VALUES, json.dumps(awkward_text(random)[:200], ensure_ascii=False)])
        for name in reversed(key[1:]):
            value = f"{{{json.dumps(name)}: {value}}}"
        members.append(f"{json.dumps(key[0], ensure_ascii=random.random() < 0.5)}: {value}")
    text = "{" + ", ".join(members) + "}"
    return random.choice([text] * 12 + [text[:-1], text + "}", f"{text} 1", f"[{text}]", f"\ufeff{text}", "null"])


def awkward_cell(random: Random, inputs):
    """A value for the column that fills these inputs."""
    if random.random() < 0.2:
        return random.choice(MISSING)
    if inputs[0].key:
        return awkward_json(random, [source.key for source in inputs])
    pools = {"number": NUMBERS, "date": DATES, "series": SERIES}
    return random.choice(pools.get(inputs[0].kind) or [awkward_text(random), random.choice(NUMBERS)])


def awkward_rows(manifest, ordinary: list[dict], count: int, seed: int) -> list[dict]:
    """Ordinary rows, with about a third of their cells replaced."""
    random = Random(seed)
    columns = {
        each.column: [other for other in manifest.inputs if other.column == each.column] for each in manifest.inputs
    }
    rows = []
    for number in range(count):
        replaced = {name: awkward_cell(random, inputs) for name, inputs in columns.items() if random.random() < 0.35}
        row = dict.fromkeys(columns) | random.choice(ordinary)
        rows.append(row | replaced | {manifest.id: row[manifest.id] if manifest.id in columns else 2**53 + number})
    return rows


def value_cases(seed: int) -> list[dict]:
    """Each value as every kind of input, or the message that refuses it."""
    random = Random(seed)
    keys = [("fabric",), ("box", "weight"), ("👗",)]
    cells = [
        *WORDS,
        *NUMBERS,
        *DATES,
        *MISSING,
        *PLACEHOLDERS,
        *WRONG,
        [1.50, None, "a", [True]],
        "[" * 64,
        "[" * 65,
        "é" * 500_001,
    ]
    cells += [*SERIES, *WRONG_SERIES]
    cells += [random.uniform(-1, 1) * 10 ** random.randint(-30, 30) for _ in range(100)]
    cells += [awkward_json(random, keys) for _ in range(200)]
    rules = {
        "text": lambda column: values.texts(column)[0].as_py(),
        "numeric": lambda column: values.texts(column, numeric=True)[0].as_py(),
        "number": lambda column: without_nan(values.numbers(column)[0]),
        "days": lambda column: without_nan(values.days(column)[0]),
        "series": lambda column: [without_nan(week) for week in lists.padded(column, 4, ahead=False)[0]],
        "keys": lambda column: [found[0].as_py() for found in json_keys.look_up(column, keys)],
    }
    return [{"value": cell} | {name: outcome(rule, cell) for name, rule in rules.items()} for cell in cells]


def outcome(rule, cell):
    try:
        return rule(pd.Series([cell], [1], object, "x"))
    except InputError as error:
        return {"error": str(error).rpartition('" is ')[2]}


def without_nan(number):
    return None if math.isnan(number) else float(number)
