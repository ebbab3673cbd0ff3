"""The Java library, Spark module, command line and manual, against Python's answers from models trained here."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pandas as pd
import pytest
from java_shop import train_models, write_cases
from pandas.testing import assert_frame_equal

from shelfcast import load

pytestmark = pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")  # one photo is too large

ROOT = Path(__file__).resolve().parents[2]
JAR = ROOT / "java/cli/target/shelfcast-cli.jar"
SUITES = sorted((ROOT / "java").glob("*/src/test/java/**/*Test.java"))
ABROAD = ["-Duser.language=tr", "-Duser.country=TR", "-Duser.timezone=Pacific/Kiritimati", "-Dfile.encoding=ISO-8859-9"]

CLEAN = 'sku,title,weight\n007,fine café shirt,1.5\n8,"silk, long; ""new""\nscarf",2250.25\n9,,\n'
VARIANTS = {
    "clean": CLEAN.encode(),
    "excel": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "utf-16 with tabs": 'sku\ttitle\tweight\n007\tfine café shirt\t1.5\n8\t"a\tb"\t2250.25\n'.encode("utf-16"),
    "decimal commas": b'sku;title;weight\n007;silk, fine;1.500\n8;"a;b";2.250,25\n9;wool;0,5',
    "thousands": b'sku,title,weight\n1,silk,"1,500"\n2,wool,2.5\n',
    "other headers": b" Weight |note|TITLE_|S K U\n1.5|x|silk|1\n",
    "spaces": b'sku, title, weight\n1, "silk, fine", 1.5\n2, wool, 3\n',
    "title and blank rows": b"Export of Monday\n\nsku,title,weight\n1,silk,1.5\n,,\n\n2,wool,N/A\n\n",
    "money": 'sku,title,weight\n1,a,$1.5\n2,a,"$1,23,456.5"\n3,a,($2)\n4,a,-$3\n5,a,4-\n6,a,−1\n7,a,２．５\n'.encode(),
    "money abroad": "sku;title;weight\n1;a;1,5 €\n2;a;2\u202f250,25\u00a0€\n3;a;1’000\n4;a;3,-\n".encode(),
    "a dash for nothing": b"sku,title,weight\n1,silk,1.5\n2,wool,-\n",
    "totals": b"sku,title,weight\nTotal,,1\n2,wool,3\nTotal,,4\n\n",
    "a product called Total": b"sku,title,weight\n1,silk,1\nTotal,wool,3\n",
    "formulas": b'sku,title,weight\n=1+1,a,1\n" @x",a,1\n-5,a,1\n-5+1,a,1\na;=1,a,1\n',
    "no id": b"title,weight\nsilk,1\n",
    "no rows": b"sku,title,weight\n",
}
WRONG_FILES = {
    "no number": b"sku,title,weight\n1,silk,1\n\n2,wool,heavy\n",
    "missing column": b"sku,title,wieght\n1,silk,1\n",
    "two readings": b"sku;title;weight\n1;silk;1.500\n",
    "two currencies": "sku,title,weight\n1,silk,$1\n2,wool,2 €\n".encode(),
    "a currency alone": b"sku,title,weight\n1,silk,$\n",
    "a currency for a point": "sku,title,weight\n1,silk,12€50\n".encode(),
    "cents": "sku,title,weight\n1,silk,99¢\n".encode(),
    "a power": "sku,title,weight\n1,silk,10²\n".encode(),
    "short row": b"sku,title,weight\n1,silk,1\n2,wool\n",
    "long row": b"sku,title,weight\n1,silk,1\n2,wool, fine,2\n",
    "unclosed quote": b'sku,weight,title\n1,1,silk\n2,1,"wool\n3,1,linen\n',
    "long text": b"sku,title,weight\n1," + b"x" * 1_000_001 + b",1\n",
    "empty": b"",
}
MARCH_10 = [
    *["10.03.2024", "10.3.24", "2024/03/10", "2024-3-10", "10 Mar 2024", "10-MAR-24", "Sunday, March 10th, 2024"],
    *["Mar. 10, 2024 11:30 PM", "10.03.2024 23:59:59", "9 March 2024 23:30 -0500", "2024-03-10 00:30:00.5 UTC"],
    *["45361", "45361.99", "20240310", "1710028800", "1710115199000"],
]


@pytest.fixture(scope="module")
def shop(shelfcast, require, postgres, tmp_path_factory):
    """Trains the models, and runs Maven once: it builds the jar and runs the Java tests."""
    maven, folder, url = require("mvn"), tmp_path_factory.mktemp("java") / "shop", postgres.create_database()
    jdbc = f"jdbc:postgresql://{url.partition('@')[2]}?user={postgres.user}"
    train_models(shelfcast, folder, url)
    write_cases(shelfcast, folder, url)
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
        command = [require("java"), "-XX:TieredStopAtLevel=1", *ABROAD, *map(str, arguments)]
        ended = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, encoding="utf-8")
        return SimpleNamespace(status=ended.returncode, out=ended.stdout, err=ended.stderr)

    return run


@pytest.fixture
def jar(java, tmp_path):
    return lambda *arguments, env=None: java("-jar", JAR, *arguments, cwd=tmp_path, env=env)


def assert_same_answers(path, python_path, tolerance=1e-4):
    answers, wanted = (pd.read_csv(file, dtype={"sku": str}) for file in (path, python_path))
    assert_frame_equal(answers, wanted, rtol=tolerance, check_dtype=False, check_exact=False)


@pytest.mark.parametrize("source", SUITES, ids=lambda source: source.stem)
def test_junit(shop, source):
    reports = list((ROOT / "java").glob(f"*/target/surefire-reports/TEST-*.{source.stem}.xml"))
    assert reports, shop.maven_log
    suite = ElementTree.parse(reports[0]).getroot()
    faults = [fault.text[:3000] for fault in (*suite.iter("failure"), *suite.iter("error"))]
    assert int(suite.get("tests"))
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_gives_what_python_gives(shop, shelfcast, jar, tmp_path, name):
    (tmp_path / "rows.csv").write_bytes(VARIANTS[name])
    arguments = ["score", shop.model("small"), "--input", "rows.csv", "--out"]
    python, ended = shelfcast(*arguments, "python.csv", cwd=tmp_path), jar(*arguments, "java.csv")
    assert (ended.status, python.status) == (0, 0), ended.err + python.err
    assert ended.out == python.out.replace("python.csv", "java.csv")
    assert len(ended.err.splitlines()) == len(python.err.splitlines())
    assert_same_answers(tmp_path / "java.csv", tmp_path / "python.csv")


@pytest.mark.parametrize("name", WRONG_FILES)
def test_a_wrong_file_gets_pythons_error_and_keeps_the_old_answers(shop, shelfcast, jar, tmp_path, name):
    (tmp_path / "rows.csv").write_bytes(WRONG_FILES[name])
    (tmp_path / "out.csv").write_text("yesterday")
    arguments = ["score", shop.model("small"), "--input", "rows.csv", "--out", "out.csv"]
    python, ended = shelfcast(*arguments, cwd=tmp_path), jar(*arguments)
    assert (ended.status, ended.err) == (2, python.err)
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.name != "rows.csv"} == {
        "out.csv": "yesterday"
    }


@pytest.fixture
def score_dates(shop, jar, tmp_path):
    """Scores products that differ in their two dates alone."""

    def score(listed, checked, *options):
        blank = dict.fromkeys(source.column for source in load(shop.model("every_kind")).manifest.inputs)
        rows = pd.DataFrame(blank | {"sku": 1, "listed_at": listed, "checked_at": checked})
        rows.to_csv(tmp_path / "rows.csv", index=False)
        ended = jar("score", shop.model("every_kind"), "--input", "rows.csv", "--out", "out.csv", *options)
        return ended.err if ended.status else pd.read_csv(tmp_path / "out.csv")["expected"].tolist()

    return score


def test_a_date_is_the_same_day_in_any_spelling(score_dates):
    next_day, day, *others = score_dates(["2024-03-11", "2024-03-10", *MARCH_10], None)
    assert day != pytest.approx(next_day, rel=1e-5)
    assert others == pytest.approx([day] * len(MARCH_10), rel=1e-5)


def test_day_and_month_are_told_apart_by_the_file_or_an_option(score_dates):
    wanted = score_dates(["2024-03-10", "2024-03-13"], "2024-03-14")
    assert score_dates(["10/03/2024", "13/03/24"], "3/14/2024") == wanted
    assert score_dates(["3/10/2024", "2024-03-13"], "3/14/2024") == wanted
    assert score_dates(["3/10/2024", "3.13.2024"], "3-14-2024", "--month-first") == wanted
    assert (
        'row 2: "3/10/2024" may mean 2024-10-03 or 2024-03-10, and nothing in the file says which. Add --day-first'
        in score_dates(["3/10/2024"], "2024-03-14")
    )
    assert 'row 3: "3/14/2024" does not fit --day-first' in score_dates(["13/03/2024", "3/14/2024"], None)
    assert 'row 2: "30.02.2024" is not a date' in score_dates(["30.02.2024"], None)
    assert "seems to have a short year first" in score_dates([f"24-01-{day:02}" for day in range(5, 15)], None)


def test_another_encoding_is_refused_until_it_is_named(shop, shelfcast, jar, tmp_path):
    (tmp_path / "rows.csv").write_text(CLEAN, "cp1252")
    (tmp_path / "clean.csv").write_text(CLEAN, "utf-8")
    arguments = ["score", shop.model("small"), "--out", "java.csv", "--input", "rows.csv"]
    refused = jar(*arguments)
    assert refused.status == 2
    assert "--encoding windows-1252" in refused.err
    assert jar(*arguments, "--encoding", "windows-1252").status == 0
    shelfcast("score", shop.model("small"), "--input", "clean.csv", "--out", "python.csv", cwd=tmp_path)
    assert_same_answers(tmp_path / "java.csv", tmp_path / "python.csv")


@pytest.mark.parametrize(
    ("limit", "piece", "times"), [("2,000 columns", "c,", 2001), ("1,000,000 bytes", "long", 5_000_000)]
)
def test_a_file_past_a_limit_is_refused(shop, jar, tmp_path, limit, piece, times):
    (tmp_path / "rows.csv").write_text("sku,title,weight\n" + piece * times)
    ended = jar("score", shop.model("small"), "--input", "rows.csv", "--out", "out.csv")
    assert ended.status == 2
    assert f"limit of {limit}" in ended.err


def test_a_file_of_several_pages_keeps_its_order(shop, shelfcast, jar, tmp_path):
    rows = pd.DataFrame({"sku": range(40_000), "weight": [number % 491 / 100 for number in range(40_000)]})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    arguments = ["score", shop.model("smallest"), "--input", "rows.csv", "--out"]
    shelfcast(*arguments, "python.csv", cwd=tmp_path)
    assert jar(*arguments, "java.csv").status == 0
    assert_same_answers(tmp_path / "java.csv", tmp_path / "python.csv")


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


@pytest.mark.parametrize("name", ["PriceService", "BareRuntime"])
def test_the_manuals_examples_give_pythons_price(shop, java, tmp_path, name):
    examples = re.findall(r"```java\n(.*?)```", (ROOT / "docs/java.md").read_text(encoding="utf-8"), re.DOTALL)
    (source,) = (example for example in examples if f"class {name}" in example)
    (tmp_path / f"{name}.java").write_text(source)
    ended = java("-cp", JAR, tmp_path / f"{name}.java", cwd=shop.folder)
    assert ended.status == 0, ended.err

    product = {"title": "Weekend Dress", "brand": "Marlowick", "category": "Clothing/Dresses", "description": ""}
    python = load(shop.model("price")).score(pd.DataFrame([product | {"details": '{"material": "linen"}'}]))
    assert float(ended.out.split()[0]) == pytest.approx(python["prediction"][0], rel=1e-4)
