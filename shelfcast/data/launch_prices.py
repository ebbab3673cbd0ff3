"""Gives products back the price that they launched at.

A catalog holds today's price. Slow sellers get marked down, so a model would learn that cheap products flop.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.values import CellError, numbers

LATEST_LAUNCHES = 21
"""These have had the least time to be marked down. They show how the catalog's prices relate to those paid."""
SAME_PRICE = 0.05
"""The relative gap within which two prices count as one."""
COMMON_SHARE = 0.25
BEYOND_CHANCE = 3
"""In standard errors."""


def with_launch_prices(
    products: pd.DataFrame, columns: Iterable[str], trading: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """The products with each cut in those of the columns that hold the selling price undone, and a note on each."""
    notes = []
    for name in meanings.ANY_PRICE.among(columns):
        try:
            prices = numbers(products[name])
        except CellError:  # it holds words, such as a price band's
            continue
        at_launch = _launch_prices(prices, trading)
        is_cut = prices < (1 - SAME_PRICE) * at_launch
        if _would_mislead(is_cut, products["units"].where(~np.isnan(at_launch))):
            products = products.assign(**{name: np.where(is_cut, at_launch, prices)})
            notes.append(
                f'"{name}" was cut after the launch of {is_cut.sum():,} products, so the model learns from the price '
                'of their first sales. "keep" overrides this.'
            )
    return products, notes


def _launch_prices(prices: np.ndarray, trading: pd.DataFrame) -> np.ndarray:
    """The first prices paid, with the catalog's tax and in its currency. NaN if `prices` are not what people pay."""
    paid = trading["first_price"].to_numpy()
    ratios = prices / paid
    known = np.flatnonzero(ratios > 0)
    latest = ratios[known[np.argsort(trading["days_live"].to_numpy()[known], kind="stable")[:LATEST_LAUNCHES]]]
    usual = np.quantile(latest, 0.5, method="higher") if len(latest) else np.nan
    if 2 * np.isclose(latest, usual, SAME_PRICE).sum() < len(latest):
        usual = np.nan
    # A price that is still the first one paid was not cut, even if most products carry a tax that this one does not.
    return np.where(np.isclose(ratios, 1, 0.01), prices, (paid * usual).round(2))


def _would_mislead(is_cut: np.ndarray, units: pd.Series) -> bool:
    """Whether cuts are common, or fall on slow sellers. A few that do neither are only noise in the prices paid."""
    labelled = units.notna().to_numpy()
    if not (is_cut & labelled).any():
        return False
    ranks = units.rank(pct=True)[is_cut & labelled]
    shortfall = (0.5 - ranks.mean()) * np.sqrt(12 * len(ranks))
    return bool(len(ranks) >= COMMON_SHARE * labelled.sum() or shortfall > BEYOND_CHANCE)
