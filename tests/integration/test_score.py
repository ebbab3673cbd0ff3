"""`shelfcast score`, from and to every kind of file and database, beside the Python API's answers."""

import subprocess
import sys
from functools import partial

import numpy as np
import orjson
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import shelfcast as api
from shelfcast.database import connect
from shelfcast.files import delimited, write_file

SETTINGS = """
database = "sqlite:///shop.db"

[models.price]
task = "price"
table = "catalog"
id = "sku"
target = "price"
method = "linear"
columns = { size_code = "category", launched_on = "date" }
"""
OUTPUTS = ["prediction", "expected", "low", "high"]
READERS = {
    ".csv": partial(pd.read_csv, dtype={"sku": str}),
    ".tsv": partial(pd.read_table, dtype={"sku": str}),
    ".xlsx": partial(pd.read_excel, dtype={"sku": str}, engine="calamine"),
    ".jsonl": partial(pd.read_json, dtype={"sku": str}, lines=True),
    ".parquet": pd.read_parquet,
}


@pytest.fixture(scope="module")
def catalog():
    """Synthetic products, whose price depends on every column."""
    random, rows = np.random.default_rng(0), 400
    brand, size, steel, age = (random.integers(0, count, rows) for count in (3, 3, 2, 700))
    weight = random.uniform(500, 3000, rows).round(2)
    return pd.DataFrame(
        {
            "sku": [f"{number:05}" for number in random.permutation(rows)],
            "brand": np.array(["NA", "007", "Café"])[brand],
            "size_code": np.array([1.5, 2, 2.5])[size],
            "net_weight": weight,
            "launched_on": pd.Timestamp("2023-01-01") + pd.to_timedelta(age, "D"),
            "details": [orjson.dumps({"made": {"of": ["wood", "steel"][kind]}}).decode() for kind in steel],
            "price": np.exp(2 + brand + size / 5 + steel / 3 + weight / 5000 + random.normal(0, 0.1, rows)).round(2),
        }
    )


@pytest.fixture(scope="module")
def shop(shelfcast, tmp_path_factory, catalog):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shelfcast.toml").write_text(SETTINGS)
    catalog.to_csv(folder / "catalog.csv", index=False)
    for command in (("import", "catalog.csv", "--table", "catalog"), ("train",)):
        result = shelfcast(*command, cwd=folder)
        assert result.status == 0, result.err
    return folder


@pytest.fixture(scope="module")
def model(shop):
    return shop / "onnx_models" / "price"


@pytest.fixture(scope="module")
def answers(model, catalog):
    return api.load(model).score(catalog)


@pytest.fixture
def score(shelfcast, model, tmp_path):
    """Scores with the model's path, in a folder that has no settings."""
    return lambda *options, **more: shelfcast("score", model, *options, cwd=tmp_path, **more)


def assert_holds(path, answers):
    found = READERS[path.suffix](path)
    assert list(found.columns) == ["sku", *OUTPUTS]
    assert found["sku"].tolist() == answers["sku"].tolist()
    np.testing.assert_allclose(found[OUTPUTS], answers[OUTPUTS], rtol=1e-5)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_file_to_file(score, catalog, answers, tmp_path, suffix):
    write_file(tmp_path / f"in.{suffix}", [catalog])
    result = score("--input", f"in.{suffix}", "--out", f"out.{suffix}")
    assert (result.status, result.err) == (0, "")
    assert "400 rows" in result.out
    assert_holds(tmp_path / f"out.{suffix}", answers)


