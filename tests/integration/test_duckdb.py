"""A whole night on DuckDB. Its reads and writes are tested beside the other databases' in test_database.py."""

import subprocess
import sys
from datetime import datetime

import pandas as pd
import pytest
from night_shop import Shop, without_report
from weekly_shop import LEVELS, STORES, open_shop, tables

from shelfcast.database import connect, write_table
from shelfcast.results.migrations import migrate, view_queries
from shelfcast.results.tables import PREDICTIONS

URL = "duckdb:///shop.duckdb"


@without_report
def test_two_nights_fill_the_tables(shelfcast, tmp_path):
    shop = Shop(open_shop(tmp_path / "shop", tables(12, 40), URL, method="linear"), URL)
    for _ in range(2):
        result = shelfcast("run", "--config", shop.folder / "shelfcast.toml", cwd=tmp_path)
        assert result.status == 0, result.out + result.err
    tea = shop.read("SELECT median(expected) AS units FROM shelfcast_weekly WHERE id = 'P00' AND location = 'North'")
    assert tea["units"].item() == pytest.approx(LEVELS["Tea"] * STORES["North"], rel=0.25)
    views = {name: shop.read(f"SELECT * FROM {name}") for name in view_queries()}
    assert views["shelfcast_status"]["status"].tolist() == ["unchanged"]


def test_a_table_gains_a_column(tmp_path):
    migrate(engine := connect(URL, tmp_path, create=True))
    shop = Shop(tmp_path, URL)
    shop.execute("ALTER TABLE shelfcast_predictions DROP COLUMN p_10", "DELETE FROM shelfcast_schema")
    migrate(engine)
    assert list(shop.read("SELECT * FROM shelfcast_predictions")) == PREDICTIONS.c.keys()


def test_a_zoned_time_stays_the_same_instant_in_any_zone(tmp_path):
    engine = connect(URL, tmp_path, create=True)
    with engine.connect() as kept_open:
        kept_open.exec_driver_sql("SET GLOBAL TimeZone = 'Pacific/Auckland'")
        for how in ("fail", "append"):
            write_table(engine, "times", [pd.DataFrame({"moment": pd.to_datetime(["2024-01-01 01:00+03:00"])})], how)
    assert Shop(tmp_path, URL).read("SELECT * FROM times")["moment"].tolist() == [datetime(2023, 12, 31, 22)] * 2


def test_it_waits_for_a_program_that_holds_the_file(tmp_path):
    program = "import duckdb, time; held = duckdb.connect('shop.duckdb'); print(flush=True); time.sleep(1)"
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert Shop(tmp_path, URL).read("SELECT 1 AS one")["one"].tolist() == [1]
