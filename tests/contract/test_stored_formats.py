"""What an earlier release stored still opens whole.

Each archive in `stored/` is a synthetic shop after one night, as the release that it is named after wrote it: settings,
the database with its result tables, and the model store. Add one when a stored format changes, and never renew one.
The `.sql` files beside it are the result tables as that release made them on the servers.
"""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from night_shop import Shop
from retail_schemas import execute
from sqlalchemy import MetaData, Table

from shelfcast.database import connect, insert_rows
from shelfcast.results.migrations import migrate, view_queries
from shelfcast.results.reads import read_rows
from shelfcast.results.tables import PREDICTIONS, SCHEMA_VERSION, TABLES
from shelfcast.store.golden import verify

STORED = Path(__file__).parent / "stored"


@pytest.fixture(params=sorted(STORED.glob("*.tar.xz")), ids=lambda archive: archive.name)
def shop(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def stored(shop, query):
    with closing(sqlite3.connect(shop / "shop.db")) as database:
        return pd.read_sql(query, database)


def test_models_give_the_answers_that_they_gave(shelfcast, shop):
    versions = [file.parent for file in shop.glob("onnx_models/*/*/model.onnx")]
    assert len(versions) == 3
    for version in versions:
        verify(version)
    assert shelfcast("score", "price", "--table", "catalog", "--out", "now.csv", cwd=shop).status == 0
    then = stored(shop, "SELECT id, prediction FROM shelfcast_predictions WHERE model = 'price'").set_index("id")
    now = pd.read_csv(shop / "now.csv", index_col="sku")
    assert now["prediction"].to_dict() == pytest.approx(then["prediction"].to_dict(), rel=1e-3)


def test_cards_and_tables_still_serve(shelfcast, shop):
    listed = shelfcast("models", "--json", cwd=shop)
    assert "damaged" not in json.dumps(json.loads(listed.out))
    assert shelfcast("report", cwd=shop).status == 0
    assert "Pricing" in (shop / "reports" / "index.html").read_text()
    runs = len(stored(shop, "SELECT * FROM shelfcast_runs"))
    assert shelfcast("train", "price", cwd=shop).status == 0
    assert len(stored(shop, "SELECT * FROM shelfcast_runs")) == runs + 1


@pytest.fixture
def first_tables(any_database_url, tmp_path):
    """A database with the tables, rows and views of release 0.1.0."""
    shutil.unpack_archive(STORED / "0.1.0.tar.xz", tmp_path)
    engine = connect(any_database_url, tmp_path)
    if engine.dialect.name != "sqlite":
        made = stored(tmp_path, "SELECT type, name, sql FROM sqlite_master WHERE name LIKE 'shelfcast%' ORDER BY rowid")
        execute(any_database_url, (STORED / f"0.1.0.{engine.dialect.name}.sql").read_text().rstrip())
        execute(any_database_url, ";\n".join(made.query("type == 'view'")["sql"]))
        with engine.begin() as connection:
            for name in made.query("type == 'table'")["name"]:
                table = Table(name, MetaData(), autoload_with=connection)
                insert_rows(connection, table, stored(tmp_path, f"SELECT * FROM {name}"))
    return Shop(tmp_path, any_database_url)


def test_migration_keeps_the_rows_and_what_users_built_on_the_tables(first_tables):
    shop, engine = first_tables, connect(first_tables.url, first_tables.folder)
    shop.execute(
        "CREATE VIEW mine AS SELECT a.model, a.within_range, s.status FROM shelfcast_status s "
        "LEFT JOIN shelfcast_realised_accuracy a ON a.model = s.model",
        "CREATE VIEW dear AS SELECT id, prediction FROM shelfcast_predictions WHERE prediction > 50",
        "CREATE INDEX by_version ON shelfcast_predictions (version)",
        "ALTER TABLE shelfcast_runs ADD COLUMN remark VARCHAR(20) DEFAULT 'seen'",
    )

    def contents():
        tables = [table for table in TABLES.tables.values() if "model" in table.c]
        ours = [read_rows(engine, table, model) for table in tables for model in ("price", "sell_through")]
        theirs = ["* FROM mine ORDER BY 3", "* FROM dear ORDER BY 1, 2", "remark FROM shelfcast_runs"]
        return [*ours, *(shop.read(f"SELECT {query}") for query in theirs)]

    before = contents()
    assert len(read_rows(engine, PREDICTIONS, "price")) == 120
    migrate(engine)
    for old, new in zip(before, contents(), strict=True):
        pd.testing.assert_frame_equal(old, new)
    assert list(shop.read("SELECT * FROM shelfcast_predictions")) == PREDICTIONS.c.keys()
    assert shop.read("SELECT version FROM shelfcast_schema")["version"].tolist() == [SCHEMA_VERSION]
    assert shop.read("SELECT * FROM shelfcast_weekly_accuracy").empty


def test_a_change_to_the_tables_or_views_comes_with_a_new_version():
    columns = {name: [(each.name, str(each.type)) for each in table.c] for name, table in TABLES.tables.items()}
    digest = hashlib.sha256(repr((columns, view_queries())).encode()).hexdigest()[:12]
    assert (SCHEMA_VERSION, digest) == (2, "6abd435a367b")


@pytest.mark.parametrize("command", ["run", "report"])
def test_tables_of_a_later_release_are_refused(shelfcast, shop, command):
    Shop(shop).execute("CREATE TABLE shelfcast_schema AS SELECT 99 AS version")
    before = (shop / "shop.db").read_bytes()
    result = shelfcast(command, cwd=shop)
    assert "from a later release" in result.err
    assert (shop / "shop.db").read_bytes() == before


@pytest.mark.parametrize("path, state", [("notes", "live"), ("validation.scores", "outdated")])
def test_a_card_that_lacks_a_field_costs_no_version(shelfcast, shop, path, state):
    [file] = shop.glob("onnx_models/price/*/card.json")
    card = json.loads(file.read_text())
    part, _, field = path.rpartition(".")
    del card.get(part, card)[field]
    file.write_text(json.dumps(card))

    assert json.loads(shelfcast("models", "--json", cwd=shop).out)["price"]["versions"][0]["state"] == state
    result = shelfcast("train", "price", cwd=shop)
    assert result.status == 0, result.err
    assert "damaged" not in result.out + result.err
    assert file.exists()
