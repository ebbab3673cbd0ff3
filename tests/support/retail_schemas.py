"""Small synthetic shops, in schemas modelled on Shopify's and on Northwind."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from shelfcast.database import connect, insert_rows, selectable, write_table
from shelfcast.settings import Source

OPENING = datetime(2023, 1, 2, 12)
DAYS = 420
GOODS = {"Shirt": 30, "Jacket": 120, "Socks": 8, "Boots": 90}

NORTHWIND = """
CREATE TABLE "Categories" ("CategoryID" INTEGER PRIMARY KEY, "CategoryName" VARCHAR(15), "Description" TEXT);
CREATE TABLE "Employees" ("EmployeeID" INTEGER PRIMARY KEY, "Title" VARCHAR(30), "HireDate" DATE);
CREATE TABLE "Products" (
    "ProductID" INTEGER PRIMARY KEY, "ProductName" VARCHAR(40), "CategoryID" INTEGER, "QuantityPerUnit" VARCHAR(20),
    "UnitPrice" NUMERIC(10, 2), "UnitsInStock" SMALLINT, "UnitsOnOrder" SMALLINT, "ReorderLevel" SMALLINT,
    "Discontinued" BOOLEAN, FOREIGN KEY ("CategoryID") REFERENCES "Categories" ("CategoryID"));
CREATE TABLE "Orders" (
    "OrderID" INTEGER PRIMARY KEY, "CustomerID" CHAR(5), "EmployeeID" INTEGER, "RequiredDate" DATE,
    "ShippedDate" DATE, "OrderDate" TIMESTAMP, "Freight" NUMERIC(10, 2));
CREATE TABLE "Order Details" (
    "OrderID" INTEGER, "ProductID" INTEGER, "UnitPrice" NUMERIC(10, 2), "Quantity" SMALLINT, "Discount" REAL,
    PRIMARY KEY ("OrderID", "ProductID"), FOREIGN KEY ("OrderID") REFERENCES "Orders" ("OrderID"),
    FOREIGN KEY ("ProductID") REFERENCES "Products" ("ProductID"));
CREATE VIEW "Alphabetical list of products" AS SELECT * FROM "Products";
CREATE VIEW "Invoices" AS SELECT d.*, o."OrderDate" FROM "Order Details" d JOIN "Orders" o USING ("OrderID")
"""


def execute(url, script):
    """Run statements that are written with the standard's double quotes."""
    engine = connect(url, Path())
    with engine.begin() as connection:
        for statement in script.split(";\n"):
            spelled = statement.replace('"', engine.dialect.identifier_preparer.initial_quote)
            connection.exec_driver_sql(spelled, execution_options={"no_parameters": True})


def load(url, **tables):
    for name, frame in tables.items():
        write_table(connect(url, Path()), name, [frame], "fail")


