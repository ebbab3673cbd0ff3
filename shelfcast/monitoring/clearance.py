"""Telling a clearance, which cuts prices, from a bad load, which moves them both ways or by a change of unit."""

import numpy as np
import pandas as pd

CUT, DEEPEST_CUT = 0.97, 0.09
RISE = 1.15
"""Of the price before. Inflation stays below it."""


def is_clearance(now: np.ndarray, before: np.ndarray) -> bool:
    """Whether the same products' prices were cut, or restored after a cut, and hardly any went the other way."""
    change = now / before
    cut, risen = (change < CUT) & (change > DEEPEST_CUT), change > RISE
    wild = (change <= DEEPEST_CUT) | (change >= 1 / DEEPEST_CUT)
    is_one_way = min(cut.sum(), risen.sum()) < max(cut.sum(), risen.sum()) / 4
    # A unit that changed moves every price by one factor. So does a sale of everything, but not by that much.
    return bool(is_one_way and wild.mean() < 0.01 and 0.45 <= np.median(change) <= 1 / 0.45)


def with_tonights_prices(recorded: pd.DataFrame, holdout: pd.DataFrame) -> pd.DataFrame:
    """The champion's holdout, with the cuts of a clearance in `actual`. It could foresee them no better."""
    now = holdout.set_index("id")["actual"].reindex(recorded["id"]).to_numpy()
    before = recorded["actual"].to_numpy()
    known = ~np.isnan(now)
    if not known.any() or not is_clearance(now[known], before[known]):
        return recorded
    return recorded.assign(actual=np.where(now < CUT * before, now, before))
