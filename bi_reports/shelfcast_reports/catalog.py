"""What a buyer knows a product by: its name, category, price, cost and photo."""

import re
from collections.abc import Iterable

import pandas as pd

from shelfcast.columns import values
from shelfcast.data.catalog import as_text
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError, suggestion
from shelfcast.photos.decoding import looks_like_photos
from shelfcast.settings import ReportSettings
from shelfcast_reports.parts import Column, Photo

USUAL_NAMES = {
    "name": ("(product|prod|item|article)?(name|title)", "(product|item)?description"),
    "category": (
        "(product)?category(name)?",
        "(product)?type(name)?",
        "department(name)?",
        ".*(category|group)(name)?",
    ),
    "price": ("(list|retail|full)price|msrp|rrp", "(unit|selling|sale)?price"),
    "cost": ("(unit|landed|standard)?cost(price|peritem)?",),
}
NO_CATEGORY = "No category"

CATEGORY = Column("category", "Category", caption="· {}")
PRODUCT = Column("name", "Product", under=(Column("code", "Code"), CATEGORY), photo="photo")


def describe_products(dataset: Dataset, settings: ReportSettings) -> pd.DataFrame:
    """A row for each of the dataset's products, indexed by id. What the table does not have is missing."""
    products = dataset.products
    catalog = pd.DataFrame({"code": as_text(products[dataset.id])})
    for role, patterns in USUAL_NAMES.items():
        chosen = getattr(settings, role)
        column = chosen if chosen in products else guess_column(products.columns, patterns)
        cells = products[column] if column else pd.Series(float("nan"), products.index)
        catalog[role] = (
            _amounts(cells, strict=column == chosen) if role in ("price", "cost") else text_or_missing(cells)
        )
    catalog["name"] = catalog["name"].fillna(catalog["code"])
    if catalog["category"].notna().any():
        catalog["category"] = catalog["category"].fillna(NO_CATEGORY)
    pictured = next((column for column in products if looks_like_photos(products[column])), None)
    catalog["photo"] = [Photo(cell, dataset.folder) for cell in products[pictured]] if pictured else None
    return catalog.set_axis(pd.Index(catalog["code"], name=None))


def check_named_columns(tables: Iterable[pd.DataFrame], settings: ReportSettings) -> None:
    known = [column for table in tables for column in table]
    for role in USUAL_NAMES:
        if (chosen := getattr(settings, role)) and known and chosen not in known:
            raise InputError(f'report.{role}: no model\'s table has a column "{chosen}". {suggestion(chosen, known)}')


def guess_column(columns: Iterable[str], patterns: Iterable[str]) -> str | None:
    """The column whose name fits the earliest pattern, case and punctuation aside."""
    plain = {column: re.sub(r"[\W_]", "", column.casefold()) for column in columns}
    return next((column for pattern in patterns for column in plain if re.fullmatch(pattern, plain[column])), None)


def text_or_missing(cells: pd.Series) -> pd.Series:
    text = as_text(cells)
    return text.where(text != "")


def _amounts(cells: pd.Series, strict: bool) -> pd.Series:
    try:
        return pd.Series(values.numbers(cells), cells.index).where(lambda amounts: amounts > 0)
    except InputError:
        if strict:
            raise
        return pd.Series(float("nan"), cells.index)  # the guess was wrong: this "price" holds bands, say
