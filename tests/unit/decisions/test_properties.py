"""Rules that hold for any shop, each on some thousands of seeded series."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from paper_shop import TODAY, without_doubt

from shelfcast.decisions.demand import SCENARIOS, Demand
from shelfcast.decisions.orders import Safety, Supply, apportion, order_cycle, order_quantity, units_needed
from shelfcast.decisions.rationing import SCENARIO_COLUMNS, share_stock, spend
from shelfcast.sales.forecast import recent_average
from shelfcast.sales.series import WeeklySeries

COUNT = 3000


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def any_shop(random):
    pace = random.lognormal(1, 1.5, COUNT)
    units = random.poisson(pace[:, None] * random.gamma(2, 0.5, (COUNT, 13))).astype("f4")
    series = WeeklySeries(pd.DataFrame(index=range(COUNT)), TODAY, units, np.zeros(units.shape, bool))
    choices = {
        "lead_weeks": np.arange(43) / 7,
        "review_weeks": [3 / 7, 1, 2],
        "pack": [1.0, 6.0, 25.0],
        "minimum": [0.0, 10.0],
        "holding_cost": [np.nan, 0.01, 0.5],
        "shortage_cost": [np.nan, 0, 1, 8],
        "sells_until": [np.inf, np.inf, 1, 4],
    }
    terms = pd.DataFrame({name: random.choice(each, COUNT) for name, each in choices.items()})
    of = random.integers(0, COUNT, 2 * COUNT)
    stock, coming = (random.poisson(3 * each * random.random(len(each))).astype(float) for each in (pace, pace[of]))
    return (
        Demand.of(recent_average(series, 13)),
        Supply(2 / 7, stock, of, random.integers(2, 60, len(of)) / 7, coming),
        terms,
    )


def test_more_supply_never_orders_more_and_orders_come_in_lots(random):
    demand, supply, terms = any_shop(random)
    z = Safety(0.9).z(terms)
    ordered = order_quantity(demand, supply, terms, z)
    assert (ordered > 0).mean() > 0.1
    assert (ordered % terms["pack"] == 0).all()
    assert ((ordered == 0) | (ordered >= terms["minimum"])).all()
    assert not ordered[terms["sells_until"] <= supply.now + terms["lead_weeks"]].any()
    for more in (
        replace(supply, on_hand=supply.on_hand + random.integers(0, 9, COUNT)),
        replace(supply, units=supply.units + 3),
    ):
        assert (order_quantity(demand, more, terms, z) <= ordered).all()


def test_the_need_under_certain_demand_is_what_a_simulation_by_days_finds(random):
    _, supply, terms = any_shop(random)
    weekly = random.uniform(0, 12, (COUNT, 13))
    arrival, end = order_cycle(terms, supply.now)
    needed = units_needed(Demand.of(without_doubt(weekly)), supply, arrival, end, 1.0)

    on_hand, lost = supply.on_hand, np.zeros(COUNT)
    for day in range(2, 91):
        on_hand = on_hand + supply.arriving((day - 0.5) / 7, (day + 0.5) / 7) - weekly[:, day // 7] / 7
        lost += np.maximum(-on_hand, 0) * (7 * arrival < day + 0.5) * (day + 0.5 < 7 * end)
        on_hand = np.maximum(on_hand, 0)
    assert needed == pytest.approx(lost, abs=1e-3)


@pytest.mark.parametrize("share", [0, 0.03, 0.6, 1.01])
def test_the_budget_is_never_passed_and_is_used(random, share):
    demand, supply, terms = any_shop(random)
    cost = random.lognormal(1, 1, COUNT).round(2)
    orders = terms.assign(
        units=order_quantity(demand, supply, terms, 1.3), cost=cost, price=cost * random.uniform(0.9, 3, COUNT)
    )
    orders[SCENARIO_COLUMNS] = np.column_stack(
        [units_needed(demand, supply, *order_cycle(terms, supply.now), z) for z in SCENARIOS]
    )
    wanted = orders["units"] @ cost
    kept = spend(share * wanted, orders)
    assert 0.99 * min(share, 1) * wanted <= kept @ cost <= share * wanted
    assert ((kept <= orders["units"]) & (kept % terms["pack"] == 0) & ((kept == 0) | (kept >= terms["minimum"]))).all()


def test_a_warehouse_sends_all_that_is_wanted_or_all_that_it_has(random):
    products, available = random.integers(0, 300, COUNT), random.integers(0, 200, 300)
    wanted, scenarios = random.integers(0, 30, COUNT), np.sort(random.uniform(0, 40, (COUNT, 5)))
    sent = share_stock(available, products, wanted, scenarios)
    assert ((sent >= 0) & (sent <= wanted) & (sent % 1 == 0)).all()
    assert (np.bincount(products, sent) == np.minimum(np.bincount(products, wanted), available)).all()


def test_scarce_units_go_where_they_are_surest_to_sell():
    scenarios = np.array([[8, 9, 10, 11, 12], [0, 0, 1, 6, 12]])
    assert share_stock(np.array([11]), np.array([0, 0]), np.array([12, 12]), scenarios).tolist() == [10, 1]


def test_whole_shares_add_up(random):
    groups, totals = np.arange(COUNT) % 400, random.integers(0, 50, 400)
    assert (np.bincount(groups, apportion(totals, groups, random.poisson(0.3, COUNT))) == totals).all()
