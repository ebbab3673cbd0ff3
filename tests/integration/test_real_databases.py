"""The command line on databases as people really have them, and on wrong settings."""

import io
import json
import socket
import sys

import pandas as pd
import pytest
from PIL import Image
from retail_schemas import execute, load

PRICE = {"task": "price", "id": "sku", "target": "price", "method": "linear"}
CATALOG = pd.DataFrame({"sku": [f"A{n}" for n in range(40)], "size": list(range(8)) * 5, "price": range(10, 50)})


@pytest.fixture
def configure(tmp_path):
    def write(url, extra="", **model):
        lines = [f"{name} = {json.dumps(value)}" for name, value in {**PRICE, **model}.items() if value is not None]
        (tmp_path / "shelfcast.toml").write_text("\n".join([f'database = "{url}"', "[models.price]", *lines, extra]))

    return write


@pytest.fixture
def succeed(shelfcast, tmp_path):
    def run(*arguments):
        result = shelfcast(*arguments, cwd=tmp_path)
        assert result.status == 0, result.out + result.err
        return result

    return run


@pytest.fixture
def dataset(succeed, tmp_path):
    def read():
        succeed("dataset", "price", "--out", "rows.parquet")
        return pd.read_parquet(tmp_path / "rows.parquet")

    return read


@pytest.fixture
def refusal(shelfcast, tmp_path):
    def run(*arguments):
        result = shelfcast(*(arguments or ("dataset", "price", "--out", "rows.csv")), cwd=tmp_path)
        assert result.status == 2, result.out + result.err
        assert len(result.err.splitlines()) == 1, result.err
        assert "s3cret" not in result.out + result.err
        return result.err

    return run


def test_the_same_settings_give_the_same_dataset_on_every_database(
    sqlite_url, postgres_url, mariadb_url, configure, succeed, tmp_path
):
    script = """CREATE TABLE "Catalog" (
            sku BIGINT, price NUMERIC(8, 2), "Shop ID" INTEGER, weight DOUBLE PRECISION, organic BOOLEAN,
            launched DATE, seen TIMESTAMP NULL, title VARCHAR(20), fit CHAR(4));
        INSERT INTO "Catalog" VALUES
            (9007199254740995, 10, 3, 0.1, TRUE, '2024-02-29', '2024-02-29 23:30:00', 'Café 😀', 'S'),
            (9007199254740993, 19.99, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
            (7, 5.5, 4, 1e-12, FALSE, '1999-12-31', '2024-03-01 00:00:00', '', 'XL')"""
    written = set()
    for url in (sqlite_url, postgres_url, mariadb_url):
        execute(url, script)
        configure(url, table="catalog")
        succeed("dataset", "price", "--out", "rows.csv")
        written.add((tmp_path / "rows.csv").read_text("utf-8-sig"))
    assert len(written) == 1
    rows = pd.read_csv(io.StringIO(written.pop()), dtype=str)
    assert rows["sku"].tolist() == ["7", "9007199254740993", "9007199254740995"]
    assert rows["Shop ID"].dropna().tolist() == ["4", "3"]


