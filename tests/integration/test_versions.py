"""A model's life over many nights: skipped training, holds, promotes, rollbacks and pruning."""

import json
from unittest import mock

import pandas as pd
import pytest
from night_shop import PRICE, Shop, products, without_report
from photo_shop import open_shop, shirt

CATALOG = products(150)
IN_CENTS = CATALOG.assign(price=CATALOG["price"] * 100)


@pytest.fixture(scope="module")
@without_report
def first_night(shelfcast, tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop")).configure("keep_versions = 2", PRICE).load(catalog=CATALOG)
    result = shelfcast("run", cwd=shop.folder)
    assert (result.status, result.err) == (0, "")
    return shop


@pytest.fixture
def shop(first_night, tmp_path):
    return first_night.copy(tmp_path)


@pytest.fixture
def night(shelfcast, shop):
    """`night(catalog)` loads a catalog and trains on it."""
    return lambda catalog, command="train": shelfcast(command, cwd=shop.load(catalog=catalog).folder)


def test_unchanged_data_skips_training_in_any_row_order(shop, night):
    result = night(CATALOG[::-1].assign(launched_on=None))
    assert result.status == 0
    assert "training was skipped" in result.out
    assert len(shop.versions()) == 1


def test_a_new_release_trains_again_and_gives_the_same_answers(shop, night):
    first, answers = shop.live(), shop.answers()
    with mock.patch("shelfcast_trainer.promotion.fingerprint.version", return_value="99.0"):
        assert night(CATALOG).status == 0
    assert shop.live() != first
    pd.testing.assert_frame_equal(shop.answers(), answers, check_exact=True)


def test_changed_settings_train_again(shop, night):
    first = shop.live()
    shop.configure(PRICE, "seed = 1")
    assert night(CATALOG).status == 0
    assert shop.live() != first


def test_a_photos_content_counts_as_data_and_a_damaged_cache_does_no_harm(shelfcast, tmp_path):
    shop, env = Shop(open_shop(shelfcast, tmp_path, products=24)), {"SHELFCAST_CACHE": str(tmp_path / "cache")}
    assert shelfcast("train", cwd=tmp_path, env=env).status == 0
    (tmp_path / "photos" / "0.jpg").touch()
    assert "training was skipped" in shelfcast("train", cwd=tmp_path, env=env).out

    first = shop.live()
    shirt((40, 60, 210)).save(tmp_path / "photos" / "0.jpg")
    for entry in (tmp_path / "cache" / "embeddings").glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    result = shelfcast("train", cwd=tmp_path, env=env)
    assert (result.status, result.err) == (0, "")
    assert "Photo only" in result.out
    assert shop.live() != first


@without_report
def test_a_hold_keeps_the_predictions_and_repeats_until_it_is_accepted(shelfcast, shop, night):
    tables = [f"SELECT * FROM shelfcast_{name}" for name in ("predictions", "metrics", "drift")]
    before = [shop.read(query) for query in tables]
    assert [night(IN_CENTS, command).status for command in ("train", "run")] == [3, 3]
    champion, held = shop.versions()
    for query, rows in zip(tables, before, strict=True):
        pd.testing.assert_frame_equal(shop.read(query), rows)
    summary = shop.summary()
    assert summary["exit_status"] == 3
    assert summary["models"]["price"].items() >= {"status": "held", "version": champion, "challenger": held}.items()
    assert "cents" in shelfcast("models", cwd=shop.folder).out

    assert shelfcast("promote", "price", held, cwd=shop.folder).status == 0
    assert night(IN_CENTS, "run").status == 0
    assert shop.read("SELECT * FROM shelfcast_predictions")["prediction"].min() > 100
    assert night(IN_CENTS[2:]).status == 0
    assert night(CATALOG).status == 3


def test_a_hold_ends_when_the_data_is_mended(shop, night):
    champion = shop.live()
    assert [night(catalog).status for catalog in (CATALOG[::2], CATALOG)] == [3, 0]
    assert shop.live() == champion


@without_report
def test_a_rollback_stays_in_force_until_the_next_promote(shelfcast, shop, night):
    first = shop.live()
    night(CATALOG[1:])
    assert shelfcast("rollback", "price", cwd=shop.folder).status == 0
    assert shop.live() == first

    result = night(CATALOG[2:], "run")
    assert (result.status, shop.live()) == (0, first)
    assert "rollback is in force" in result.out
    assert "rollback is in force" in shelfcast("models", cwd=shop.folder).out
    assert shop.summary()["models"]["price"]["rolled_back"]
    assert set(shop.read("SELECT version FROM shelfcast_predictions")["version"]) == {first}

    waiting = shop.versions()[-1]
    assert shelfcast("promote", "price", waiting, cwd=shop.folder).status == 0
    listed = json.loads(shelfcast("models", "--json", cwd=shop.folder).out)["price"]
    assert (listed["live"], listed["rolled_back"]) == (waiting, False)
    assert [version["state"] for version in listed["versions"]] == ["live", "earlier"]
    assert "rollback" not in night(CATALOG[3:]).out
    assert shop.live() > waiting


def test_a_rollback_needs_no_database(shelfcast, shop, night):
    first = shop.live()
    night(CATALOG[1:])
    (shop.folder / "shop.db").unlink()
    result = shelfcast("rollback", "price", cwd=shop.folder)
    assert (result.status, shop.live()) == (0, first)
    assert "do not show this yet" in result.err


def test_pruning_spares_the_live_version_and_its_predecessor(shop, night):
    made = []
    for catalog in (CATALOG[1:], CATALOG[2:], IN_CENTS, IN_CENTS[1:]):
        night(catalog)
        made.append(shop.versions()[-1])
    assert shop.versions() == [made[0], made[1], made[3]]
    assert set(shop.read("SELECT version FROM shelfcast_holdout")["version"]) == set(shop.versions())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("rollback", "price"), "no earlier version"),
        (("promote", "price", "../price"), 'has no version "../price"'),
        (("promote", "prise", "1"), 'Did you mean "price"?'),
        (("train", "prise"), 'Did you mean "price"?'),
    ],
)
def test_a_wrong_move_changes_nothing(shelfcast, shop, command, message):
    live = shop.live()
    result = shelfcast(*command, cwd=shop.folder)
    assert (result.status, shop.live()) == (2, live)
    assert message in result.err
