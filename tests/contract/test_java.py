"""The Java library, Spark module, command line and manual, against Python's answers from models trained here."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from subprocess import PIPE
from types import SimpleNamespace
from unittest.mock import ANY
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from csv_cases import BROKEN, CLEAN, COLUMNS, ROWS, SAVED_AS, WRONG_COLUMNS, with_column
from java_echo import days, write_echo_models
from java_shop import train_models, write_cases
from pandas.testing import assert_frame_equal

from shelfcast import load

pytestmark = pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")  # one photo is too large

ROOT = Path(__file__).resolve().parents[2]
JAR = ROOT / "java/cli/target/shelfcast-cli.jar"
SUITES = sorted((ROOT / "java").glob("*/src/test/java/**/*Test.java"))
ABROAD = ["-Duser.language=tr", "-Duser.country=TR", "-Duser.timezone=Pacific/Kiritimati", "-Dfile.encoding=ISO-8859-9"]
OPTIONS = ["-XX:TieredStopAtLevel=1", *ABROAD]
NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED"

HEADER = "sku,name,price,stock,launched_on\n"
SCORED_ALIKE = {
    "other headers": " Price |note|NAME_|S K U|stock|launched on\n1.5|x|silk|1||\n",
    "a line end in a cell": HEADER + '1,"silk; ""new""\nscarf",1,,\n',
    "one column settles another": HEADER + '1,silk,2.5,"1,200",\n',
    "a product called Total": HEADER + "Total,,1,,\n1,silk,1,,\nTotal,wool,3,,\n",
    "formulas": HEADER + "".join(f"{sku},a,1,,\n" for sku in ["=1+1", '" @x"', "-5", "-5+1", "a;=1"]),
    "no id": "name,price,stock,launched_on\nsilk,1,,\n",
    "no rows": HEADER,
    "several pages": HEADER + "".join(f"{row},a,{row % 491 / 100},,\n" for row in range(40_000)),
}
REFUSED = [
    *BROKEN.items(),
    *[(cause, with_column(name, cells)) for name, cells, cause in WRONG_COLUMNS],
    ('needs a column "price". Did you mean "prise"?', CLEAN.replace("price", "prise")),
    ("limit of 1,000,000 bytes", HEADER + "1," + "long" * 5_000_000 + ",,,"),
]


@pytest.fixture(scope="module")
def shop(shelfcast, require, postgres, tmp_path_factory):
    """Trains the models, and runs Maven once: it builds the jar and runs the Java tests."""
    maven, folder, url = require("mvn"), tmp_path_factory.mktemp("java") / "shop", postgres.create_database()
    jdbc = f"jdbc:postgresql://{url.partition('@')[2]}?user={postgres.user}"
    train_models(shelfcast, folder, url)
    write_cases(shelfcast, folder, url)
    write_echo_models(folder)
    for reports in (ROOT / "java").glob("*/target/surefire-reports"):
        shutil.rmtree(reports)
    properties = [f"-Dshelfcast.fixtures={folder}", f"-Dshelfcast.jdbc={jdbc}", "-Dmaven.test.failure.ignore"]
    built = subprocess.run(
        [maven, "-q", "-B", *properties, "package"], cwd=ROOT / "java", capture_output=True, text=True
    )
    assert built.returncode == 0, built.stdout + built.stderr
    return SimpleNamespace(folder=folder, jdbc=jdbc, model=(folder / "onnx_models").joinpath, maven_log=built.stdout)


@pytest.fixture(scope="module")
def java(require, shop):
    def run(*arguments, cwd, env=None):
        command = [require("java"), *OPTIONS, *map(str, arguments)]
        ended = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, encoding="utf-8")
        return SimpleNamespace(status=ended.returncode, out=ended.stdout, err=ended.stderr)

    return run


@pytest.fixture
def jar(java, tmp_path):
    return lambda *arguments, env=None: java("-jar", JAR, *arguments, cwd=tmp_path, env=env)


@pytest.fixture(scope="module")
def command(require, shop):
    """As `jar`, in one JVM that stays up, since most of a run is its start. Paths must be absolute."""
    launch = [require("java"), *OPTIONS, NATIVE_ACCESS, "-cp", JAR, ROOT / "tests/support/java_commands.java"]
    with subprocess.Popen(launch, stdin=PIPE, stdout=PIPE, stderr=PIPE, encoding="utf-8") as jvm:

        def run(*arguments):
            print(*arguments, sep="\t", file=jvm.stdin, flush=True)
            *said, status = takewhile(lambda line: line != "done\n", jvm.stdout)
            return SimpleNamespace(status=int(status), said="".join(said))

        yield run


@pytest.fixture
def score_file(shop, shelfcast, command, tmp_path):
    """Scores a file in Python and in Java, with a model that answers what it was given. Gives how each run ended."""

    def score(content, options=(), java_options=(), model="echo.onnx"):
        (tmp_path / "rows.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = ["score", shop.folder / model, "--input", tmp_path / "rows.csv", *options, "--out"]
        python = shelfcast(*arguments, tmp_path / "python.csv")
        java = command(*arguments, tmp_path / "java.csv", *java_options)
        return SimpleNamespace(status=python.status, said=python.err + python.out), java

    return score


def assert_same_answers(path, python_path, tolerance=1e-4):
    answers, wanted = (pd.read_csv(file, dtype={"sku": str}) for file in (path, python_path))
    assert_frame_equal(answers, wanted, rtol=tolerance, check_dtype=False, check_exact=False)


def read_back(folder, *columns):
    """The columns of Java's answers, which must be Python's too."""
    assert_same_answers(folder / "java.csv", folder / "python.csv", tolerance=0)
    return pd.read_csv(folder / "java.csv", dtype={"sku": str})[list(columns)].to_numpy(object, na_value=None).tolist()


@pytest.mark.parametrize("source", SUITES, ids=lambda source: source.stem)
def test_junit(shop, source):
    reports = list((ROOT / "java").glob(f"*/target/surefire-reports/TEST-*.{source.stem}.xml"))
    assert reports, shop.maven_log
    suite = ElementTree.parse(reports[0]).getroot()
    faults = [fault.text[:3000] for fault in (*suite.iter("failure"), *suite.iter("error"))]
    assert int(suite.get("tests"))
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_of_a_file_gives_the_clean_rows(score_file, tmp_path, form):
    python, java = score_file(SAVED_AS[form], java_options=["--encoding", "windows-1252"] * (form == "Excel's CSV"))
    assert (python.status, java.status) == (0, 0), python.said + java.said
    assert java.said.count("\n") == python.said.count("\n") - (form == "Excel's CSV")
    assert read_back(tmp_path, "sku", "price", "stock", "launched_on") == [
        [sku, price, stock, days(launched_on)] for sku, _, price, stock, launched_on in ROWS
    ]


@pytest.mark.parametrize(("name", "cells", "option", "meanings"), COLUMNS)
def test_a_column_is_read_in_any_spelling(score_file, tmp_path, name, cells, option, meanings):
    python, java = score_file(with_column(name, cells), option.split())
    assert (python.status, java.status) == (0, 0), python.said + java.said
    assert read_back(tmp_path, name) == [[days(value) if name == "launched_on" else value] for value in meanings]


@pytest.mark.parametrize("name", SCORED_ALIKE)
def test_a_file_gives_what_python_gives(score_file, tmp_path, name):
    python, java = score_file(SCORED_ALIKE[name])
    assert (java.status, java.said) == (0, python.said.replace("python.csv", "java.csv"))
    assert_same_answers(tmp_path / "java.csv", tmp_path / "python.csv", tolerance=0)


@pytest.mark.parametrize(("cause", "content"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_a_wrong_file_gets_one_line_and_keeps_the_old_answers(score_file, tmp_path, cause, content):
    (tmp_path / "java.csv").write_text("yesterday")
    for ended in score_file(content):
        assert (ended.status, ended.said.count("\n")) == (2, 1), ended.said
        assert cause in ended.said
    assert [path.read_text() for path in tmp_path.iterdir() if path.name != "rows.csv"] == ["yesterday"]


def test_another_encoding_is_refused_until_it_is_named(score_file):
    _, java = score_file(CLEAN.encode("cp1252"))
    assert java.status == 2
    assert "--encoding windows-1252" in java.said


def test_series_are_json_arrays_in_and_out(score_file, tmp_path):
    rows = 'Units;sku;location;planned_prices\n[1, 2, null, 4.5];007;=A1;[9.99]\n[true];8;;\n;9;Leeds;"[1,2,3,4]"\n'
    python, java = score_file(rows, model="weekly-echo.onnx")
    assert (python.status, java.status) == (0, 0), python.said + java.said
    for name in ("python.csv", "java.csv"):
        answers = pd.read_csv(tmp_path / name, converters={"sku": str, "past": json.loads, "plan": json.loads})
        assert list(answers.to_dict("list").items()) == [
            ("sku", ["007", "8", "9"]),
            ("location", ["'=A1", ANY, "Leeds"]),
            ("past", [[2, None, 4.5], [None, None, 1], [None] * 3]),
            ("plan", [[9.99, None, None], [None] * 3, [1, 2, 3]]),
        ]
    python, java = score_file(rows.replace("[true]", "1 2"), model="weekly-echo.onnx")
    assert (java.status, java.said) == (2, python.said)
    assert 'row 3: "1 2" is not a list of numbers' in java.said


def test_a_weekly_dataset_gets_pythons_forecasts(shop, shelfcast, command, tmp_path):
    arguments = ["score", shop.model("weekly"), "--input", shop.folder / "series.csv", "--out"]
    assert (
        shelfcast(*arguments, tmp_path / "python.csv").status,
        command(*arguments, tmp_path / "java.csv").status,
    ) == (0, 0)
    python, java = (
        pd.read_csv(tmp_path / name, index_col=["sku", "location"]).stack() for name in ("python.csv", "java.csv")
    )
    assert java.index.equals(python.index)
    np.testing.assert_allclose(list(map(json.loads, java)), list(map(json.loads, python)), rtol=1e-4, atol=1e-9)


def test_photo_paths_start_from_the_input_file(shop, shelfcast, jar, tmp_path):
    rows = shop.folder / "photos.csv"
    rows.write_text("sku,photo\n1,forms/turned-6.jpeg\n2,forms\\lossy.webp\n3,absent.png\n4,\n")
    arguments = ["score", shop.model("photo"), "--input", rows, "--out"]
    python, ended = shelfcast(*arguments, "python.csv", cwd=tmp_path), jar(*arguments, "java.csv")
    assert (ended.status, ended.err) == (0, python.err)
    assert_same_answers(tmp_path / "java.csv", tmp_path / "python.csv", tolerance=0.02)


def test_jdbc_gives_what_python_gives_for_the_table(shop, jar, tmp_path):
    arguments = ["--jdbc", shop.jdbc, "--query", "SELECT * FROM products", "--out", "java.csv"]
    assert jar("score", shop.model("every_kind"), *arguments).status == 0
    assert_same_answers(tmp_path / "java.csv", shop.folder / "products.csv")


def test_the_weekly_sales_view_feeds_a_reforecast(shop, shelfcast, jar, tmp_path):
    with closing(sqlite3.connect(shop.folder / "shop.db")) as database:
        database.executescript(files("shelfcast_sql").joinpath("weekly_sales.sql").read_text(encoding="utf-8"))
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/java.md").read_text(encoding="utf-8"), re.DOTALL)
    arguments = ["score", shop.model("sell_through"), "--query", query, "--out"]
    assert shelfcast(*arguments, tmp_path / "python.csv", cwd=shop.folder).status == 0
    assert jar(*arguments, "java.csv", env={"SHELFCAST_JDBC": f"jdbc:sqlite:{shop.folder}/shop.db"}).status == 0
    assert_same_answers(tmp_path / "java.csv", tmp_path / "python.csv")


@pytest.mark.parametrize(
    ("url", "query", "cause"),
    [
        ("{jdbc}&password=hunter2", "SELECT * FROM prodcts", '"prodcts" does not exist'),
        ("{jdbc}&password=hunter2", "DELETE FROM products RETURNING *", "read-only"),
        ("{jdbc}_nobody&password=hunter2", "SELECT 1", "cannot connect"),
        ("jdbc:postgresql://127.0.0.1:port/shop?password=hunter2", "SELECT 1", "no driver takes"),
        ("postgresql://me:hunter2@127.0.0.1/shop", "SELECT 1", "takes its login at the end"),
        ("jdbc:sqlite:absent.db", "SELECT 1", "cannot connect"),
    ],
)
def test_a_wrong_database_or_query_gets_one_line_with_no_password(shop, jar, tmp_path, url, query, cause):
    ended = jar(
        "score", shop.model("small"), "--jdbc", url.format(jdbc=shop.jdbc), "--query", query, "--out", "out.csv"
    )
    assert (ended.status, len(ended.err.splitlines())) == (2, 1)
    assert cause in ended.err
    assert "hunter2" not in ended.err
    assert not list(tmp_path.iterdir())


def test_wrong_usage_gets_one_line_and_loses_nothing(shop, jar, tmp_path):
    (tmp_path / "rows.csv").write_text(CLEAN, "utf-8")
    for arguments in [
        [],
        ["score", shop.model("small"), "--out", "out.csv"],
        ["score", shop.model("small"), "--input", "rows.csv", "--out", "./rows.csv"],
        ["score", shop.model("small"), "--input", shop.folder / "shop.db", "--out", "out.csv"],
        ["score", "absent", "--input", "rows.csv", "--out", "out.csv"],
    ]:
        ended = jar(*arguments)
        assert (ended.status, len(ended.err.splitlines())) == (2, 1), ended.err
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [CLEAN]


def test_verify_tells_a_whole_version_from_a_damaged_one(shop, jar, tmp_path):
    store = shutil.copytree(shop.model("sell_through"), tmp_path / "store")
    assert jar("verify", store).status == 0
    (path,) = store.glob("*/golden.json")
    golden = json.loads(path.read_bytes())
    golden["answers"][-1]["high"] += 1
    path.write_text(json.dumps(golden))
    ended = jar("verify", store)
    assert (ended.status, len(ended.err.splitlines())) == (1, 1)
    assert "is damaged" in ended.err


def test_the_temporary_folder_is_left_empty_and_a_missing_one_is_named(shop, java, tmp_path):
    ended = java(f"-Djava.io.tmpdir={tmp_path}", "-jar", JAR, "verify", shop.model("small"), cwd=tmp_path)
    assert (ended.status, ended.err, list(tmp_path.iterdir())) == (0, "", [])

    ended = java(f"-Djava.io.tmpdir={tmp_path}/absent", "-jar", JAR, "verify", shop.model("small"), cwd=tmp_path)
    (line,) = (line for line in ended.err.splitlines() if not line.startswith("WARNING"))  # the JVM's own
    assert ended.status == 1
    assert f"{tmp_path}/absent" in line


@pytest.fixture
def run_example(shop, java, tmp_path):
    """Compiles and runs a class of the manual, and gives the words that it prints."""

    def run(name):
        examples = re.findall(r"```java\n(.*?)```", (ROOT / "docs/java.md").read_text(encoding="utf-8"), re.DOTALL)
        (source,) = (example for example in examples if f"class {name}" in example)
        (tmp_path / f"{name}.java").write_text(source)
        ended = java(NATIVE_ACCESS, "-cp", JAR, tmp_path / f"{name}.java", cwd=shop.folder)
        assert (ended.status, ended.err) == (0, "")
        return ended.out.split()

    return run


def test_the_manuals_weekly_service_sells_more_at_a_lower_price(shop, run_example):
    words = run_example("DemandService")
    model = load(shop.model("weekly"))
    series = dict.fromkeys(source.column for source in model.manifest.inputs) | {
        "location": "High Street",
        "units": [12, 15, 9, 14, 3, 13, 16, 11],
        "out_of_stock": [week == 4 for week in range(8)],
        "past_prices": [40] * 8,
    }
    python = model.score(pd.DataFrame([series | {"planned_prices": [price] * 4} for price in (40, 30)]))
    usual, cheaper = (sum(weeks[:4]) for weeks in python["expected"])
    assert [float(words[0]), float(words[-3])] == pytest.approx([usual, cheaper], rel=1e-4)
    assert cheaper > usual


@pytest.mark.parametrize("name", ["PriceService", "BareRuntime"])
def test_the_manuals_examples_give_pythons_price(shop, run_example, name):
    product = {"title": "Weekend Dress", "brand": "Marlowick", "category": "Clothing/Dresses", "description": ""}
    python = load(shop.model("price")).score(pd.DataFrame([product | {"details": '{"material": "linen"}'}]))
    assert float(run_example(name)[0]) == pytest.approx(python["prediction"][0], rel=1e-4)