def postgres_shop(url):
    Image.new("RGB", (4, 4)).save(photo := io.BytesIO(), "PNG")
    execute(
        url,
        f"""CREATE SCHEMA "Retail";
        CREATE TYPE fit AS ENUM ('slim', 'loose');
        CREATE TABLE "Retail"."Price List" AS SELECT
            md5(n::text)::uuid AS "SKU", n, (1000.5 + n * 10 + n % 2 * 900)::money AS "List Price",
            (12345678901234567890000 + n)::numeric(30) AS barcode, (n / 8.0)::numeric(6, 3) AS weight,
            jsonb_build_object('colour', 'shade ' || n % 3, 'box', jsonb_build_object('cm', n % 4)) AS details,
            '\\x{photo.getvalue().hex()}'::bytea || int4send(n) AS photo, n % 2 = 1 AS premium,
            ARRAY['wool', 'tag ' || n % 3] AS tags, ARRAY[n % 2, NULL] AS sizes,
            (enum_range(NULL::fit))[n % 2 + 1] AS fit,
            timestamptz '2024-03-01 01:00+03' + n * interval '24 hours' AS added,
            CASE WHEN n = 0 THEN date 'infinity' ELSE date '2030-01-01' + n END AS valid_to
        FROM generate_series(0, 59) AS n;
        CREATE VIEW "Retail".live AS SELECT * FROM "Retail"."Price List";
        CREATE MATERIALIZED VIEW frozen AS SELECT * FROM "Retail"."Price List\"""",
    )
    return photo.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        {"table": "Retail.Price List"},
        {"table": '"Retail"."Price List"'},
        {"table": "retail.LIVE"},
        {"table": "frozen"},
        {"query": """SELECT * FROM "Retail".live WHERE n::text LIKE '%' AND details ? 'colour' AND $$;$$ = ';';"""},
    ],
    ids=["schema", "quoted", "view", "materialized", "query"],
)
def test_postgres_types_arrive_whole(postgres_url, configure, dataset, source):
    photo = postgres_shop(postgres_url)
    configure(postgres_url.replace("postgresql", "postgres"), id="SKU", target="List Price", **source)
    first = dataset().set_index("n").loc[0]
    assert first["SKU"] == "cfcd2084-95d5-65ef-66e7-dff9f98764da"
    assert (first["List Price"], first["barcode"], first["weight"]) == (1000.5, "12345678901234567890000", 0)
    assert json.loads(first["details"]) == {"colour": "shade 0", "box": {"cm": 0}}
    assert first["photo"] == photo + bytes(4)
    assert (first["premium"], first["fit"], first["tags"]) == (False, "slim", "wool, tag 0")
    assert first["added"] == pd.Timestamp("2024-02-29 22:00")
    assert pd.isna(first["valid_to"])


def test_postgres_types_train_and_score_into_a_schema(postgres_url, configure, succeed, tmp_path):
    postgres_shop(postgres_url)
    configure(postgres_url, table="Retail.live", id="SKU", target="List Price", inputs="tabular", ignore=["n"])
    succeed("train")
    store = tmp_path / "onnx_models" / "price"
    card = json.loads((store / (store / "CURRENT").read_text().strip() / "card.json").read_text())
    kinds = {each["name"]: each["kind"] for each in card["inputs"]}
    assert kinds.items() >= {"details.box.cm": "category", "tags": "category", "premium": "number"}.items()
    assert kinds["added"] == "date"

    succeed("score", "price", "--table", "Retail.live", "--to-table", "Retail.Answers")
    joined = 'SELECT p.*, a.prediction AS a FROM "Retail".live p JOIN "Retail"."Answers" a ON a."SKU" = p."SKU"::text'
    configure(postgres_url, query=joined, id="SKU", target="List Price")
    succeed("dataset", "price", "--out", "rows.parquet")
    rows = pd.read_parquet(tmp_path / "rows.parquet")
    assert len(rows) == 60
    assert rows["a"].corr(rows["List Price"]) > 0.9


def test_money_is_a_price_in_sales_too(postgres_url, configure, dataset):
    """Days are those of the server, which is in Auckland."""
    execute(
        postgres_url,
        """CREATE TABLE catalog AS SELECT md5('a')::uuid AS sku, date '2024-01-01' AS launch;
        CREATE TABLE sales AS SELECT md5('a')::uuid AS sku, at::timestamptz, qty::numeric, paid::money FROM (VALUES
            ('2024-01-01 00:00+13', 2, 5), ('2024-01-07 23:59+13', 3, 5), ('2024-01-08 00:00+13', 7, 5),
            ('2024-01-03', 100, 0)
        ) AS lines (at, qty, paid)""",
    )
    sales = '[sales]\ntable = "sales"\nproduct = "sku"\ntime = "at"\nunits = "qty"\nprice = "paid"'
    configure(postgres_url, sales, task="sell_through", table="catalog", target=None, time="launch", weeks=1)
    assert dataset()["units"].tolist() == [5]


