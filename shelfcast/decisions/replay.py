"""Weekly ordering, replayed on past demand with simulated stock: to choose the safety level, and to judge it.

A replay starts from the stock that the planner's rule would have built up, as if the shop had changed over that day.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from shelfcast.decisions.demand import TINY, YEAR, Demand
from shelfcast.decisions.orders import Safety, Supply, critical_fractile, in_lots, order_quantity
from shelfcast.sales.forecast import RECENT_WEEKS, Forecaster
from shelfcast.sales.series import WeeklySeries

PLANNER_WEEKS = 4
WARM_UP_WEEKS = 8
TRIAL_WEEKS = 26
FEWEST_WEEKS_KNOWN = 4
FEWEST_CYCLES = 100
"""With fewer, a replay would choose the level by chance."""
BRISK = 5
"""Units in an order cycle."""
SHIFTS = np.linspace(-1.2, 1.2, 25)
UNTRIED_COST_SHIFT = -0.4
"""The textbook fractile buys too much: what is left over is still there, at a cost, in the next cycles."""

type Policy = Callable[[int, Supply, pd.DataFrame], np.ndarray]
"""The orders to place at the start of a week of the history. Supply and terms count time from then."""


@dataclass(frozen=True)
class Outcome:
    """Totals for each series, over the weeks that the replay's own orders could reach."""

    weeks: np.ndarray
    demand: np.ndarray
    lost: np.ndarray
    held: np.ndarray
    """The units left at each week's end, summed."""
    cycles: np.ndarray
    stock_outs: np.ndarray
    """The cycles in which a sale was lost."""

    def cost(self, terms: pd.DataFrame) -> np.ndarray:
        return self.held * terms["holding_cost"].to_numpy() + self.lost * terms["shortage_cost"].to_numpy()


