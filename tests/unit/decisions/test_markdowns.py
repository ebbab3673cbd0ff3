"""Markdowns worked out on paper, in September. Unless said, a product sells 14 a week at 10, and costs 4."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from paper_shop import certain, day, decide, moved, sold, write_shop

from shelfcast.decisions.prices import cuts_made

DAYS = 70 * 7
CHRISTMAS = np.where((np.arange(-DAYS, 0) % 364 // 7).clip(9, 16) % 16 > 9, 20, 0)
"""840 units, over the six weeks from mid-November."""

# The product: its sales, stock and catalog columns.
CASES = {
    "140 sell by its end": (sold("", days=DAYS), 400, {"ends": day(69)}),
    "sells through": (sold("", days=DAYS), 140, {"ends": day(69)}),
    "a small surplus": (sold("", days=DAYS), 150, {"ends": day(69)}),
    "costs 7.50": (sold("", days=DAYS), 400, {"ends": day(69), "cost": 7.5}),
    "ends past the horizon": (sold("", days=DAYS), 300, {"ends": day(139)}),
    "has ended": (sold("", days=DAYS), 30, {"ends": day(-1)}),
    "a basic with 50 weeks of cover": (sold("", days=DAYS), 700, {}),
    "outlasts a year": (sold("", days=DAYS), 1000, {}),
    "Christmas": (sold("", CHRISTMAS, DAYS), 800, {}),
    "Christmas with an end": (sold("", CHRISTMAS, DAYS), 800, {"ends": day(120)}),
    "new for Christmas": (sold("", 1, 28), 800, {}),
    "already being cleared": (sold("", days=DAYS, price=np.repeat([10, 7], [DAYS - 7, 7])), 5, {"ends": day(69)}),
    "on offer for a week": (sold("", days=DAYS, price=np.repeat([10, 7], [DAYS - 7, 7])), 5, {}),
    "was cleared at 30% off": (sold("", days=DAYS, price=np.repeat([10, 7], [DAYS - 35, 35])), 5, {}),
}


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return write_shop(
        tmp_path_factory.mktemp("shop"),
        [lines.assign(sku=sku) for sku, (lines, _, _) in CASES.items()],
        pd.DataFrame([{"sku": sku, "cost": 4.0, **columns} for sku, (_, _, columns) in CASES.items()]),
        report={"ends": "ends"},
        stock=moved(*((sku, -1, units) for sku, (_, units, _) in CASES.items())),
    )


def test_only_what_will_not_clear_is_marked_down_and_none_of_it_is_reordered(settings):
    decisions, stock = decide(settings)
    marked = decisions.xs(("", "mark_down"), level=[1, 2])
    assert marked["units"].to_dict() == {
        "140 sell by its end": 260,
        "a small surplus": 10,
        "costs 7.50": 260,
        "ends past the horizon": 20,
        "has ended": 30,
        "outlasts a year": 272,
    }
    assert marked["price"].isna().all()
    assert "could not be learnt" in marked.loc["outlasts a year", "reason"]
    assert decisions.xs(("", "reorder"), level=[1, 2]).index.tolist() == ["on offer for a week"]
    assert stock.loc[("already being cleared", ""), "note"] == "It is marked down from 10.00 to 7.00."


def test_the_new_price_earns_most_within_the_cuts_made_and_above_cost(settings):
    """With demand as the price to the power -2, 30% off sells 286 for 2,000. The shop has never gone deeper."""
    decisions, _ = decide(settings, forecaster=partial(certain, elasticity=2), knows_prices=True)
    marked = decisions.xs(("", "mark_down"), level=[1, 2])
    assert marked["price"].dropna().to_dict() == {"140 sell by its end": 7, "costs 7.50": 7.5, "outlasts a year": 9}
    assert marked.loc["140 sell by its end", "value"] == 260 * 7
    assert marked.loc["140 sell by its end", "reason"] == (
        "400 in stock, and 140 should sell by its last day, 10 Nov 2024, which leaves 260. "
        "At 7.00, 30% off, about 286 would sell, and take 600 more than at 10.00."
    )
    assert "No cut" in marked.loc["a small surplus", "reason"]


def test_a_mistyped_price_is_no_cut_that_the_shop_has_made():
    prices = np.full((4, 30), 10.0)
    assert not len(cuts_made(prices))
    prices[:3, 20], prices[3, 25] = 7.5, 1.0
    assert cuts_made(prices).tolist() == [0.1, 0.2, 0.25]
