"""Real faults. After each, the live model scores, readers see whole tables, and the next run succeeds by itself."""

import multiprocessing
import os
import resource
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from night_shop import PRICE, Shop, products, without_report
from servers import PostgreSQL
from sqlalchemy import Engine, event

from shelfcast.database import connect
from shelfcast.store import versions as store
from shelfcast_cli.main import main

CATALOG = products(150)
GROWN = pd.concat([CATALOG, products(5, seed=1)])

# Each run is a process of its own, forked from one that has already imported the libraries.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["shelfcast_cli.commands.night", "shelfcast_trainer.tasks.price", "shelfcast_reports.report"]
)


@pytest.fixture(scope="module")
@without_report
def first_night(shelfcast, tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop")).configure(PRICE).load(catalog=CATALOG)
    assert shelfcast("run", cwd=shop.folder).status == 0
    return shop


@pytest.fixture
def shop(first_night, tmp_path):
    return first_night.copy(tmp_path)


def start_run(shop, *fault):
    process = PROCESSES.Process(target=run_with, args=(shop.folder, *fault))
    process.start()
    return process


def run_with(folder, arrange_fault=lambda: None, *arguments):
    arrange_fault(*arguments)
    sys.argv = ["shelfcast", "run", "--config", str(folder / "shelfcast.toml")]
    main()


def exit_status(process):
    process.join()
    return process.exitcode


def kill_before(stage):
    """`kill -9` just before a file of this name is put in place, or before the commit that follows such a statement."""
    statements = []

    def on_rename(name, arguments):
        if name == "os.rename" and os.fspath(arguments[1]).endswith(stage):
            os.kill(os.getpid(), signal.SIGKILL)

    def on_commit(_):
        if any(stage in statement for statement in statements):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(on_rename)
    event.listen(Engine, "before_cursor_execute", lambda _, __, statement, *rest: statements.append(statement))
    event.listen(Engine, "commit", on_commit)


def limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def assert_whole(shop, *catalogs):
    assert shop.answers()["prediction"].notna().all()
    predictions = shop.read("SELECT * FROM shelfcast_predictions")
    assert len(predictions) in map(len, catalogs)
    assert predictions["version"].nunique() == 1
    for version in shop.versions():
        assert {path.name for path in (shop.store() / version).iterdir()} == {"card.json", "golden.json", "model.onnx"}
    assert not store.is_rolled_back(shop.store())


def assert_next_run_succeeds(shelfcast, shop):
    result = shelfcast("run", cwd=shop.folder)
    assert result.status == 0, result.err
    assert_whole(shop, GROWN)
    assert shop.card().rows_used == len(GROWN)
    assert set(shop.read("SELECT version FROM shelfcast_holdout")["version"]) == set(shop.versions())
    assert not list(shop.store().glob(".unfinished*"))


def test_kill_at_each_stage(shelfcast, shop):
    """Each run must get by itself past the stage at which the one before it was killed."""
    first = shop.live()
    shop.load(catalog=GROWN)
    stages = ["INTO shelfcast_holdout", "golden.json", "HISTORY", "CURRENT", "INTO shelfcast_predictions", "index.html"]
    for stage in [*stages, "last_run.json"]:
        assert exit_status(start_run(shop, kill_before, stage)) == -signal.SIGKILL, stage
        assert_whole(shop, CATALOG, GROWN)
    assert_next_run_succeeds(shelfcast, shop)
    assert store.history(shop.store()) == shop.versions() == [first, shop.live()]


@pytest.mark.parametrize("results", ["shop.db", "a server"])
@without_report
def test_no_room_on_the_disk(shelfcast, shop, request, results):
    """With the results in SQLite it is the database that has no room, and otherwise the store."""
    if results == "a server":
        shutil.rmtree(shop.store())
        shop = Shop(shop.folder, request.getfixturevalue("postgres_url")).configure(PRICE).load(catalog=CATALOG)
        assert shelfcast("run", cwd=shop.folder).status == 0
    live = shop.live()
    assert exit_status(start_run(shop.load(catalog=GROWN), limit_files, 4096)) == 1
    assert shop.summary()["models"]["price"]["status"] == "failed"
    assert "fault in Shelfcast" not in str(shop.summary())
    assert shop.live() == live
    assert_whole(shop, CATALOG)
    assert_next_run_succeeds(shelfcast, shop)


def test_two_runs_at_once_train_once(shop):
    shop.load(catalog=GROWN)
    assert [exit_status(process) for process in [start_run(shop), start_run(shop)]] == [0, 0]
    statuses = shop.read("SELECT status FROM shelfcast_runs ORDER BY started_at")["status"]
    assert statuses.tolist() == ["promoted", "promoted", "unchanged"]
    assert_whole(shop, GROWN)


@without_report
def test_postgresql_stops_mid_read_and_mid_write(shelfcast, require, tmp_path):
    require("initdb")
    with PostgreSQL() as server:
        shop = Shop(tmp_path, server.create_database()).load(catalog=CATALOG)
        stalls_halfway = "sku <> 'P0-0100' OR pg_advisory_xact_lock_shared(1)::text = ''"
        shop.configure(PRICE.replace('table = "catalog"', f'query = "SELECT * FROM catalog WHERE {stalls_halfway}"'))
        assert shelfcast("run", cwd=shop.folder).status == 0
        shop.load(catalog=GROWN)

        # Drift is written after the predictions, in the same transaction.
        for obstacle in ("SELECT pg_advisory_xact_lock(1)", "LOCK shelfcast_drift IN EXCLUSIVE MODE"):
            blocker = connect(shop.url, shop.folder).connect()
            blocker.exec_driver_sql(obstacle)
            with ThreadPoolExecutor() as pool:
                seen = pool.submit(stop_when_blocked, server, shop)
                result = shelfcast("run", cwd=shop.folder)
            blocker.invalidate()
            server.start()
            assert result.status == 1
            assert "the database failed" in result.err
            assert seen.result() == len(CATALOG)
            assert_whole(shop, CATALOG)
        assert_next_run_succeeds(shelfcast, shop)


def stop_when_blocked(server, shop):
    """Answers how many predictions a reader saw just before."""
    try:
        for _ in range(6000):
            if len(shop.read("SELECT pid FROM pg_locks WHERE NOT granted")):
                return len(shop.read("SELECT id FROM shelfcast_predictions"))
            time.sleep(0.05)
        return None
    finally:
        server.stop()


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "a flipped bit": lambda live: flip_a_bit(live / "model.onnx"),
    "an empty golden.json": lambda live: (live / "golden.json").write_text(""),
    "a torn card": lambda live: (live / "card.json").write_text('{"format": 1, "mod'),
    "a lost folder": shutil.rmtree,
    "a garbled pointer": lambda live: (live.parent / "CURRENT").write_bytes(b"\xff\0.."),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_live_version_is_replaced_though_the_data_is_unchanged(shelfcast, shop, damage):
    answers = shop.answers()
    DAMAGE[damage](shop.store() / shop.live())
    result = shelfcast("train", cwd=shop.folder)
    assert result.status == 0, result.err
    assert "The live version was damaged" in result.out
    pd.testing.assert_frame_equal(shop.answers(), answers)
    assert shop.versions() == [shop.live()]


def test_on_a_bad_night_an_earlier_version_stands_in_for_a_damaged_one(shelfcast, shop):
    first = shop.live()
    shelfcast("train", cwd=shop.load(catalog=GROWN).folder)
    flip_a_bit(shop.store() / shop.live() / "model.onnx")
    assert shelfcast("promote", "price", shop.live(), cwd=shop.folder).status == 1
    assert shelfcast("train", cwd=shop.load(catalog=GROWN[::2]).folder).status == 3
    assert shop.live() == first
    assert_whole(shop, CATALOG)
