"""The models that the Java tests score, trained on synthetic data, and Python's answers from them."""

import base64
import json
from contextlib import suppress
from datetime import date, timedelta
from random import Random

import numpy as np
import pandas as pd
from java_photos import draw, photo_forms
from java_rows import awkward_rows, value_cases
from photo_shop import saved
from sqlalchemy import text

import shelfcast
from shelfcast.database import connect, read_frame
from shelfcast.photos import decoding
from shelfcast_cli.demo.shop import ALL_MODELS, SMALL_SHOP, write_shop

TABLE = """
CREATE TABLE products (
    sku bigint, title text, "brand 👗" varchar(20), size integer, organic boolean, weight numeric(8, 3), duty money,
    listed_at timestamptz, checked_at timestamp, tags text[], details jsonb, photo bytea,
    price float8, photo_price float8
)"""
INSERT = """
INSERT INTO products VALUES (:sku, :title, :brand, :size, :organic, :weight, :duty, :listed_at, :checked_at, :tags,
                             :details, :photo, :price, :photo_price)"""
SETTINGS = """
[models.every_kind]
task = "price"
table = "products"
id = "sku"
target = "price"
ignore = ["photo", "photo_price"]
columns = { size = "category", title = "text" }
time_limit = 10

[models.small]
task = "price"
query = "SELECT sku, title, weight, price FROM products"
id = "sku"
target = "price"
method = "linear"

[models.smallest]
task = "price"
query = "SELECT sku, weight, price FROM products"
id = "sku"
target = "price"
method = "linear"

[models.quickest]
task = "rating"
query = "SELECT sku, weight, ntile(3) OVER (ORDER BY price) AS stars FROM products"
id = "sku"
target = "stars"
method = "linear"

[models.photo]
task = "price"
query = "SELECT sku, photo, photo_price FROM products WHERE photo IS NOT NULL"
id = "sku"
target = "photo_price"
inputs = "photo"
method = "linear"
"""
FABRICS = {"silk": 2.0, "cotton": 0.7, "wool": 1.3, "linen": 1.0, "café": 1.6, "真丝衬衫": 2.4, "👗": 0.5}
BRANDS = {"Alder": 0.7, "İpek": 1.8, "Birch": 1.0, None: 0.9}
PHOTOS = 50


def product(number, random):
    """Every column moves the price, so a host that misreads any of them gives another answer."""
    fabric, lining, brand = *random.choices(list(FABRICS), k=2), random.choice(list(BRANDS))
    size, organic, weight = random.choice([3, 10, 38]), random.random() < 0.5, round(random.uniform(0.2, 5), 3)
    duty, age, checked, boxed = random.randint(900, 1900), *random.choices(range(20), k=2), random.choice([1, 2.5])
    tags, red = random.choice([["sale"], ["new", "gift"]]), random.randint(40, 250)
    price = (
        20 * FABRICS[fabric] * FABRICS[lining] * BRANDS[brand] * {3: 1.5, 10: 0.8, 38: 1.1}[size] * (1 + organic / 2)
    )
    price *= weight**0.8 * duty / 900 * (1 + age / 20) * (1 + checked / 20) * boxed**0.4 * len(tags) ** 0.5
    return {
        "sku": 2**53 + 1 + number,
        "title": f"{random.choice(['plain', 'fine', 'long'])} {fabric} {random.choice(['shirt', 'scarf', 'skirt'])}",
        "brand": brand,
        "size": size,
        "organic": organic,
        "weight": weight if random.random() < 0.95 else None,
        "duty": str(duty),
        "listed_at": f"{date(2024, 3, 1) + timedelta(age)} {random.choice(['00:30', '23:30'])}+02",
        "checked_at": f"{date(2024, 3, 1) + timedelta(checked)} {random.choice(['00:30', '23:30'])}",
        "tags": tags,
        "details": json.dumps({"👗": lining, "box": {"weight": boxed}}),
        "photo": saved(draw((red, 90, 290 - red)), "JPEG") if number < PHOTOS else None,
        "price": round(price * random.lognormvariate(0, 0.05), 2),
        "photo_price": red / 2,
    }


def train_models(run, folder, database_url):
    """The demo shop's models, on SQLite, and five more on a PostgreSQL table of every column type."""
    write_shop(folder, products=SMALL_SHOP, method="linear", photos=False, models=ALL_MODELS)
    random = Random(0)
    with connect(database_url, folder).begin() as connection:
        connection.execute(text(TABLE))
        connection.execute(text(INSERT), [product(number, random) for number in range(400)])
    (folder / "products.toml").write_text(f'database = "{database_url}"\n{SETTINGS}', encoding="utf-8")
    for config in ("shelfcast.toml", "products.toml"):
        trained = run("train", "--config", config, cwd=folder)
        assert trained.status == 0, trained.out + trained.err


def write_cases(run, folder, database_url):
    """Each file is a JSON list of objects."""

    def write(name, rows):
        (folder / f"{name}.json").write_text(json.dumps(rows))

    def write_answers(model, rows):
        answers = shelfcast.load(folder / "onnx_models" / model).score(
            pd.DataFrame(rows, dtype=object), folder / "forms"
        )
        write(f"{model}-rows", rows)
        write(f"{model}-answers", records(answers.drop(columns="location", errors="ignore")))

    def read(url, query):
        return records(read_frame(connect(url, folder), text(query)))

    as_json = "to_jsonb(products) || jsonb_build_object('photo', NULL, 'duty', CAST(duty AS numeric))"
    products = read(database_url, f"SELECT {as_json} AS row FROM products")
    (folder / "products.jsonl").write_text("\n".join(product["row"] for product in products), encoding="utf-8")
    arguments = ["--config", "products.toml", "--table", "products", "--out", "products.csv"]
    assert run("score", "every_kind", *arguments, cwd=folder).status == 0
    write("products-answers", records(pd.read_csv(folder / "products.csv").sort_values("sku")))

    ordinary = {model: [json.loads(product["row"]) for product in products] for model in ("every_kind", "small")}
    ordinary["rating"] = read("sqlite:///shop.db", "SELECT * FROM reviews")
    ordinary["sell_through"] = read("sqlite:///shop.db", "SELECT * FROM catalog")
    assert run("dataset", "weekly", "--out", "series.csv", cwd=folder).status == 0
    ordinary["weekly"] = records(pd.read_csv(folder / "series.csv"))
    for model, rows in ordinary.items():
        write_answers(model, awkward_rows(shelfcast.load(folder / "onnx_models" / model).manifest, rows, 1000, seed=0))

    forms = photo_forms()
    (folder / "forms").mkdir()
    for name, content in forms.items():
        (folder / "forms" / name).write_bytes(content)
    write_answers("photo", [{"sku": name, "photo": name} for name in [*forms, None, "absent.jpg"]])
    write("pixels", [{"name": name} | pixels(content) for name, content in forms.items()])
    write("values", value_cases(seed=0))


def records(frame):
    return json.loads(frame.to_json(orient="records", date_format="iso", double_precision=15, default_handler=str))


def pixels(content):
    with suppress(decoding.UnusablePhoto):
        decoded = np.asarray(decoding.picture(content))
        return {"shape": decoded.shape, "rgb": base64.b64encode(decoded.tobytes()).decode()}
    return {}
