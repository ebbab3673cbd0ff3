"""The report: gather what is known, describe each section that has something to say, and write the two files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from shelfcast.settings import Settings
from shelfcast.store.versions import replace_file
from shelfcast_reports.catalog import check_named_columns
from shelfcast_reports.evidence import Evidence, best_of_each, noting, read_evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Notice, Section
from shelfcast_reports.render.page import render_page
from shelfcast_reports.render.workbook import render_workbook
from shelfcast_reports.sections.data import data
from shelfcast_reports.sections.in_season import in_season
from shelfcast_reports.sections.new_range import new_range
from shelfcast_reports.sections.overview import overview
from shelfcast_reports.sections.pricing import pricing
from shelfcast_reports.sections.reviews import reviews
from shelfcast_reports.sections.trust import trust


def write_report(settings: Settings) -> Path:
    """Writes index.html and report.xlsx, and returns the page's path."""
    formats, failures = Formats(settings.report), list[Notice]()
    models = read_evidence(settings, failures)
    if not failures and not any(evidence.held for evidence in models):
        check_named_columns([evidence.products for evidence in models], settings.report)
    sections = list(_sections(models, settings, formats, failures))
    sections.insert(0, overview(models, sections, failures, formats))

    page, workbook = render_page(sections, formats, date.today()), render_workbook(sections, formats)
    folder = settings.folder / settings.report.folder
    folder.mkdir(parents=True, exist_ok=True)
    replace_file(folder / "index.html", page.encode(errors="replace"))
    replace_file(folder / "report.xlsx", workbook)
    return folder / "index.html"


def _sections(
    models: Sequence[Evidence], settings: Settings, formats: Formats, failures: list[Notice]
) -> Iterator[Section]:
    demand, prices, ratings = (
        [evidence for evidence in models if evidence.card.task == task and evidence.dataset]
        for task in ("sell_through", "price", "rating")
    )
    selling = [evidence for evidence in demand if evidence.settings.labels_from_sales]
    plan: dict[str, tuple[Callable[..., Section | None], Sequence[Evidence]]] = {
        "New range": (new_range, best_of_each(demand)),
        "In season": (partial(in_season, lead_weeks=settings.report.lead_weeks), best_of_each(selling, in_season=True)),
        "Pricing": (partial(pricing, settings=settings), best_of_each(prices)),
        "Reviews": (partial(reviews, shops=[*prices, *demand]), best_of_each(ratings)),
        "Trust": (trust, models),
        "Data": (data, models),
    }
    for title, (describe, chosen) in plan.items():
        for evidence in chosen:
            section = None
            with noting(f"{title} could not be made for {evidence.title}", failures):
                section = describe(evidence, formats=formats)
            if section:
                yield replace(section, subject=evidence.title) if len(chosen) > 1 else section
