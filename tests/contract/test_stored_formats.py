"""What an earlier release stored still opens whole.

Each archive in `stored/` is a synthetic shop after one night, as the release that it is named after wrote it: settings,
the database with its result tables, and the model store. Add one when a stored format changes, and never renew one.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from shelfcast.store.golden import verify


@pytest.fixture(params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda archive: archive.name)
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
