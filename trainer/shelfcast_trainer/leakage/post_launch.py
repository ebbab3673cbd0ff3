"""Columns that were written after a product launched, and so cannot be known when its forecast is made."""

import numpy as np
import pandas as pd
from scipy import stats

from shelfcast.columns import meanings
from shelfcast_trainer.leakage.suspects import Suspect
from shelfcast_trainer.leakage.target_derived import (
    FEWEST_ROWS,
    MOST_BANDS,
    Rounded,
    is_band,
    is_multiple,
    rank_correlation,
)

FEWEST_UNLAUNCHED, MANY_UNLAUNCHED = 3, 20
"""A few unlaunched products may be half-entered drafts, so their gaps count only against figures and telling names."""
CLOSELY, CLEARLY, LOOSELY = 0.97, 0.7, 0.3
"""Rank correlations. The first convicts by itself; the others need a telling name."""

BASICS = meanings.NAME | meanings.CATEGORY | meanings.BRAND
ATTRIBUTES = BASICS | meanings.GROUP | meanings.DIMENSION
"""Settled before a launch, even where nobody has entered them yet."""
UNITS, RECEIPTS = "the units sold", "the units received"


def post_launch_reason(launched: Suspect, unlaunched: Suspect, figures: dict[str, np.ndarray]) -> str | None:
    """Why the suspect is known only after the launch, if it is. `figures` are aligned with `launched`."""
    if _is_empty_before_launch(launched, unlaunched):
        return "filled for launched products and empty for unlaunched ones"
    if launched.is_date:
        return None
    known_ahead = _is_known_before_launch(launched, unlaunched)
    closeness = {name: _closeness(launched, figure) for name, figure in figures.items()}
    for name in sorted(figures, key=lambda name: -closeness[name]):
        if (
            closeness[name] >= _threshold(launched, name, known_ahead)
            or is_multiple(Rounded.of(launched.numbers), Rounded.of(figures[name]))
            or is_band(launched.texts, figures[name])
        ):
            return f"tracks {name}" + ' (a planned quantity belongs in "buy")' * (name == RECEIPTS)
    return None


def is_dated_after_launch(suspect: Suspect, launch: np.ndarray) -> bool:
    """As a last sale or a last update is. A week's grace leaves dates that only spell the launch another way."""
    lag = (suspect.numbers - launch)[~np.isnan(suspect.numbers)]
    return suspect.is_date and len(lag) >= FEWEST_ROWS and bool(np.mean(lag > 7) > 0.5)


def is_running_total(suspect: Suspect, units: np.ndarray) -> bool:
    """Whether it counts these units and more: a whole number that is never below them, and at times close."""
    both = ~np.isnan(suspect.numbers) & (units > 0)
    total, part = suspect.numbers[both], units[both]
    if rank_correlation(total, part) < CLEARLY or np.any(total % 1):
        return False
    return bool(np.mean(total >= part) >= 0.99 and np.quantile(total / part, 0.05) <= 1.5)


def is_marked_down(launched: Suspect, unlaunched: Suspect, units: np.ndarray) -> bool:
    """Whether it is a price or a discount that makes slow sellers cheap, as no product is before its launch.

    A discount that was there at the launch would go with good sales.
    """
    if launched.is_date:
        return False
    is_discount = launched.is_named(meanings.ABOUT_MARKDOWNS | meanings.MARKDOWN)
    if is_discount and not _is_known_before_launch(launched, unlaunched):
        is_set = (launched.numbers > 0) | [meanings.YES.fits(text) for text in launched.texts]
        if rank_correlation(is_set.astype(float), units) <= -LOOSELY:
            return True
    past, ahead = (each.numbers[each.numbers > 0] for each in (launched, unlaunched))
    return (
        launched.is_named(meanings.ANY_PRICE)
        and len(ahead) >= FEWEST_UNLAUNCHED
        and rank_correlation(launched.numbers, units) >= LOOSELY
        and bool(stats.mannwhitneyu(past, ahead, alternative="less").pvalue < 0.01)
    )


def _is_empty_before_launch(launched: Suspect, unlaunched: Suspect) -> bool:
    is_count = len(np.unique(launched.numbers[launched.numbers > 0])) > 1  # then 0 is empty too, unlike in a flag

    def filled(suspect: Suspect) -> float:
        return float(np.mean((suspect.texts != "") & ~(is_count & (suspect.numbers == 0))))

    about_trade, has_figures = launched.is_named(meanings.ABOUT_TRADE), not np.isnan(launched.numbers).all()
    if launched.is_named(ATTRIBUTES) and not about_trade:
        return False
    if len(unlaunched.texts) < (FEWEST_UNLAUNCHED if about_trade or has_figures else MANY_UNLAUNCHED):
        return False
    by_chance = (1 - filled(launched)) ** len(unlaunched.texts)
    return by_chance < 0.001 and filled(unlaunched) <= 0.05 * filled(launched)


def _is_known_before_launch(launched: Suspect, unlaunched: Suspect) -> bool:
    """Whether unlaunched products have ordinary values that differ among them."""
    ahead = unlaunched.texts[unlaunched.texts != ""]
    if len(ahead) < FEWEST_UNLAUNCHED or pd.Series(ahead).value_counts(normalize=True).max() > 0.9:
        return False
    if np.isnan(launched.numbers).all() or np.isnan(unlaunched.numbers).all():
        return bool(pd.Series(ahead).isin(launched.texts).mean() > 0.9)
    low, high = np.nanquantile(launched.numbers, [0.1, 0.9])
    return bool(low <= np.nanmedian(unlaunched.numbers) <= high)


def _closeness(suspect: Suspect, figure: np.ndarray) -> float:
    """A rank correlation, or 0 if chance could give it. A status stands for its mean of the figure."""
    values = suspect.numbers
    if np.isnan(values).all() and suspect.is_named(meanings.ABOUT_TRADE) and len(set(suspect.texts)) <= MOST_BANDS:
        values = pd.Series(figure).rank().groupby(suspect.texts).transform("mean").to_numpy()
    correlation = abs(rank_correlation(values, figure))
    return correlation if correlation**2 * np.count_nonzero(~np.isnan(values + figure)) > 12 else 0.0


def _threshold(suspect: Suspect, figure: str, known_ahead: bool) -> float:
    if figure == RECEIPTS and suspect.is_named(meanings.ABOUT_BUYING):
        return CLEARLY
    if known_ahead:
        return np.inf
    if suspect.is_named(meanings.ABOUT_TRADE) and not suspect.is_named(meanings.KNOWN_AHEAD):
        return LOOSELY
    return np.inf if figure == UNITS else CLOSELY  # to follow the label closely is what a good predictor does