class Replay:
    """Weeks are columns of the series' history, and lead times and review periods are rounded to whole ones."""

    def __init__(self, series: WeeklySeries, terms: pd.DataFrame, forecaster: Forecaster) -> None:
        self.series, self.forecaster = series, forecaster
        self.terms = terms.assign(
            lead_weeks=np.floor(terms["lead_weeks"] + 0.5), review_weeks=terms["review_weeks"].round().clip(lower=1)
        )
        self._forecasts: dict[int, Demand] = {}

    def choose_safety(self, service_level: float, before: int) -> Safety:
        """The shifts that did best in the half year before a week."""
        start = max(before - TRIAL_WEEKS, FEWEST_WEEKS_KNOWN, before // 3)
        if start >= before or not len(self.series):
            return Safety(service_level, cost_shift=UNTRIED_COST_SHIFT)
        rows = np.tile(np.arange(len(self.series)), len(SHIFTS))
        shift = SHIFTS.repeat(len(self.series))
        outcome = self._run(self._advice(Safety(service_level, shift, shift), rows), start, before, rows)

        def by_shift(figures: np.ndarray, counted: np.ndarray) -> np.ndarray:
            return np.where(counted, figures, 0).reshape(len(SHIFTS), -1).sum(axis=1)

        def best(loss: np.ndarray, counted: np.ndarray, untried: float = 0.0) -> float:
            enough = by_shift(outcome.cycles, counted)[0] >= FEWEST_CYCLES
            return float(SHIFTS[np.lexsort([np.abs(SHIFTS), loss.round(9)])[0]]) if enough else untried

        terms = self.terms.iloc[rows]
        by_cost = ~np.isnan(critical_fractile(terms))
        brisk = ~by_cost & self.is_brisk(start)[rows]
        service = 1 - by_shift(outcome.stock_outs, brisk) / np.maximum(by_shift(outcome.cycles, brisk), 1)
        cost = by_shift(outcome.cost(terms), by_cost)
        return Safety(
            service_level, best(np.abs(service - service_level), brisk), best(cost, by_cost, UNTRIED_COST_SHIFT)
        )

    def is_brisk(self, week: int) -> np.ndarray:
        """Which series were then selling so much that whole units and lots do not decide how often they run out."""
        pace = _mean(self._in_stock[:, max(week - RECENT_WEEKS, 0) : week], axis=1)
        lot = in_lots(np.ones(len(pace)), self.terms)
        return pace * self.terms["review_weeks"].to_numpy() >= np.maximum(lot, BRISK)

    def follow_advice(self, safety: Safety, start: int, end: int) -> Outcome:
        rows = np.arange(len(self.series))
        return self._run(self._advice(safety, rows), start, end, rows)

    def follow_planner(self, start: int, end: int) -> Outcome:
        rows = np.arange(len(self.series))
        return self._run(self._planner(rows), start, end, rows)

    def _advice(self, safety: Safety, rows: np.ndarray) -> Policy:
        def orders(week: int, supply: Supply, terms: pd.DataFrame) -> np.ndarray:
            if week not in self._forecasts:
                self._forecasts[week] = Demand.of(self.forecaster(self.series.rewound(self.series.past_weeks - week)))
            return order_quantity(self._forecasts[week].take(rows), supply, terms, safety.z(terms))

        return orders

    def _planner(self, rows: np.ndarray) -> Policy:
        """Order up to four weeks of a seasonally adjusted 13-week average, or more where the lead time needs it."""

        def orders(week: int, supply: Supply, terms: pd.DataFrame) -> np.ndarray:
            known = self._in_stock[:, :week]
            season = _season(known)
            recent = np.arange(max(week - RECENT_WEEKS, 0), week)
            pace = _mean(known[:, recent] / season[recent % YEAR], axis=1)[rows]
            cover = np.maximum(terms["lead_weeks"] + terms["review_weeks"] + 1, PLANNER_WEEKS)
            cover = np.minimum(cover, terms["sells_until"]).clip(lower=0).to_numpy()
            ahead = np.append(0, season[(week + np.arange(int(cover.max()) + 1)) % YEAR].cumsum())
            wanted = np.nan_to_num(pace) * np.interp(cover, np.arange(len(ahead)), ahead) - supply.until(np.inf)
            return in_lots(wanted.round() * (cover > terms["lead_weeks"].to_numpy()), terms)

        return orders

    def _run(self, policy: Policy, start: int, end: int, rows: np.ndarray) -> Outcome:
        terms, planner, each = self.terms.iloc[rows], self._planner(rows), np.arange(len(rows))
        lead, review = terms["lead_weeks"].to_numpy(int), int(terms["review_weeks"].max())
        first = max(start - WARM_UP_WEEKS - lead.max(), 1)
        # Launches are bought, not reordered.
        begun = (self.series.units[:, :start] > 0).any(axis=1)[rows]
        demand = self._demand[rows, first:end] * begun[:, None]
        arrivals = np.zeros((len(rows), end - first + lead.max()))
        lost, held, on_hand = np.zeros_like(demand), np.zeros_like(demand), np.zeros(len(rows))
        for step, week in enumerate(range(first, end)):
            if (week - start) % review == 0 and week + lead.min() < end:
                series, due = np.nonzero(arrivals[:, step:])
                supply = Supply(0, on_hand, series, due.astype(float), arrivals[series, step + due])
                then = terms.assign(sells_until=terms["sells_until"] + self.series.past_weeks - week)
                arrivals[each, step + lead] += (policy if week >= start else planner)(week, supply, then) * begun
            on_hand = on_hand + arrivals[:, step]
            lost[:, step] = np.maximum(demand[:, step] - on_hand, 0)
            held[:, step] = on_hand = np.maximum(on_hand - demand[:, step], 0)

        since_arrival = np.arange(first, end) - start - lead[:, None]
        on_sale = np.arange(first, end) + 1 - self.series.past_weeks <= terms[["sells_until"]].to_numpy()
        counted = (since_arrival >= 0) & on_sale & begun[:, None]
        cycle = np.where(counted, since_arrival // review + 1, 0)
        latest_stock_out = np.maximum.accumulate(cycle * (lost > TINY), axis=1)
        stock_outs = (np.diff(latest_stock_out, prepend=0) > 0).sum(axis=1)
        weeks, demand, lost, held = ((figures * counted).sum(axis=1) for figures in (1, demand, lost, held))
        return Outcome(weeks, demand, lost, held, cycle.max(axis=1), stock_outs)

    @cached_property
    def _in_stock(self) -> np.ndarray:
        return np.where(self.series.out_of_stock, np.nan, self.series.units)

    @cached_property
    def _demand(self) -> np.ndarray:
        """A week out of stock or unrecorded is taken to have wanted the average of the weeks before it, at least."""
        recent = pd.DataFrame(self._in_stock.T).rolling(RECENT_WEEKS, min_periods=1).mean().to_numpy().T.round()
        demand = np.where(np.isnan(self._in_stock), np.fmax(self.series.units, recent), self.series.units)
        return np.nan_to_num(demand).clip(min=0).astype(float)


def _season(units: np.ndarray) -> np.ndarray:
    """How the average series sells in each of 52 weeks, around 1, by column. Flat until there is a year of history."""
    if units.shape[1] < YEAR:
        return np.ones(YEAR)
    by_week = pd.Series(_mean(units, axis=0)).groupby(np.arange(units.shape[1]) % YEAR).mean()
    return (by_week / by_week.mean()).where(by_week > 0, 1).to_numpy()


def _mean(figures: np.ndarray, axis: int) -> np.ndarray:
    return np.ma.masked_invalid(figures).mean(axis=axis).filled(np.nan)