def trade(products=60, launch_days=330):
    """Products, and their order lines: each sells on its launch day, and on some of the next sixty."""
    random = np.random.default_rng(0)
    kinds = random.choice(list(GOODS), products)
    catalog = pd.DataFrame(
        {
            "product": np.arange(1, products + 1),
            "title": [
                f"{random.choice(['Red', 'Blue', 'Wool', 'Linen'])} {kind} no {n}" for n, kind in enumerate(kinds)
            ],
            "kind": kinds,
            "price": [round(GOODS[kind] * random.uniform(0.8, 1.2), 2) for kind in kinds],
            "launch": np.linspace(0, launch_days, products).astype(int),
        }
    )
    lines = [
        (product.product, day, int(random.integers(1, 3 + 200 // GOODS[product.kind])), product.price)
        for product in catalog.itertuples()
        for day in [product.launch, *(product.launch + np.unique([2, 5, *random.integers(1, 60, 12)]))]
    ]
    return catalog, pd.DataFrame(lines, columns=["product", "day", "units", "price"])


def moments(days):
    return [OPENING + timedelta(int(day)) for day in days]


def window_units(catalog, lines):
    """What each product sold in its first six weeks."""
    early = lines["day"] < lines["product"].map(catalog.set_index("product")["launch"]) + 42
    return lines[early].groupby("product")["units"].sum()


def northwind(url, launch_days=330):
    catalog, lines = trade(launch_days=launch_days)
    days = np.arange(DAYS)
    tables = {
        "Categories": {"CategoryID": range(len(GOODS)), "CategoryName": list(GOODS)},
        "Employees": {"EmployeeID": [1], "Title": "Sales Representative", "HireDate": OPENING},
        "Products": {
            "ProductID": catalog["product"],
            "ProductName": catalog["title"],
            "CategoryID": catalog["kind"].map(list(GOODS).index),
            "QuantityPerUnit": "12 boxes",
            "UnitPrice": catalog["price"],
            "UnitsInStock": catalog["product"] % 17,
            "UnitsOnOrder": catalog["product"] % 3,
            "ReorderLevel": 5,
            "Discontinued": catalog["product"] % 9 == 0,
        },
        "Orders": {
            "OrderID": 10_000 + days,
            "CustomerID": "ALFKI",
            "EmployeeID": 1,
            "RequiredDate": moments(days + 28),
            "ShippedDate": moments(days + 9),
            "OrderDate": moments(days),
        },
        "Order Details": {
            "OrderID": 10_000 + lines["day"],
            "ProductID": lines["product"],
            "UnitPrice": lines["price"],
            "Quantity": lines["units"],
        },
    }
    execute(url, NORTHWIND)
    engine = connect(url, Path())
    targets = {name: selectable(engine, Source(table=name), name) for name in tables}
    with engine.begin() as connection:
        for name, columns in tables.items():
            insert_rows(connection, targets[name], pd.DataFrame(columns))
    return window_units(catalog, lines)


def shopify(url):
    """As a connector exports it: no foreign keys. An order has one line; some are cancelled, tests, or refunded."""
    catalog, lines = trade()
    variants = catalog.merge(pd.DataFrame({"size": ["S", "M", "L"]}), how="cross")
    variant_ids = 40_000_000_000_000 + np.arange(len(variants))
    order = np.arange(len(lines))
    cancelled, test, refunded = order % 11 == 5, order % 23 == 7, order % 5 == 0
    sold_variants = variant_ids[(lines["product"] - 1) * 3 + order % 3]
    now = OPENING + timedelta(DAYS)
    tables = {
        "customer": {"id": [1], "email": "ada@example.com", "created_at": OPENING},
        "product": {
            "id": catalog["product"],
            "title": catalog["title"],
            "handle": catalog["title"].str.lower().str.replace(" ", "-"),
            "product_type": catalog["kind"],
            "status": "active",
            "created_at": moments(catalog["launch"] - 20),
            "published_at": moments(catalog["launch"]),
            "updated_at": moments(DAYS - catalog["product"]),
        },
        "product_variant": {
            "id": variant_ids,
            "product_id": variants["product"],
            "inventory_item_id": variant_ids + 7_000,
            "title": variants["size"],
            "sku": variants["product"].astype(str) + "-" + variants["size"],
            "compare_at_price": variants["price"] * 1.25,
            "price": variants["price"],
            "inventory_quantity": variants["product"] % 7,
            "created_at": moments(variants["launch"] - 20),
        },
        "inventory_item": {"id": variant_ids + 7_000, "cost": variants["price"] / 2, "created_at": OPENING},
        "inventory_level": {
            "inventory_item_id": np.repeat(variant_ids + 7_000, 2),
            "location_id": [1, 2] * len(variants),
            "available": [0, 9] * len(variants),
            "updated_at": [OPENING, now] * len(variants),
        },
        "order": {
            "id": order,
            "customer_id": 1,
            "updated_at": now,
            "created_at": moments(lines["day"]),
            "cancelled_at": pd.Series(moments(lines["day"])).where(cancelled),
            "test": test,
            "total_price": lines["units"] * lines["price"],
        },
        "order_line": {
            "id": order + 500,
            "order_id": order,
            "product_id": lines["product"],
            "variant_id": sold_variants,
            "fulfillable_quantity": 0,
            "quantity": lines["units"],
            "price": lines["price"],
        },
        "refund": {
            "id": order[refunded] + 9,
            "order_id": order[refunded],
            "created_at": moments(lines["day"][refunded]),
        },
        "order_line_refund": {
            "id": order[refunded],
            "order_line_id": order[refunded] + 500,
            "refund_id": order[refunded] + 9,
            "quantity": 1,
        },
    }
    load(url, **{name: pd.DataFrame(columns) for name, columns in tables.items()})
    return window_units(catalog, lines.assign(units=(lines["units"] - refunded) * ~(cancelled | test)))
