"""Reorders and transfers worked out on paper. Unless said, a product sells 14 a week, lead is 2 weeks and review 1."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from paper_shop import TODAY, WEEKLY, day, decide, moved, sold, write_shop

from shelfcast.errors import InputError

# The product: its catalog columns, its counts and receipts as (day, units), then its order and status.
CASES = {
    "42 to cover less 30": ({}, [(-1, 30)], [], 12, "order"),
    "sales lost before arrival are not owed": ({}, [(-1, 5)], [], 14, "order"),
    "plenty": ({}, [(-1, 42)], [], 0, "enough"),
    "an open order in time": ({}, [(-1, 20)], [(7, 15)], 7, "order"),
    "an open order after the cycle": ({}, [(-1, 30)], [(21, 100)], 12, "order"),
    "an open order three days into the cycle": ({}, [(-1, 28)], [(17, 100)], 6, "order"),
    "an open order that meets an empty shelf": ({}, [(-1, 2)], [(10, 16)], 6, "order"),
    "on order by the catalog": ({"on_order": 10}, [(-1, 30)], [], 2, "order"),
    "on order by both": ({"on_order": 10}, [(-1, 30)], [(3, 10)], 2, "order"),
    "a count rolled forward": ({}, [(-31, 50)], [(-10, 40)], 12, "order"),
    "receipts alone": ({}, [], [(-141, 310)], 12, "order"),
    "overdue": ({}, [(-8, 34), (-1, 20)], [(-4, 15)], 7, "order"),
    "negative": ({}, [(-8, 5)], [], 0, "negative stock"),
    "counted before the history": ({}, [(-200, 310)], [], 0, "old count"),
    "never counted": ({}, [], [], 0, "no count"),
    "packs": ({"pack": 5}, [(-1, 30)], [], 15, "order"),
    "a minimum in packs": ({"pack": 6, "minimum": 20}, [(-1, 30)], [], 24, "order"),
    "a minimum and no need": ({"minimum": 20}, [(-1, 42)], [], 0, "enough"),
    "a lead of a week and a half": ({"lead": 1.5}, [(-1, 30)], [], 5, "order"),
    "a lead of six weeks": ({"lead": 6}, [(-1, 90)], [], 8, "order"),
    "ends three days into the cycle": ({"ends": day(16)}, [(-1, 30)], [], 4, "order"),
    "ends before arrival": ({"ends": day(13)}, [(-1, 5)], [], 0, "ended"),
    "a last lot that would outlast it": ({"ends": day(16), "minimum": 24}, [(-1, 30)], [], 0, "too few"),
    "a lot that costs more to hold than it earns": ({"holding": 1, "minimum": 200}, [(-1, 5)], [], 0, "too few"),
    "stopped": ({}, [(-1, 5)], [], 0, "no orders"),
    "was stopped": ({}, [(-1, 5)], [], 14, "order"),
    "doubled": ({}, [(-1, 70)], [], 14, "order"),
    "70 a week for two days of the cycle": ({}, [(-1, 30)], [], 28, "order"),
    "successor": ({"old": "predecessor"}, [(-1, 10)], [], 12, "order"),
    "never sold": ({}, [(-1, 0)], [], 0, "never sold"),
    "never sold but planned": ({}, [(-1, 0)], [], 21, "order"),
    "dropped long ago": ({}, [(-110, 0)], [], 0, "dormant"),
}
OVERRIDES = [
    {"id": "stopped", "from_date": day(0), "no_orders": True},
    {"id": "was stopped", "to_date": day(-1), "no_orders": True},
    {"id": "doubled", "factor": 2.0},
    {"id": "70 a week for two days of the cycle", "from_date": day(15), "to_date": day(16), "weekly_units": 70},
    {"id": "never sold but planned", "weekly_units": 21},
]
TERMS = {"lead_weeks": "lead", "holding_cost": "holding", "supplier": "vendor"}


@pytest.fixture(scope="module")
def decided(tmp_path_factory):
    unsold = ("never sold", "never sold but planned", "successor", "dropped long ago")
    sales = [sold(sku) for sku in [*CASES, "predecessor", "POST"] if sku not in unsold]
    catalog = [{"sku": sku, "cost": 4.0, "vendor": "Acme", **case[0]} for sku, case in CASES.items()]
    counts, receipts = ([(sku, *row) for sku, case in CASES.items() for row in case[part]] for part in (1, 2))
    settings = write_shop(
        tmp_path_factory.mktemp("shop"),
        [*sales, sold("dropped long ago", np.repeat([2, 0], [30, 110]))],
        pd.DataFrame([*catalog, {"sku": "predecessor"}, {"sku": "POST"}]),
        models={"weekly": WEEKLY["weekly"] | {"replaces": "old"}},
        report=TERMS | {name: name for name in ("pack", "minimum", "on_order", "ends")},
        stock=moved(*counts, ("predecessor", -1, 20), ("POST", -1, 0)),
        receipts=moved(*receipts),
        overrides=pd.DataFrame(OVERRIDES),
    )
    return decide(settings)


@pytest.mark.parametrize("sku", CASES)
def test_order_and_status(decided, sku):
    decisions, stock = decided
    assert (decisions["units"].get((sku, "", "reorder"), 0), stock.loc[(sku, ""), "status"]) == CASES[sku][3:]
    assert CASES[sku][3] or stock.loc[(sku, ""), "note"].endswith(".")


def test_a_row_tells_the_buyer_all_of_the_order(decided):
    decisions, stock = decided
    row = decisions.loc["packs", "", "reorder"]
    assert (row["value"], row["supplier"], row["due"]) == (60, "Acme", day(14))
    assert row["reason"] == (
        "42 should sell before 23 Sep 2024, when the order after this one arrives; the aim is to cover 42. "
        "30 in stock and 0 on order. The need of 12 is rounded to packs of 5."
    )
    assert "An order of 15 due on 29 Aug 2024 is overdue" in decisions.loc[("overdue", "", "reorder"), "reason"]
    assert stock["overdue"][lambda units: units > 0].to_dict() == {("overdue", ""): 15}
    assert not {"POST", "predecessor"} & set(stock.index.get_level_values("id"))


def test_counts_alone(tmp_path):
    counts = moved(("fresh", -3, 34), ("stale", -20, 60))
    decisions, stock = decide(write_shop(tmp_path, [sold("fresh"), sold("stale")], stock=counts))
    assert decisions["units"].to_dict() == {("fresh", "", "reorder"): 12}
    assert "30 in stock, before open orders" in decisions["reason"].iloc[0]
    assert "13 Aug 2024" in stock.loc[("stale", ""), "note"]


@pytest.mark.parametrize("flags", [{}, {"stock": moved(("a", -2, 1), ("a", -1, 1))}])
def test_without_stock_there_is_the_demand_to_cover(tmp_path, flags):
    decisions, _ = decide(write_shop(tmp_path, [sold("a")], **flags))
    assert decisions["units"].to_dict() == {("a", "", "cover"): 42}
    assert decisions["value"].isna().all()


def test_an_order_placed_on_a_thursday_counts_from_thursday(tmp_path):
    sales = sold("a").assign(day=lambda lines: lines["day"] + pd.Timedelta(days=3))
    decisions, _ = decide(write_shop(tmp_path, [sales], stock=moved(("a", 2, 30))), TODAY + timedelta(3))
    assert decisions[["units", "due"]].values.tolist() == [[12, day(17)]]


def test_stock_without_a_location_serves_all_stores(tmp_path):
    decisions, _ = decide(
        write_shop(tmp_path, [sold("a", store="N"), sold("a", store="S")], stock=moved(("a", -1, 60)))
    )
    assert decisions["units"].to_dict() == {("a", "", "reorder"): 24}


def test_stores_draw_on_the_warehouse_and_the_chain_orders_once(tmp_path):
    """Transfers take a week, so a store covers 2 weeks, and the chain 4. North sells 14 a week and South 7."""
    counts = {"ample": (20, 10, 100), "net": (20, 10, 45), "scarce": (0, 0, 9), "lopsided": (0, 500, 50)}
    sales = [sold(sku, a_day, store=store) for sku in counts for store, a_day in (("N", 2), ("S", 1))]
    stock = moved(*((sku, -1, n, at) for sku, each in counts.items() for n, at in zip(each, "NSW", strict=True)))
    decisions, stock = decide(write_shop(tmp_path, sales, stock=stock, report={"warehouse": "W", "minimum": 12}))
    assert decisions.query("action != 'mark_down'")["units"].to_dict() == {
        ("ample", "N", "transfer"): 8,
        ("ample", "S", "transfer"): 4,
        ("net", "N", "transfer"): 8,
        ("net", "S", "transfer"): 4,
        ("net", "W", "reorder"): 12,  # 84 less 75, up to the minimum
        ("scarce", "N", "transfer"): 6,
        ("scarce", "S", "transfer"): 3,
        ("scarce", "W", "reorder"): 21,
        ("lopsided", "N", "transfer"): 14,
        ("lopsided", "W", "reorder"): 12,  # North's 56 less 50: South's surplus is of no use to it
    }
    assert decisions.loc[("net", "W", "reorder"), "due"] == day(14)
    assert decisions.loc[("net", "N", "transfer"), ["source", "due"]].tolist() == ["W", day(7)]
    assert stock.loc[("scarce", "N"), "note"] == "It needs 14, but W has 9 for all stores."


def test_the_budget_goes_where_money_earns_most(tmp_path):
    """Each needs 14 and sells at 10. Those that cost 2 are paid for first, and 32 is left for those that cost 5."""
    catalog = pd.DataFrame({"sku": ["dear", "cheap", "middling", "uncosted"], "cost": [8, 2, 5, None]})
    stock = moved(*((sku, -1, 5) for sku in catalog["sku"]))
    decisions, stock = decide(
        write_shop(tmp_path, map(sold, catalog["sku"]), catalog, report={"budget": 60}, stock=stock)
    )
    assert decisions["units"].droplevel([1, 2]).to_dict() == {"cheap": 14, "middling": 6}
    assert stock["cut"].droplevel(1).to_dict() == {"cheap": 0, "middling": 8, "dear": 14, "uncosted": 14}
    assert "8 of 14 were cut" in decisions["reason"].iloc[1]
    assert "no cost" in stock.loc[("uncosted", ""), "note"]


def test_units_for_all_locations_are_a_total_and_one_locations_row_wins(tmp_path):
    overrides = pd.DataFrame({"id": ["a", "b", "b"], "location": [None, None, "S"], "weekly_units": [60, None, 5]})
    overrides = overrides.assign(factor=[None, 3, None], from_date=day(0), to_date=day(90))
    sales = [sold(sku, a_day, store=store) for sku in "ab" for store, a_day in (("N", 2), ("S", 1))]
    _, stock = decide(write_shop(tmp_path, sales, overrides=overrides))
    assert stock["weekly_demand"].tolist() == pytest.approx([40, 20, 42, 5])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"report": {"pack": "costs"}}, 'report.pack: no model\'s table has a column "costs". Did you mean "cost"?'),
        ({"report": {"pack": "sku"}}, 'report.pack: column "sku"'),
        ({"report": {"minimum": "cost"}, "catalog": pd.DataFrame({"sku": ["a"], "cost": -1})}, "id 'a' has -1"),
        ({"report": {"warehouse": "Nort"}}, 'report.warehouse: no stock is at "Nort". Did you mean "North"?'),
        ({"report": {"budget": 5}, "catalog": pd.DataFrame({"sku": ["a"]})}, "report.budget: no product to order"),
        ({"overrides": pd.DataFrame({"id": ["a"], "units": 1})}, 'overrides: .* no column "from_date"'),
        ({"overrides": pd.DataFrame(OVERRIDES).assign(factor=2)}, "overrides: row 4 .* gives both"),
        ({"overrides": pd.DataFrame(OVERRIDES).assign(id="a")}, "overrides: row .* days that another row"),
    ],
)
def test_bad_terms_are_refused_by_name(tmp_path, changes, message):
    settings = write_shop(tmp_path, [sold("a", store="North")], stock=moved(("a", -1, 5, "North")), **changes)
    with pytest.raises(InputError, match=message):
        decide(settings)