@pytest.mark.parametrize("source", [{"table": "`Price List`"}, {"query": r"SELECT * FROM live WHERE 'it\'s;' != ''"}])
def test_mariadb_types_arrive_whole(mariadb_url, configure, dataset, source):
    execute(
        mariadb_url,
        """CREATE TABLE "Price List" (
            sku BIGINT UNSIGNED, price DECIMAL(8, 2), stars TINYINT(1), live BIT(1), fit ENUM('slim', 'loose'),
            details JSON, photo BLOB, added DATETIME, seen TIMESTAMP NULL, year YEAR, code UUID);
        SET time_zone = '+03:00';
        INSERT INTO "Price List" VALUES
            (18446744073709551615, 9.90, 5, 1, 'slim', JSON_OBJECT('a', 1), X'00FF', '0000-00-00', '2024-03-01 01:00',
             2024, 'cfcd2084-95d5-15ef-86e7-dff9f98764da'),
            (2, 1, 1, 0, NULL, NULL, NULL, '2024-01-01', NULL, NULL, NULL);
        CREATE VIEW live AS SELECT * FROM "Price List\"""",
    )
    configure(mariadb_url.replace("mariadb", "mysql"), **source)
    row = dataset().set_index("sku").loc["18446744073709551615"]
    assert row[["price", "stars", "live", "fit", "photo", "year"]].tolist() == [9.9, 5, 1, "slim", b"\0\xff", 2024]
    assert (json.loads(row["details"]), row["code"]) == ({"a": 1}, "cfcd2084-95d5-15ef-86e7-dff9f98764da")
    assert pd.isna(row["added"])
    assert row["seen"] == pd.Timestamp("2024-02-29 22:00")


def test_import_run_and_score_on_mariadb(mariadb_url, configure, succeed, tmp_path):
    CATALOG.to_csv(tmp_path / "catalog.csv", index=False)
    configure(mariadb_url, table="catalog")
    succeed("import", "catalog.csv", "--table", "catalog")
    succeed("run")
    succeed("score", "price", "--query", "SELECT * FROM catalog ORDER BY price DESC", "--out", "answers.csv")
    assert pd.read_csv(tmp_path / "answers.csv")["sku"].tolist() == CATALOG["sku"][::-1].tolist()


