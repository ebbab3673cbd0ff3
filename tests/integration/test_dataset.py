"""Datasets from a ready target."""

import numpy as np
import pandas as pd
import pytest
from small_shop import by_id, sales, set_up

from shelfcast.data.dataset import read_dataset
from shelfcast.errors import InputError


def dataset_of(folder, url, columns, **model):
    return read_dataset(set_up(folder, url, {"catalog": pd.DataFrame(columns)}, target="y", **model), "m")


@pytest.mark.parametrize(
    ("task", "given", "kept", "dropped"),
    [
        ("price", [9.5, None, 0, -1], [9.5], {"no target": 1, "a price of 0 or less": 2}),
        ("sell_through", [3, None, 0, -1], [3, 0], {"no target": 1, "negative units": 1}),
        ("rating", [0, 2.5, 4.4, None], [0, 3, 4], {"no target": 1}),
    ],
)
def test_unusable_targets_are_dropped_and_counted(tmp_path, database_url, task, given, kept, dropped):
    dataset = dataset_of(tmp_path, database_url, {"sku": range(4), "y": given}, task=task)
    assert (list(dataset.target), dataset.dropped) == (kept, dropped)
    assert len(dataset.products) == dataset.rows_read == 4


@pytest.mark.parametrize(
    ("model", "values", "message"),
    [
        ({"task": "rating"}, [4, 80], "must hold ratings from 0 to 10, but id 'A' has 80"),
        ({"task": "price"}, ["4", "free"], 'models.m: column "y", row 2: "free" is not a number'),
        ({"task": "price", "time": "y"}, [4, 5], 'models.m: column "y", row 1: "4" is not a date'),
        ({"task": "price", "group": "skus"}, [4, 5], 'has no column "skus". Did you mean "sku"?'),
    ],
)
def test_a_wrong_value_or_column_is_named(tmp_path, sqlite_url, model, values, message):
    with pytest.raises(InputError) as refusal:
        dataset_of(tmp_path, sqlite_url, {"sku": ["B", "A"], "y": values}, **model)
    assert message in str(refusal.value)


def test_a_role_cannot_go_to_a_column_named_as_a_label(tmp_path, sqlite_url):
    tables = {"catalog": pd.DataFrame({"sku": ["A"], "units": [5]}), "sales": sales()}
    with pytest.raises(InputError, match='column "units" has the name of a label'):
        read_dataset(set_up(tmp_path, sqlite_url, tables, buy="units"), "m")


def test_the_twin_that_is_kept_does_not_depend_on_the_order_of_rows(tmp_path, any_database_url):
    twins = pd.DataFrame(
        [("a", None, "x"), ("a", 5, None), ("a", 5, "y"), ("B", 7, "z"), ("B", 7, "z"), ("", 1, "z"), ("A", 2, "z")],
        columns=["sku", "y", "brand"],
    )
    for rows in (twins, twins[::-1]):
        dataset = dataset_of(tmp_path, any_database_url, rows, task="price")
        assert dataset.rows.to_numpy().tolist() == [["A", 2, "z"], ["B", 7, "z"], ["a", 5, "y"]]
        assert (dataset.rows_read, dataset.dropped) == (7, {"no id": 1, "duplicate id": 3})


def test_roles_are_aligned_with_the_rows_and_are_no_features(tmp_path, database_url):
    columns = {
        "sku": pd.array([2**53 + 1, None, 9, 10], "Int64"),
        "y": [1, 2, 3, 4],
        "day": pd.to_datetime(["1970-01-03 23:00", None, "1970-01-02 00:00", None]),
        "style": ["S", "S", None, "S"],
        "gone": [True, False, None, False],
        "planned": [9, 9, 9, 9],
        "brand": "Acme",
    }
    dataset = dataset_of(tmp_path, database_url, columns, time="day", group="style", sold_out="gone", buy="planned")

    assert list(dataset.ids) == ["9", "10", "9007199254740993"]
    assert list(dataset.groups) == ["9", "S", "S"]
    assert list(dataset.sold_out) == [False, False, True]
    np.testing.assert_array_equal(dataset.times, [1, np.nan, 2])
    assert dataset.candidates == ("day", "brand")


def test_a_level_sums_a_ready_target(tmp_path, sqlite_url):
    columns = {
        "design": ["shirt", "shirt", "hat", "hat", "sock", "sock"],
        "sku": range(6),
        "y": [1, 2, 3, 4, 5, None],
        "gone": [1, 0, 1, 1, 0, 0],
        "day": ["2024-02-01", "2024-01-15", None, "2024-03-01", None, None],
    }
    dataset = dataset_of(tmp_path, sqlite_url, columns, level="design", sold_out="gone", time="day")
    assert by_id(dataset.rows, "y", "gone", "day") == {
        "hat": (7, True, "2024-03-01"),
        "shirt": (3, False, "2024-01-15"),
    }
    assert dataset.dropped == {"no target": 1}
