"""The report as one HTML file that needs nothing else: styles, scripts, rows and photos are all inside it.

Words and totals are written here. Lists and charts are drawn in the browser, from a description and the rows.
"""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from importlib.resources import files
from itertools import chain, groupby
from typing import Any

import jinja2
import pandas as pd

from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Card, Chart, Column, Report, Table, Total, Weeks, filled
from shelfcast_reports.render.frames import SHARD, Frames, columns_of, pack
from shelfcast_reports.render.photos import thumbnails

LIBRARIES = ("d3", "plot")
SCRIPTS = ("formats", "rows", "lists", "export", "charts", "products", "page")
FIRST_ROWS = 40
"""Of each list: their products are the first to get photos."""


def render_page(report: Report, listed: Mapping[Table, pd.DataFrame], formats: Formats) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("shelfcast_reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shop, product = Frames("f"), Frames("p")
    templates.tests |= {"total": lambda part: isinstance(part, Total), "chart": lambda part: isinstance(part, Chart)}
    templates.globals |= {
        "formats": formats,
        "listed": listed,
        "filled": filled,
        "anchor": {table: f"list-{number}" for number, table in enumerate(report.tables)},
        "describe": lambda part, in_view: _describe(part, listed, product if in_view else shop),
    }
    products = report.products
    reached, pictures = thumbnails(
        products["photo"].reindex(_prominent_first(products.index, [listed[table] for table in report.tables]))
    )
    catalog = products.assign(photo=reached).reset_index(names="id")
    scripts = _scripts()
    return templates.get_template("page.html").render(
        report=report,
        tabs=[(title, list(group)) for title, group in groupby(report.sections, lambda section: section.title)],
        choices=_choices(report),
        photos_left_out=products["photo"].count() - len(reached),
        settings={
            "locale": str(formats.locale).replace("_", "-"),
            "currency": formats.currency,
            "day": report.day.isoformat(),
            "shard": SHARD,
        },
        # Called last, when every part has asked for its columns.
        blocks=lambda: pack(
            chain(
                [("products", columns_of(catalog)), ("photos", pictures)],
                shop.whole(),
                product.by_product(products.index),
            )
        ),
        scripts=scripts,
        digests=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )


def _scripts() -> list[str]:
    def read(name: str) -> str:
        return files("shelfcast_reports").joinpath("templates", name).read_text(encoding="utf-8")

    libraries = [f"/* {read(f'vendor/{name}.LICENSE')}*/\n{read(f'vendor/{name}.min.js')}" for name in LIBRARIES]
    return [*libraries, "\n".join(read(f"scripts/{name}.js") for name in SCRIPTS)]


def _describe(part: Total | Table | Chart | Card, listed: Mapping[Table, pd.DataFrame], frames: Frames) -> Any:
    """What the page's script needs to draw a part."""
    match part:
        case Total():
            frame = frames.name(part.rows, (part.key, part.per))
            return {"draw": "total", "frame": frame, **_fields(part, "key", "kind", "per", "noun")}
        case Card():
            return {"draw": "picks", "frame": frames.name(part.table.rows, _keys(part.pick)), "pick": _plain(part.pick)}
        case Chart():
            frame = frames.name(part.rows, [*_keys((part.x, part.y)), *(part.weeks.starts if part.weeks else ())])
            shown = {"x": asdict(part.x), "y": asdict(part.y), "weeks": _weeks(part.weeks)}
            return {"draw": "chart", "frame": frame, **shown, **_fields(part, "form", "order", "stressed")}
        case Table():
            columns = tuple(filled(part.columns, listed[part]))
            weeks, by = (part.by, None) if isinstance(part.by, Weeks) else (None, part.by)
            frame = frames.name(part.rows, [*_keys(columns), by, part.rank, *(weeks.starts if weeks else ())])
            layout = {"columns": _plain(columns), "by": by, "weeks": _weeks(weeks)}
            return {"draw": "list", "frame": frame, **layout, **_fields(part, "title", "rank", "most")}


def _fields(part: object, *names: str) -> dict[str, Any]:
    return {name: getattr(part, name) for name in names}


def _keys(columns: Iterable[Column]) -> Iterator[str]:
    for column in columns:
        yield from (*(column.ratio or (column.key,)), *_keys(column.under))


def _plain(columns: Iterable[Column]) -> list[dict[str, Any]]:
    return [asdict(column) for column in columns]


def _weeks(weeks: Weeks | None) -> dict[str, Any] | None:
    if weeks is None:
        return None
    return {"starts": {key: day.isoformat() for key, day in weeks.starts.items()}, "shared": weeks.shared_spread}


def _prominent_first(ids: pd.Index, lists: Iterable[pd.DataFrame]) -> pd.Index:
    heads = [rows.head(FIRST_ROWS) for rows in lists if "id" in rows]
    alike = [past for rows in heads if "lookalikes" in rows for cell in rows["lookalikes"].dropna() for past, _ in cell]
    return pd.Index([*chain.from_iterable(rows["id"] for rows in heads), *alike], dtype="str").append(ids).unique()


def _choices(report: Report) -> dict[str, list[str]]:
    """What each filter offers. A category such as "Home/Kitchen" is also found under "Home"."""
    categories = pd.Series(report.products["category"].dropna().unique(), dtype="str")
    parents = categories.map(lambda path: [path[:end] for end, mark in enumerate(path) if mark in "/>"]).explode()
    offered = {
        "category": {*categories, *(parent.strip() for parent in parents[parents.duplicated()].dropna())} - {""},
        "location": set(report.locations),
        "supplier": set(report.products["supplier"].dropna()),
    }
    return {name: sorted(found, key=str.casefold) for name, found in offered.items() if len(found) > 1}
