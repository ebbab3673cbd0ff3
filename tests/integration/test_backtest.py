"""`shelfcast backtest`, on synthetic shops whose future is known."""

import io
import re
import sqlite3
from contextlib import closing, redirect_stdout

import numpy as np
import pandas as pd
import pytest
from small_shop import set_up

from shelfcast_cli.commands.backtest import run_backtest

DAY = "2024-09-01"
KINDS = {"mug": 20, "plate": 60, "vase": 180}


def shop(later_boom=1):
    """A launch each day of 2024, which sells a sixth of its demand in each week. A boom multiplies sales from `DAY`."""
    random = np.random.default_rng(0)
    launches = pd.date_range("2024-01-01", "2024-12-31")
    catalog = pd.DataFrame({"sku": np.arange(len(launches)), "kind": random.choice(list(KINDS), len(launches))})
    weekly = np.ceil(catalog["kind"].map(KINDS) * random.lognormal(0, 0.3, len(catalog)) / 6)
    sales = pd.concat(
        pd.DataFrame({"sku": catalog["sku"], "sold_at": launches + pd.Timedelta(weeks=week), "quantity": weekly})
        for week in range(7)
    )
    sales["quantity"] *= np.where(sales["sold_at"] >= DAY, later_boom, 1)
    return {"catalog": catalog.assign(launched=launches), "sales": sales.assign(unit_price=5.0)}


def run(shelfcast, folder, tables, *arguments, **model):
    set_up(folder, "sqlite:///shop.db", tables, method="linear", **model)
    result = shelfcast("backtest", "m", "--out", "forecasts.csv", *arguments, cwd=folder)
    assert result.status == 0, result.err
    return result.out, pd.read_csv(folder / "forecasts.csv")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("backtest")


@pytest.fixture(scope="module")
def plain(shelfcast, folder):
    return run(shelfcast, folder, shop(), "--at", "2024-11-01", "--at", DAY, time="launched")


def test_each_later_launch_is_forecast_once_by_the_last_night_before_it(plain):
    spans = plain[1].groupby("as_of")["time"].agg(["min", "max", "size"])
    assert spans.to_numpy().tolist() == [[DAY, "2024-10-31", 61], ["2024-11-01", "2024-12-31", 61]]


def test_the_printed_figures_are_those_of_the_file(plain):
    printed, rows = plain
    lines = re.search(r"All \(122\) +model +(.*)\n +simple rule +(.*)", printed).groups()
    for line, prefix in zip(lines, ["", "baseline_"], strict=True):
        answers = {name.removeprefix(prefix): rows[name] for name in rows if name.startswith(prefix)}
        actual = rows["actual"]
        over, short = (
            (answers["recommended_buy"] - actual).clip(lower=0),
            (actual - answers["recommended_buy"]).clip(lower=0),
        )
        assert line.split() == [
            f"{np.sqrt(np.mean((np.log1p(actual) - np.log1p(answers['prediction'])) ** 2)):.3f}",
            f"{answers['expected'].sum() / actual.sum():.0%}",
            f"{actual.between(answers['low'], answers['high']).mean():.0%}",
            f"{over.sum():,.0f}",
            f"{short.sum():,.0f}",
            f"{(0.2 * over + 0.8 * short).mean():.1f}",
        ]
    assert float(lines[0].split()[0]) < 0.35 < 0.8 < float(lines[1].split()[0])


def test_it_names_the_inputs_without_a_history_and_writes_nothing_else(plain, folder):
    assert 'as they stand today: "kind".' in plain[0]
    assert {path.name for path in folder.iterdir()} == {"shop.db", "shelfcast.toml", "forecasts.csv"}
    with closing(sqlite3.connect(folder / "shop.db")) as connection:
        assert sorted(connection.execute("SELECT name FROM sqlite_master")) == [("catalog",), ("sales",)]


