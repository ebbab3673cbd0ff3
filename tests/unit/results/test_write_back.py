"""What `write_run` stores, and what the views make of it."""

import tracemalloc
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from night_shop import Shop

from shelfcast.database import connect
from shelfcast.errors import ShelfcastError
from shelfcast.results.migrations import migrate
from shelfcast.results.reads import read_rows, read_runs
from shelfcast.results.tables import DECISIONS, LAUNCH_FORECASTS, PREDICTIONS, WEEKLY, WEEKLY_HISTORY
from shelfcast.results.write_back import Run, utc_now, write_run

MONDAY = date(2025, 3, 3)


def migrated(url):
    migrate(engine := connect(url, Path()))
    return engine


def write(engine, tables, message=""):
    run = Run("demand", "run", utc_now(), utc_now(), "promoted", "v1", None, False, None, message)
    write_run(engine, run, tables=tables)


def weekly(ids, **columns):
    return pd.DataFrame({"id": ids, "location": "", "week": MONDAY, "weeks_ahead": 1, "expected": 2.5} | columns)


def test_a_models_rows_are_replaced_together_or_not_at_all(any_database_url):
    engine = migrated(any_database_url)
    order = {"id": ["a"], "location": "Leeds", "action": "reorder", "units": 12, "as_of": MONDAY, "due": pd.NaT}
    write(engine, {WEEKLY: weekly(["gone"])})
    write(engine, {WEEKLY: iter([weekly(["a"]), weekly(["b"])]), DECISIONS: pd.DataFrame(order)})
    with pytest.raises(ShelfcastError):
        write(engine, {DECISIONS: [], WEEKLY: weekly(["twice", "twice"])})

    stored = read_rows(engine, WEEKLY, "demand", only=("id", "location", "version", "week", "expected"))
    assert stored.to_numpy().tolist() == [[each, "", "v1", pd.Timestamp(MONDAY), 2.5] for each in "ab"]
    assert read_rows(engine, DECISIONS, "demand")["units"].tolist() == [12]
    assert len(read_runs(engine, "demand")) == 2


def test_memory_does_not_grow_with_the_batches_and_they_may_read_the_old_rows(sqlite_url):
    engine = migrated(sqlite_url)

    def batches(count):
        for number in range(count):
            assert len(read_rows(engine, WEEKLY, "demand", WEEKLY.c.id == "0")) <= 1
            yield weekly((np.arange(1000) + 1000 * number).astype(str))

    def peak(count):
        tracemalloc.start()
        try:
            write(engine, {WEEKLY: batches(count)})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2) * 2 > peak(16)
    assert len(read_rows(engine, WEEKLY, "demand", only=["id"])) == 16_000


def test_an_answer_without_a_column_is_named(sqlite_url, caplog):
    engine = migrated(sqlite_url)
    write(engine, {PREDICTIONS: pd.DataFrame({"id": ["a"], "scored_at": utc_now(), "p_10": 0.5, "p_return": 0.1})})
    assert caplog.messages == ["demand: shelfcast_predictions has no column for p_return, so that is not stored."]
    assert read_rows(engine, PREDICTIONS, "demand")["p_10"].tolist() == [0.5]


def test_a_sell_out_never_counts_as_within_range(any_database_url):
    # Inside, below, a sell-out above the range, two whose demand may lie anywhere, and one that has not ended.
    outcomes = weekly(list("abcdef"), prediction=10.0, baseline=12.0, low=5.0, high=15.0, expected=11.0).assign(
        actual=[10, 2, 20, 8, 1, None], sold_out=[False, False, True, True, True, None]
    )
    launches = outcomes.drop(columns=["location", "week", "weeks_ahead"]).assign(forecast_at=utc_now(), weeks=6)
    history = outcomes.assign(override=[None, 3, None, None, None, 7])
    write(migrated(any_database_url), {LAUNCH_FORECASTS: launches, WEEKLY_HISTORY: history})

    shop = Shop(Path(), any_database_url)
    expected = {"within_range": 1 / 3, "wape": 18 / 41, "baseline_wape": 20 / 41, "sold_out": 3, "expected_units": 55}
    for view in ("realised_accuracy", "weekly_accuracy"):
        [figures] = shop.read(f"SELECT * FROM shelfcast_{view}").to_dict("records")
        assert {name: float(figures[name]) for name in expected} == pytest.approx(expected, rel=1e-4)
    assert (figures["override_wape"], figures["overridden_model_wape"]) == (0.5, 4)


def test_a_latin1_mariadb_holds_any_text_and_tells_ids_apart_exactly(mariadb_url):
    shop = Shop(Path(), mariadb_url)
    shop.execute("ALTER DATABASE CHARACTER SET latin1")
    engine, ids = migrated(mariadb_url), ["S1", "S1 ", "s1", "размер"]
    write(engine, {WEEKLY: [weekly(ids), weekly(["S1"], location=" ")]}, message="размер 😀")
    assert sorted(read_rows(engine, WEEKLY, "demand")["id"]) == ["S1", *ids]
    assert read_runs(engine, "demand")["message"].tolist() == ["размер 😀"]
    shop.load(imported=pd.DataFrame({"sku": ["размер"]}))
    assert list(shop.read("SELECT w.* FROM shelfcast_weekly w JOIN imported ON sku = id")) == WEEKLY.c.keys()
