"""The arithmetic of reorders and markdowns, over what is left of each product's selling window."""

import numpy as np
import pandas as pd

POOR_SELL_THROUGH = 0.5
DAYS_BEFORE_MARKDOWN = 14
MARKED_DOWN = 0.1

REORDER, MARK_DOWN, TOO_EARLY, TOO_LATE, FINE = "Reorder", "Mark down", "Too early", "Running out", "Leave"


def advise(season: pd.DataFrame, weeks: int, known_weeks: int, lead_weeks: float) -> pd.DataFrame:
    """Adds the advice to the in-season figures and `expected`, the forecast for the whole window.

    Demand is in whole units, so that the figures in a reason add up to the advice.
    """
    rows = season.copy()
    days, sold = rows["days_live"].clip(lower=1), rows["sold"]
    rows["days_left"] = days_left = (7 * weeks - rows["days_live"]).clip(lower=0)
    rows["in_stock"] = in_stock = rows["on_hand"]
    rows["supply"] = supply = in_stock + rows["on_order"].fillna(0)

    # An empty shelf hides demand, so there the pace since launch counts if it is higher.
    recent = rows["sold_last_7_days"].clip(lower=0) * 7 / days.clip(upper=7)
    rows["pace"] = pace = recent.mask(in_stock == 0, np.maximum(recent, sold * 7 / days))
    # A forecast is current until a week has ended that it has not seen, or sales have passed it.
    rows["by_forecast"] = by_forecast = (rows["days_live"] // 7 <= known_weeks) & (rows["expected"] > sold)
    rows["to_come"] = to_come = (rows["expected"] - sold).where(by_forecast, pace * days_left / 7).round()

    # Demand that comes before an order can arrive is met from stock or lost. Neither is a reason to order.
    share_before_arrival = (7 * lead_weeks / days_left.clip(lower=1)).clip(upper=1)
    rows["before_arrival"] = before_arrival = (to_come * share_before_arrival).round()
    rows["reorder"] = (to_come - np.maximum(supply, before_arrival)).clip(lower=0).round()
    rows["left_over"] = left_over = (supply - to_come).clip(lower=0).round()

    rows["sell_through"] = sold / (sold + in_stock)
    rows["final_sell_through"] = 1 - left_over / (sold + supply)
    rows["cover"] = (in_stock / pace).where(pace > 0)
    rows["discount"] = (1 - rows["recent_price"] / rows["first_price"]).round(4).where(lambda off: off >= MARKED_DOWN)

    slow = (rows["final_sell_through"] < POOR_SELL_THROUGH) & (days >= min(DAYS_BEFORE_MARKDOWN, 7 * weeks / 2))
    rows["untested"] = untested = (days < 7) & by_forecast & (in_stock != 0)
    rules = {TOO_EARLY: untested, REORDER: rows["reorder"] > 0, TOO_LATE: to_come > supply, MARK_DOWN: slow}
    advice = np.select(list(rules.values()), list(rules), FINE)
    rows["advice"] = pd.Series(advice, rows.index, dtype="str").where(supply.notna())
    return rows