def test_sales_from_the_date_on_never_get_in(shelfcast, tmp_path, plain):
    _, boom = run(shelfcast, tmp_path, shop(later_boom=50), "--at", DAY, time="launched")
    usual, outcomes = plain[1].query("as_of == @DAY"), ["actual", "demand"]
    pd.testing.assert_frame_equal(boom[:61].drop(columns=outcomes), usual.drop(columns=outcomes), check_exact=True)
    assert (boom["actual"][:61] == 50 * usual["actual"]).all()


def test_it_answers_as_the_night_would_have(shelfcast, tmp_path, plain):
    tables = shop()
    tables["sales"] = tables["sales"].query("sold_at < @DAY")
    set_up(tmp_path, "sqlite:///shop.db", tables, method="linear", time="launched")
    assert shelfcast("train", cwd=tmp_path).status == 0
    scored = shelfcast("score", "m", "--table", "catalog", "--out", "scored.csv", cwd=tmp_path)
    assert scored.status == 0
    then, replayed = pd.read_csv(tmp_path / "scored.csv").set_index("sku"), plain[1].query("as_of == @DAY")
    assert then["expected"][replayed["id"]].tolist() == pytest.approx(replayed["expected"].tolist())


@pytest.mark.parametrize("task", ["price", "rating"])
def test_later_labels_in_the_table_never_get_in(shelfcast, tmp_path, task):
    catalog = shop()["catalog"]
    label = catalog["kind"].map({"mug": 1, "plate": 2, "vase": 3}) + catalog["sku"] % 2
    catalog["label"] = label.mask(catalog["launched"] >= DAY, 5)
    settings = {"task": task, "target": "label", "time": "launched", "keep": ["kind"]}
    _, rows = run(shelfcast, tmp_path, {"catalog": catalog}, "--at", DAY, **settings)
    assert set(rows["actual"]) == {5}
    assert rows["expected"].tolist() == pytest.approx(
        catalog["kind"][rows["id"]].map({"mug": 1.5, "plate": 2.5, "vase": 3.5}).tolist(), abs=0.25
    )


def test_it_picks_its_own_dates_and_shows_progress_on_a_terminal(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    catalog = shop()["catalog"][:100].assign(price=lambda rows: rows["kind"].map(KINDS) + rows["sku"] % 7)
    model = {"task": "price", "target": "price", "time": "launched", "method": "linear"}
    monkeypatch.setenv("TERM", "xterm")
    with redirect_stdout(Terminal()) as terminal:
        run_backtest(set_up(tmp_path, "sqlite:///shop.db", {"catalog": catalog}, **model), "m", [], out=None)
    assert re.findall(r"2024-(\S+) \(12\) +model", terminal.getvalue()) == ["02-22", "03-05", "03-17", "03-29"]
    assert "m as of 2024-03-29" in terminal.getvalue()


@pytest.mark.parametrize(
    ("arguments", "model", "message"),
    [
        (["--at", "2999-01-01"], {}, "--at 2999-01-01 is not in the past"),
        (["--at", "2025-01-15"], {}, "no row from 2025-01-15 on has a label"),
        (["--at", "2024-02-15"], {}, "No model could have been trained on 2024-02-15"),
        (["--out", "nowhere/forecasts.csv"], {}, "Name a file in a folder that exists"),
        ([], {"task": "price", "target": "size", "time": None}, 'Name that column as "time"'),
    ],
)
def test_what_cannot_be_replayed_is_explained(shelfcast, tmp_path, arguments, model, message):
    tables = shop()
    tables["catalog"]["size"] = 1 + tables["catalog"]["sku"] % 7
    model = {name: value for name, value in {"time": "launched", **model}.items() if value}
    set_up(tmp_path, "sqlite:///shop.db", tables, method="linear", **model)
    result = shelfcast("backtest", "m", *arguments, cwd=tmp_path)
    assert result.status == 2
    assert message in result.err
