"""Pricing: what to mark down, and what to reprice."""

from collections.abc import Iterator

import pandas as pd

from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Section
from shelfcast_reports.sections.decisions import age, cards
from shelfcast_reports.shop import Shop


def price_changes(shop: Shop, formats: Formats) -> Iterator[Section]:
    if found := tuple(cards(shop, "mark_down", "reprice")):
        yield Section(
            "Pricing",
            "Markdowns clear stock that demand will not. New prices bring a product in line with those like it.",
            notices=tuple(age(shop, pd.concat(card.table.rows for card in found), formats)),
            tables=tuple(card.table for card in found),
            cards=found,
        )
