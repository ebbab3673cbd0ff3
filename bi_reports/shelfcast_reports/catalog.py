"""What a buyer knows a product by: its name, category, supplier, price, cost and photo."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from shelfcast.columns import meanings
from shelfcast.data.catalog import as_text
from shelfcast.decisions.terms import product_terms
from shelfcast.errors import InputError, suggestion
from shelfcast.photos.decoding import looks_like_photos
from shelfcast.settings import ReportSettings
from shelfcast_reports.parts import FILTERS, Photo

TRAITS = {"name": "str", "category": "str", "supplier": "str", "price": float, "cost": float, "photo": object}
UNKNOWN = {"category": "No category", "supplier": "No supplier"}


def describe_products(catalogs: Sequence[pd.DataFrame], settings: ReportSettings, folder: Path) -> pd.DataFrame:
    """A row for each product of the catalogs, which are indexed by id. The first that has a value gives it."""
    if not catalogs:
        return pd.DataFrame(columns=list(TRAITS), index=pd.Index([], dtype="str")).astype(TRAITS)
    columns = [column for catalog in catalogs for column in catalog]
    if settings.name and settings.name not in columns:
        wrong = f'report.name: no model\'s table has a column "{settings.name}".'
        raise InputError(f"{wrong} {suggestion(settings.name, columns)}")
    products = product_terms(catalogs, settings).reindex(columns=list(TRAITS)).astype(TRAITS)
    for catalog in catalogs:
        if (named := settings.name or meanings.NAME.find(catalog.columns)) in catalog:
            products["name"] = products["name"].fillna(text_or_missing(catalog[named]))
        if pictured := next((column for column in catalog if looks_like_photos(catalog[column])), None):
            photos = catalog[pictured].dropna().map(lambda cell: Photo(cell, folder))
            products["photo"] = products["photo"].fillna(photos)
    return products


def including(products: pd.DataFrame, ids: Iterable[pd.Series]) -> pd.DataFrame:
    """With a row for each of these ids too. A product that is in no catalog goes by its code."""
    everyone = products.index.append([pd.Index(some, dtype="str") for some in ids]).dropna().unique()
    products = products.reindex(everyone) if len(everyone) > len(products) else products
    blanks = {trait: word for trait, word in UNKNOWN.items() if products[trait].notna().any()}
    return products.fillna({"name": products.index.to_series(), **blanks})


def filter_groups(rows: pd.DataFrame, products: pd.DataFrame) -> pd.DataFrame:
    """The category, supplier and any location of each row: all that a filter can tell rows apart by."""
    return rows.filter(["id", "location"]).join(products[list(UNKNOWN)], on="id").filter(FILTERS)


def summed_for_filter(rows: pd.DataFrame, products: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """Far fewer rows, with the same sums under any filter."""
    groups = filter_groups(rows, products).assign(**{key: rows[key] for key in keys})
    figures = rows.drop(columns=groups.columns, errors="ignore").select_dtypes(["number", "bool"])
    return figures.groupby([groups[key] for key in groups], dropna=False).sum(min_count=1).reset_index()


def text_or_missing(cells: pd.Series) -> pd.Series:
    text = as_text(cells)
    return text.where(text != "")
