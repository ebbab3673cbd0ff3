"""The report: gather what is known, describe each section that has something to say, and write the two files."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from shelfcast.database import connect
from shelfcast.errors import InputError
from shelfcast.sales.trade import Trade
from shelfcast.settings import Settings
from shelfcast.store.versions import replace_file
from shelfcast_reports.catalog import including
from shelfcast_reports.evidence import best_of_each, noting
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Figure, Notice, Report, Section, Table
from shelfcast_reports.render.page import render_page
from shelfcast_reports.render.workbook import render_workbook
from shelfcast_reports.sections.backtest import backtest
from shelfcast_reports.sections.by_task import TASK_SECTIONS
from shelfcast_reports.sections.data import data
from shelfcast_reports.sections.orders import orders
from shelfcast_reports.sections.overview import overview
from shelfcast_reports.sections.price_changes import price_changes
from shelfcast_reports.sections.products import products
from shelfcast_reports.sections.this_week import this_week
from shelfcast_reports.shop import Shop, read_shop

MENU = ("Overview", "This week", "Orders", "New range", "Pricing", "Products", "Reviews", "Trust", "Data")


def write_report(settings: Settings, trade: Trade | None = None) -> Path:
    """Writes index.html and report.xlsx, and returns the page's path. Without the database, the old ones stay."""
    formats = Formats(settings.report)
    report = describe_report(trade or Trade(settings), formats)
    tables = (part for part in (*report.tables, *report.details) if isinstance(part, Table))
    listed = {table: table.listed(report.products) for table in tables}
    with ThreadPoolExecutor() as pool:  # the page's photos and compression run beside the workbook
        workbook = pool.submit(render_workbook, report, listed, formats)
        page = render_page(report, listed, formats)
    folder = settings.folder / settings.report.folder
    folder.mkdir(parents=True, exist_ok=True)
    replace_file(folder / "report.xlsx", workbook.result())
    replace_file(folder / "index.html", page.encode(errors="replace"))
    return folder / "index.html"


def describe_report(trade: Trade, formats: Formats) -> Report:
    settings, failures = trade.settings, list[Notice]()
    _require_database(settings)
    shop = read_shop(trade, {task: each.subject for task, each in TASK_SECTIONS.items()}, failures)
    if shop.models and shop.products.empty and not any(each.dataset or len(each.stored) for each in shop.models):
        raise InputError("The database has neither the models' tables nor their results. Check its URL.")

    sections: list[Section] = []
    for title, describe in _plan(shop):
        with noting(f"{title} could not be made", failures):
            sections += describe(shop, formats)
    _require_database(settings)  # one that went away meanwhile has left only notices
    details = [part for section in sections for part in section.details]
    sections = sorted([overview(shop, sections, failures, formats), *sections], key=lambda each: MENU.index(each.title))
    parts = [*details, *(table for section in sections for table in section.tables)]
    named = [part.rows["id"] for part in parts if not isinstance(part, Figure) and "id" in part.rows]
    return Report(trade.today, tuple(sections), tuple(details), including(shop.products, named), shop.locations)


def _require_database(settings: Settings) -> None:
    connect(settings.database, settings.folder)


def _plan(shop: Shop) -> Iterator[tuple[str, Callable[[Shop, Formats], Iterator[Section]]]]:
    """Within an entry of the menu, and in the view of a product, things stand in this order."""
    yield "The list of products", products
    yield "This week", this_week
    yield "The list of orders", orders
    yield "The list of price changes", price_changes
    yield "The backtest", backtest
    for task, sections in TASK_SECTIONS.items():
        chosen = best_of_each(evidence for evidence in shop.models if evidence.task.name == task)
        for evidence in chosen:
            describe = partial(sections.describe, evidence)
            yield f"The section of {evidence.title}", _labelled(describe, evidence.title * (len(chosen) > 1))
    for evidence in shop.models:
        yield f"Trust in {evidence.title}", partial(TASK_SECTIONS[evidence.task.name].trust, evidence)
        yield f"The data of {evidence.title}", partial(data, evidence)


def _labelled(
    describe: Callable[[Shop, Formats], Iterator[Section]], label: str
) -> Callable[[Shop, Formats], Iterator[Section]]:
    return lambda shop, formats: (
        replace(section, subject=": ".join(filter(None, (label, section.subject))))
        for section in describe(shop, formats)
    )
