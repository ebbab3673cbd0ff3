"""A seeded synthetic shop in a folder of its own: a database, photos and settings."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd
import tomlkit
from sqlalchemy import Engine, MetaData, Table, inspect

from shelfcast.database import connect, explained, insert_rows, reading, writing
from shelfcast.errors import InputError
from shelfcast_cli.demo.assortment import SEASON_DAYS, make_assortment
from shelfcast_cli.demo.drawings import draw_photo
from shelfcast_cli.demo.reviews import make_reviews
from shelfcast_cli.demo.trade import make_trade

FULL_SHOP, SMALL_SHOP = 1500, 300
TABLES = ("catalog", "sales", "receipts", "stock", "promotions", "reviews")
QUICK_MODELS = ("price", "sell_through", "rating")
ALL_MODELS = (*QUICK_MODELS, "weekly")
DATABASE = "sqlite:///shop.db"
MARKER = ".shelfcast-demo"
"""Says that the folder is the demo's. It holds a digest of the tables as the demo left them."""


@dataclass(frozen=True)
class Shop:
    """The tables. Some frames also hold planted truths, which stay out of the database."""

    catalog: pd.DataFrame
    """Also `pattern`, `demand`, `going_price`, `lasting`, and `mispricing`: the factor on that price, 1 for most."""
    sales: pd.DataFrame
    receipts: pd.DataFrame
    stock: pd.DataFrame
    promotions: pd.DataFrame
    reviews: pd.DataFrame
    """Also `mismatched`."""


def write_shop(
    folder: Path,
    config_name: str = "shelfcast.toml",
    products: int = FULL_SHOP,
    seed: int = 0,
    method: str = "auto",
    photos: bool = True,
    models: Collection[str] = QUICK_MODELS,
) -> Path:
    """Make the shop, or bring it up to today, and return its settings file. What a user has changed there stays."""
    marker = _claim(folder)
    engine = connect(DATABASE, folder, create=True)
    with explained(str(folder / "shop.db")):
        if _digest(engine) in ("", marker.read_text()):
            shop = make_shop(products, seed, photos=photos)
            _save_photos(shop.catalog.dropna(subset="photo"), folder)
            load_shop(engine, shop)
            marker.write_text(_digest(engine))
    config = folder / config_name
    if not config.exists():
        config.write_text(tomlkit.dumps(shop_settings(models, method, photos)))
    return config


def shop_settings(models: Collection[str], method: str, photos: bool) -> tomlkit.TOMLDocument:
    settings: Any = tomlkit.parse(files("shelfcast_cli.demo").joinpath("settings.toml").read_text(encoding="utf-8"))
    for name, model in list(settings["models"].items()):
        model["method"] = method
        if not photos and "inputs" in model:
            model["inputs"] = "tabular"
        if name not in models:
            del settings["models"][name]
    return settings


def make_shop(products: int = FULL_SHOP, seed: int = 0, today: date | None = None, photos: bool = True) -> Shop:
    today, random = today or date.today(), Random(seed)
    assortment = make_assortment(products, random)
    assortment["launched_on"] = np.datetime64(today) + assortment["launch"].to_numpy()
    trade = make_trade(assortment, today, np.random.default_rng(seed))
    reviews = make_reviews(assortment, random)
    skus = assortment["sku"]
    sold = skus.map(trade["sales"].groupby("sku")["quantity"].sum())
    catalog = assortment.assign(
        photo="photos/" + skus + ".jpg" if photos else None,
        season_end=(assortment["launched_on"] + pd.Timedelta(days=SEASON_DAYS - 1)).mask(assortment["lasting"]),
        sales_rank=sold.rank(method="first", ascending=False).astype("Int64"),
        review_count=skus.map(reviews["sku"].value_counts()).fillna(0).where(sold.notna()).astype("Int64"),
    )
    return Shop(catalog=catalog, reviews=reviews, **trade)


def load_shop(engine: Engine, shop: Shop) -> None:
    """Replace the tables of `sql/shelfcast_sql/example_schema.sql`, in one transaction."""
    schema = files("shelfcast_sql").joinpath("example_schema.sql").read_text(encoding="utf-8")
    with writing(engine) as connection:
        for name in reversed(TABLES):
            connection.exec_driver_sql(f"DROP TABLE IF EXISTS {name}")
        for statement in schema.split(";")[:-1]:
            connection.exec_driver_sql(statement)
        for name in TABLES:
            table = Table(name, MetaData(), autoload_with=connection)
            insert_rows(connection, table, getattr(shop, name)[table.c.keys()])


def _claim(folder: Path) -> Path:
    marker = folder / MARKER
    if folder.exists() and not marker.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not a demo shop. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    marker.touch()
    return marker


def _digest(engine: Engine) -> str:
    """Empty where the shop's tables are not there yet."""
    with reading(engine) as connection:
        present = [name for name in TABLES if inspect(connection).has_table(name)]
        rows = [connection.exec_driver_sql(f"SELECT * FROM {name}").cursor.fetchall() for name in present]
    return hashlib.sha256(repr(rows).encode()).hexdigest() if present else ""


def _save_photos(catalog: pd.DataFrame, folder: Path) -> None:
    for (noun, colour, pattern), paths in catalog.groupby(["noun", "colour", "pattern"])["photo"]:
        picture = draw_photo(noun, colour, pattern)
        for path in paths:
            (folder / path).parent.mkdir(exist_ok=True)
            picture.save(folder / path, quality=88)