@pytest.mark.parametrize(
    "model, words",
    [
        ({"table": "catalogue"}, 'models.price: the database has no table "catalogue". Did you mean "catalog"?'),
        ({"table": "nowhere.catalog"}, 'no table "nowhere.catalog"'),
        ({"table": "catalog; DROP TABLE catalog"}, "no table"),
        ({"table": "catalog", "target": "prise"}, 'table "catalog" has no column "prise". Did you mean "price"?'),
        ({"query": "SELECT sku FROM catalog"}, 'the query has no column "price"'),
        ({"query": "SELECT prise FROM catalog"}, "prise"),
        ({"query": "SELECT * FORM catalog"}, "syntax"),
        ({"query": "SELECT sku, price, sku FROM catalog"}, "sku"),
        ({"query": "DELETE FROM catalog RETURNING *"}, "one SELECT"),
        ({"query": "SELECT * FROM catalog; DROP TABLE catalog"}, "one SELECT"),
        ({"query": "WITH gone AS (DELETE FROM catalog RETURNING *) SELECT * FROM gone"}, "models.price"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else value[:20],
)
def test_a_wrong_table_column_or_query_gets_one_line(any_database_url, configure, refusal, dataset, model, words):
    load(any_database_url, catalog=CATALOG)
    configure(any_database_url, **model)
    assert words in refusal()
    configure(any_database_url, table="catalog")
    assert len(dataset()) == len(CATALOG)


def test_a_query_cannot_write_through_a_function(postgres_url, configure, refusal):
    load(postgres_url, catalog=CATALOG)
    execute(postgres_url, "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM catalog RETURNING 1' LANGUAGE sql")
    configure(postgres_url, query="SELECT *, wipe() FROM catalog")
    assert "read-only" in refusal()


def test_a_table_in_another_schema_is_pointed_out(postgres_url, configure, refusal):
    execute(postgres_url, "CREATE SCHEMA shop;\nCREATE TABLE shop.catalog (sku TEXT)")
    configure(postgres_url, table="catalog")
    assert 'Did you mean "shop.catalog"?' in refusal()


@pytest.mark.parametrize(
    "url, words",
    [
        ("shop.db", "sqlite:///shop.db"),
        ("sqlite://shop.db", "three slashes"),
        ("sqlite:///missing.db", "missing.db does not exist"),
        ("sqlite:///shelfcast.toml", "not a database"),
        ("sqlite:///shelfcast.toml?timeout=soon", "does not take"),
        ("postgresql://ada:s3cret/shop", "malformed"),
        ("postgresql://ada:my@s3cret@127.0.0.1:{port}/shop", "%40"),
        ("postgresql://ada:s3cret@127.0.0.1:{port}/shop", "refused"),
        ("postgresql://ada@127.0.0.1:{port}/shop?password=s3cret&colour=red", "colour"),
        ("mysql://ada:s3cret@127.0.0.1:{port}/shop", "refused"),
        ("mysql://ada:s3cret@127.0.0.1:{port}/shop?colour=red", "option"),
        ("postgrez://ada:s3cret@127.0.0.1:{port}/shop", '"postgrez", which is unknown'),
    ],
)
def test_a_wrong_url_gets_one_line_without_its_password(configure, refusal, tmp_path, url, words):
    with socket.socket() as closed:  # bound and not listening, so it is ours and refuses
        closed.bind(("127.0.0.1", 0))
        configure(url.format(port=closed.getsockname()[1]), table="catalog")
        assert words in refusal()
    assert [path.name for path in tmp_path.iterdir()] == ["shelfcast.toml"]


@pytest.mark.parametrize("server", ["postgres_url", "mariadb_url"])
def test_a_wrong_database_or_login_is_named(server, request, configure, refusal):
    url = request.getfixturevalue(server)
    configure(f"{url}_typo", table="catalog")
    assert "_typo" in refusal()
    configure("://ada:s3cret@".join([url.partition(":")[0], url.partition("@")[2]]), table="catalog")
    assert "ada" in refusal()


@pytest.mark.parametrize(
    "scheme, module, package",
    [
        ("postgresql", "psycopg2", "psycopg2-binary"),
        ("mariadb", "pymysql", "pymysql[rsa]"),
        ("mysql+mysqldb", "MySQLdb", "mysqlclient"),
    ],
)
def test_a_missing_driver_is_named_by_its_package(configure, refusal, monkeypatch, postgres, scheme, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    configure(f"{scheme}://ada:s3cret@127.0.0.1:{postgres.port}/shop", table="catalog")
    assert f'pip install "{package}"' in refusal()


def test_a_bare_postgresql_url_needs_no_psycopg_3(postgres_url, configure, dataset, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    load(postgres_url, catalog=CATALOG)
    configure(postgres_url, table="catalog")
    assert len(dataset()) == len(CATALOG)


def test_sqlite_opens_read_only_by_uri_and_the_environment_overrides_the_file(
    sqlite_url, configure, shelfcast, tmp_path
):
    load(sqlite_url, catalog=CATALOG)
    configure("sqlite:///missing.db", query="SELECT * FROM catalog")
    env = {"SHELFCAST_DATABASE": "sqlite:///file:shop.db?mode=ro&uri=true"}
    assert shelfcast("dataset", "price", "--out", "rows.csv", cwd=tmp_path, env=env).status == 0


@pytest.mark.parametrize(
    "model, extra, words",
    [
        ({"targit": "price"}, "", 'models.price.targit is not a setting. Did you mean "target"?'),
        ({"id": None}, "", "models.price.id is missing"),
        ({"task": "prices"}, "", "models.price.task"),
        ({"method": "forest"}, "", "'forest'"),
        ({"target": None}, "", 'needs a "target"'),
        ({"query": "SELECT 1"}, "", 'either "table" or "query"'),
        ({"table": ""}, "", "no table"),
        ({"weeks": 4}, "", '"weeks" belongs to the task "sell_through"'),
        ({"task": "sell_through", "target": None}, "", "[sales]"),
        ({"ignore": "size"}, "", "models.price.ignore"),
        ({"ignore": ["sise"]}, "", 'Did you mean "size"?'),
        ({"group": "style"}, "", 'no column "style"'),
        ({}, 'columns = { size = "numeral" }', "'numeral'"),
        ({}, "[sale]", 'Did you mean "sales"?'),
        ({}, "time = launched_on", "not valid TOML"),
    ],
)
def test_a_wrong_setting_gets_one_line(sqlite_url, configure, refusal, model, extra, words):
    load(sqlite_url, catalog=CATALOG)
    configure(sqlite_url, extra, **{"table": "catalog", **model})
    assert words in refusal("train")


def test_missing_settings_and_a_wrong_model_name_get_one_line(sqlite_url, configure, refusal, tmp_path):
    assert "shelfcast init" in refusal("train")
    assert "--database" in refusal("init")
    (tmp_path / "shelfcast.toml").write_text('folder = "reports"')
    assert "folder is not a setting" in refusal("train")
    configure(sqlite_url, table="catalog")
    assert 'Did you mean "price"?' in refusal("train", "prize")
