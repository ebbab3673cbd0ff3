"""The rules for values that the file format states, and that every host must follow."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from shelfcast import InputError
from shelfcast.columns.json_keys import coverage, look_up
from shelfcast.columns.values import days, numbers, texts

NAN = float("-nan")
TOKYO = timezone(timedelta(hours=9))


def column(cells, dtype=object):
    return pd.Series(cells, dtype=dtype, name="x", index=range(7, 7 + len(cells)))


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([3, None], "Int64", [3, NAN]),
        ([True, None], "boolean", [1, NAN]),
        ([Decimal("2.50"), True, " 1e3 ", "", None, "False"], object, [2.5, 1, 1000, NAN, NAN, 0]),
        (["007", "-.5", None], "str", [7, -0.5, NAN]),
        ([2.5, None], "category", [2.5, NAN]),
    ],
)
def test_numbers(cells, dtype, expected):
    np.testing.assert_array_equal(numbers(column(cells, dtype)), expected)


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([datetime(1969, 12, 31, 23), None], "datetime64[ns]", [-1, NAN]),
        ([datetime(1970, 1, 3, 8, tzinfo=TOKYO)], pd.DatetimeTZDtype("us", TOKYO), [1]),
        ([date(1970, 1, 3), None], pd.ArrowDtype(pa.date32()), [2, NAN]),
        ([date(1970, 1, 3), datetime(1970, 1, 3, 8, tzinfo=TOKYO), pd.NaT], object, [2, 1, NAN]),
        (["1970-01-03", "1970-01-03 23:59:59.5", "1970-01-03T08:00+09:00", " "], "str", [2, 2, 1, NAN]),
        ([86_400 * 20_000 + 5, None], "float64", [20_000, NAN]),
    ],
)
def test_days(cells, dtype, expected):
    np.testing.assert_array_equal(days(column(cells, dtype)), expected)


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        ([2**53 + 1, None], "Int64", ["9007199254740993", ""]),
        ([3.0, 1e21, 1e-7, -0.0, NAN], "float64", ["3", "1000000000000000000000", "0.0000001", "0", ""]),
        ([0.1, None], "float32", ["0.1", ""]),
        ([True, False], "bool", ["1", "0"]),
        (["a\0b", None, "3.0"], "str", ["a b", "", "3.0"]),
        (["a", None], "category", ["a", ""]),
        (["\ud800", Decimal("1.50"), ["a", 2.0], date(2024, 1, 5)], object, ["\ufffd", "1.5", "a, 2", "2024-01-05"]),
    ],
)
def test_texts(cells, dtype, expected, repeats):
    assert texts(column(cells * repeats, dtype)[1:]).to_pylist() == (expected * repeats)[1:]


def test_a_numeric_category_is_the_same_however_it_is_spelled():
    spelled = column(["3.0", " 03", "TRUE", "9007199254740993", "3 XL"], "str")
    assert texts(spelled, numeric=True).to_pylist() == ["3", "3", "1", "9007199254740993", "3 XL"]


@pytest.mark.parametrize(
    ("read", "cell"),
    [
        *((numbers, cell) for cell in ("twelve", "-nan", "inf", "1,5", "1_000", "0x10", float("inf"), "1e999")),
        *((days, cell) for cell in ("01/02/2024", "2024-02-30", 45_296)),
        pytest.param(texts, "é" * 500_001, id="long text"),
        pytest.param(coverage, '{"a":' * 65 + "1" + "}" * 65, id="deep JSON"),
        pytest.param(coverage, "[" * 500_000, id="endless JSON"),
    ],
)
def test_a_wrong_value_is_named_with_its_row(read, cell):
    with pytest.raises(InputError, match='column "x", row 8: '):
        read(column([None, cell]))


def test_json_keys(caplog):
    cells = ['{"a": 1, "a": 2.50, "b": {"c": [true, "\\u0000"]}}', {"a": np.int64(3)}, "{oops", None, "[1]"]
    cells.append('{"a": "' + "[" * 100 + '", "b": null}')
    found = look_up(column(cells), [("a",), ("b", "c"), ("b",)])
    assert [array.to_pylist() for array in found] == [
        ["2.5", "3", "", "", "", "[" * 100],
        ["1,  ", "", "", "", "", ""],
        [""] * 6,
    ]
    assert "malformed JSON in 1 of 6 rows, first in row 9" in caplog.text
    assert coverage(column(cells)) == {("a",): 3, ("b", "c"): 1}
