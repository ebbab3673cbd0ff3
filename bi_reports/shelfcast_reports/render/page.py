"""The sections as one HTML file that needs nothing else: styles, script, charts and photos are all inside it."""

import base64
import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any

import jinja2
import pandas as pd

from shelfcast.photos.decoding import thumbnail
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import PAGE_ROWS, Column, Photo, Section, Table
from shelfcast_reports.render import charts

LONGEST_TEXT = 400


def render_page(sections: Sequence[Section], formats: Formats, today: date) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("shelfcast_reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tables = [table for section in sections for table in section.tables]
    pictures = _pictures(tables)
    templates.globals |= {
        "formats": formats,
        "page_rows": PAGE_ROWS,
        "anchor": {id(part): f"s{number}" for number, part in enumerate([*sections, *tables])},
        "id": id,
        "picture": lambda photo: pictures.get(id(photo)),
        "draw": lambda chart: charts.draw(chart.spec, formats),
        "show": lambda row, column: _shorten(formats.show(row.get(column.key), column.kind)),
        "small_print": lambda row, column: _small_print(row, column, formats),
        "sort_key": _sort_key,
    }
    script = templates.get_template("page.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template("page.html").render(sections=sections, today=today, script=script, digest=digest)


def _pictures(tables: Sequence[Table]) -> dict[int, str]:
    """The thumbnail of each photo on the page, by the photo's identity."""
    photos: list[Any] = []
    for table in tables:
        for column in table.filled_columns:
            if column.photo:
                photos += list(table.rows[column.photo].head(PAGE_ROWS))
            if column.kind == "lookalikes":
                photos += [past.photo for past in table.rows[column.key].head(PAGE_ROWS).explode().dropna()]
    distinct = {id(photo): photo for photo in photos if isinstance(photo, Photo)}
    with ThreadPoolExecutor() as pool:
        small = pool.map(lambda photo: thumbnail(photo.cell, photo.folder, photo.side), distinct.values())
    return {key: base64.b64encode(picture).decode() for key, picture in zip(distinct, small, strict=True) if picture}


def _small_print(row: dict[str, Any], column: Column, formats: Formats) -> str:
    """A product without a name goes by its code, which is not said twice."""
    parts = (part for part in column.under if part.is_numeric or str(row.get(part.key)) != row[column.key])
    shown = ((part, _shorten(formats.show(row.get(part.key), part.kind))) for part in parts)
    return " ".join(part.caption.format(value) for part, value in shown if value).removeprefix("· ")


def _sort_key(value: Any, column: Column) -> str:
    if pd.isna(value):
        return ""
    return str(value.toordinal()) if column.kind == "date" else f"{value:.10g}"


def _shorten(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"