def test_a_german_export_in_many_batches_gets_the_same_answers(score, catalog, answers, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 3_000)
    weights = catalog["net_weight"].map("{:,.2f}".format).str.translate(str.maketrans(",.", ".,"))
    export = catalog.assign(net_weight=weights, remarks="x").iloc[:, ::-1]
    export = export.rename(columns=lambda name: name.replace("_", " ").title())
    text = export.to_csv(sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    (tmp_path / "in.csv").write_bytes(f"Frühjahr\n\n{text}".encode("cp1252"))
    assert score("--input", "in.csv", "--out", "out.csv").status == 0
    assert_holds(tmp_path / "out.csv", answers)


@pytest.mark.parametrize("brand", ["007", "NA"])
def test_a_category_keeps_its_spelling_when_it_looks_like_something_else(score, catalog, answers, tmp_path, brand):
    chosen = catalog["brand"] == brand
    catalog[chosen].to_csv(tmp_path / "in.csv", index=False)
    score("--input", "in.csv", "--out", "out.csv")
    assert_holds(tmp_path / "out.csv", answers[chosen])


def test_tables_and_queries_in_one_database(shelfcast, score, shop, answers, database_url, tmp_path):
    env = {"SHELFCAST_DATABASE": database_url}
    shelfcast("import", shop / "catalog.csv", "--table", "catalog", cwd=tmp_path, env=env)
    assert score("--table", "catalog", "--to-table", "direct", env=env).status == 0
    assert score("--input", shop / "catalog.csv", "--to-table", "filed", env=env).status == 0
    assert score("--query", "SELECT * FROM catalog ORDER BY sku DESC", "--out", "out.csv", env=env).status == 0
    assert_holds(tmp_path / "out.csv", answers.sort_values("sku", ascending=False))

    refused = score("--table", "catalog", "--to-table", "catalog", env=env)
    assert (refused.status, "--replace" in refused.err) == (2, True)
    wrong = "SELECT sku, brand, size_code, launched_on, details, 'heavy' AS net_weight FROM catalog"
    failed = score("--query", wrong, "--to-table", "direct", "--replace", env=env)
    assert (failed.status, 'column "net_weight", row 1: "heavy"' in failed.err) == (2, True)
    for table in ("direct", "filed"):
        with connect(database_url, tmp_path).connect() as connection:
            stored = pd.read_sql_table(table, connection)
        pd.testing.assert_frame_equal(stored, answers, check_dtype=False, check_column_type=False, rtol=1e-5)


def test_a_model_by_its_name_with_drivers(shelfcast, shop, tmp_path):
    options = ("--table", "catalog", "--out", "out.csv", "--explain", "--config", shop / "shelfcast.toml")
    assert shelfcast("score", "price", *options, cwd=tmp_path).status == 0
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found.columns) == ["sku", *OUTPUTS, "driver_1", "driver_2", "driver_3"]
    assert found["driver_1"].str.startswith("brand: ").mean() > 0.6
    assert 'Did you mean "price"?' in shelfcast("score", "prise", *options, cwd=tmp_path).err


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_no_rows_in_gives_a_header_out(score, catalog, tmp_path, suffix):
    write_file(tmp_path / f"in.{suffix}", [catalog[:0]])
    assert score("--input", f"in.{suffix}", "--out", "out.csv").status == 0
    assert (tmp_path / "out.csv").read_text() == "sku,prediction,expected,low,high\n"


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("net_weight", "about 5", 'column "net_weight", row 401: "about 5" is not a number'),
        ("net_weight", "inf", 'row 401: "inf" is not a number'),
        ("launched_on", "soon", 'column "launched_on", row 401: "soon" is not a date'),
        pytest.param("brand", "x" * 1_000_001, "limit of 1,000,000 bytes", id="long"),
        pytest.param("details", "[" * 65, "row 401", id="deep"),
    ],
)
def test_a_wrong_value_is_named_and_the_old_output_stays(score, catalog, tmp_path, monkeypatch, column, cell, said):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 3_000)
    spoiled = catalog.astype("str")
    spoiled.loc[399, column] = cell
    spoiled.to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "out.csv").write_text("old")
    result = score("--input", "in.csv", "--out", "out.csv")
    assert (result.status, result.err.count("\n"), result.err.count("in.csv: ")) == (2, 1, 1)
    assert said in result.err
    assert (tmp_path / "out.csv").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.csv"}


def test_a_placeholder_is_missing_but_not_silently(score, model, catalog, tmp_path):
    rows = catalog.assign(net_weight=np.nan)[:3]
    rows.to_csv(tmp_path / "in.csv", index=False, na_rep="N/A")
    assert '"net_weight", row 2: "N/A" is read as missing (3 such' in score("--input", "in.csv", "--out", "out.csv").err
    assert_holds(tmp_path / "out.csv", api.load(model).score(rows))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--input typo.csv --out out.csv", 'Did you mean "brnd"?'),
        ("--input in.csv --out link.csv", "is the input file"),
        ("--input in.csv --out out.pdf", ".parquet"),
        ("--input in.csv --out absent/out.csv", "folder that exists"),
        ("--input in.csv --table catalog --out out.csv", "one of --input"),
        ("--input in.csv", "one of --out"),
        ("--table catalog --out out.csv", "shop.db does not exist"),
        ("--table catalog --sheet A --out out.csv", "--sheet goes with --input"),
    ],
)
def test_wrong_usage_gets_one_line(score, catalog, tmp_path, options, said):
    catalog.to_csv(tmp_path / "in.csv", index=False)
    catalog.rename(columns={"brand": "brnd"}).to_csv(tmp_path / "typo.csv", index=False)
    (tmp_path / "link.csv").symlink_to("in.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = score(*options.split())
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert said in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_no_id_can_run_as_a_formula(score, catalog, tmp_path):
    ids = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\t1", "{=1}", "a;=1", "-5"]
    catalog[: len(ids)].assign(sku=ids).to_parquet(tmp_path / "in.parquet")
    for name in ("out.csv", "out.xlsx"):
        score("--input", "in.parquet", "--out", name)
    written = [line.split(",")[0] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert written == ["'=1+1", "'+SUM(A1)", "'-2+3", "'@cmd", "' =1", '"\'\t1"', "{=1}", '"a;=1"', "-5"]
    sheet = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert [row[0] for row in sheet.to_python()[1:]] == ids


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_write_that_runs_out_of_room_leaves_the_old_file(model, shop, tmp_path, name):
    (tmp_path / name).write_text("old")
    command = [sys.executable, "-B", "-m", "shelfcast_cli", "score", model, "--input", shop / "catalog.csv", "--out"]
    cramped = ["sh", "-c", 'ulimit -f 10; exec "$@"', "sh", *command, name]
    result = subprocess.run(cramped, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"{name} could not be written" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_scoring_a_file_imports_no_slow_library(model, shop, tmp_path):
    command = ["-m", "shelfcast_cli", "score", model, "--input", shop / "catalog.csv", "--out", tmp_path / "out.csv"]
    log = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"sqlalchemy", "tensorflow", "sklearn", "scipy", "PIL", "onnx", "rich", "xlsxwriter"}
