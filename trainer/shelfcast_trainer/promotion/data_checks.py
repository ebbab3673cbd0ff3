"""Before training: does tonight's data look like a bad load, beside the data that the champion learnt from?

Each check answers with a reason in plain words, or None. Real change is gradual or brings new products. A bad load
rewrites the products that were already there, or loses them.
"""

import numpy as np
import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.values import CellError
from shelfcast.data.dataset import Dataset
from shelfcast.data.profile import ColumnProfile, Profile
from shelfcast.data.profiling import read_cells, survey_rows
from shelfcast.monitoring.clearance import is_clearance
from shelfcast.monitoring.trade_checks import accepted_trade, trade_faults
from shelfcast.scoring.manifest import Input
from shelfcast.settings import ModelSettings, Sales
from shelfcast_trainer.leakage.suspects import spellings
from shelfcast_trainer.leakage.target_derived import rank_correlation
from shelfcast_trainer.promotion.gate import Champion

ROWS_LEFT = 0.7
ROWS_REPEATED = 1.4
FILLED_LEFT = 0.5
WELL_FILLED = 0.2
UNIT_CHANGE = 8
LABELS_RESCALED = 1.5
LABELS_IN_ORDER = 0.5
FEWEST_SHARED = 20
PRICE_LEAP = 30
FEWEST_LEAPS = 5
OUTLYING_MONEY, OUTLYING = 0.1, 0.5
"""The share of unlaunched products. A new kind of product may well be far heavier, but hardly thirty times dearer."""


def find_faults(dataset: Dataset, champion: Champion, feed: Sales | None) -> list[str]:
    """Tonight's rows are read as the champion reads them, since a broken column would not be chosen again."""
    normal = champion.card.profile.model_copy(update={"sales": accepted_trade(champion.card)})
    wanted = [each for each in champion.card.inputs if _still_wanted(each, dataset.settings)]
    unreadable = {each: fault for each in wanted if (fault := _unreadable(dataset.rows, each))}
    tonight = survey_rows(dataset, [each for each in wanted if each not in unreadable]).profile
    faults = [*profile_faults(tonight, normal, feed), *dict.fromkeys(unreadable.values())]
    if not faults and dataset.series is None and (fault := _label_fault(dataset, normal, champion.holdout)):
        return [fault]
    return faults


def _still_wanted(used: Input, settings: ModelSettings) -> bool:
    ignored = spellings(used.column, used.key) & set(settings.ignore)
    return not ignored and settings.inputs in ("all", "photo" if used.kind == "photo" else "tabular")


def _unreadable(rows: pd.DataFrame, used: Input) -> str | None:
    if used.column not in rows:
        return f'The column "{used.column}" is gone.'
    if used.kind in ("number", "date"):
        try:
            read_cells(rows, [used])
        except CellError:  # which quotes the value, and a card must not
            return f'"{used.label}" has values that are not {used.kind}s, and it had none.'
    return None


def profile_faults(tonight: Profile, normal: Profile, feed: Sales | None) -> list[str]:
    found = [_rows_missing(tonight, normal), _rows_repeated(tonight, normal)]
    if tonight.rows and normal.rows:
        found.append(_unit_changed(tonight.target, normal.target))
        pairs = ((now, normal.column(now.label)) for now in tonight.columns)
        found += [_column_fault(now, before, tonight.rows / normal.rows) for now, before in pairs if before]
    if normal.sales and feed:
        found[:0] = trade_faults(tonight.sales, normal.sales, feed.silent_days)
    return [fault for fault in found if fault]


def _rows_missing(tonight: Profile, normal: Profile) -> str | None:
    if tonight.rows_read < ROWS_LEFT * normal.rows_read:
        return f"Rows are missing: the table has {tonight.rows_read:,}, and it had {normal.rows_read:,}."
    if tonight.products < ROWS_LEFT * normal.products:
        return f"Ids are empty or repeated: they name {tonight.products:,} products, and named {normal.products:,}."
    if tonight.rows < ROWS_LEFT * normal.rows:
        return (
            f'Labels are missing: {tonight.rows:,} rows have a usable "{normal.target.label}", and {normal.rows:,} had.'
        )
    return None


def _rows_repeated(tonight: Profile, normal: Profile) -> str | None:
    if tonight.rows_read < ROWS_REPEATED * normal.rows_read:
        return None
    same_ids = tonight.rows_read * normal.products >= ROWS_REPEATED * normal.rows_read * tonight.products
    same_values = normal.unique >= 0.4 and tonight.unique < normal.unique / 4
    if same_ids or same_values:
        grown = f"the table grew from {normal.rows_read:,} to {tonight.rows_read:,} rows"
        return f"Rows seem to be loaded twice: {grown}, and the new ones repeat the {'ids' if same_ids else 'values'}."
    return None


def _column_fault(now: ColumnProfile, before: ColumnProfile, growth: float) -> str | None:
    # New products that lack the value lower its share too, but then no value was lost.
    if before.filled >= WELL_FILLED and now.filled * max(growth, 1) < FILLED_LEFT * before.filled:
        return f'"{now.label}" is empty in {1 - now.filled:.0%} of rows, and was in {1 - before.filled:.0%}.'
    if before.varies and not now.varies and before.filled >= WELL_FILLED and max(before.shares or (0,)) < 0.9:
        return f'"{now.label}" now has the same value in every row.'
    return _unit_changed(now, before) or _new_range_outlying(now, before) if now.kind == "number" else None


def _new_range_outlying(now: ColumnProfile, before: ColumnProfile) -> str | None:
    fewest = OUTLYING_MONEY if (meanings.ANY_PRICE | meanings.ANY_COST).fits(now.label) else OUTLYING
    if now.outlying is None or before.outlying is None or now.outlying < fewest or before.outlying > 0:
        return None
    return (
        f'"{now.label}" is out of all proportion for {now.outlying:.0%} of the unlaunched products. '
        "Has their unit changed, as when prices come in cents?"
    )


def _unit_changed(now: ColumnProfile, before: ColumnProfile) -> str | None:
    """Most deciles move by one large factor."""
    factors = [new / old for new, old in zip(now.deciles, before.deciles, strict=False) if new * old > 0]
    if len(factors) < 3:
        return None
    factor = float(np.median(factors))
    if 1 / UNIT_CHANGE < factor < UNIT_CHANGE:
        return None
    return f'"{now.label}" is {_times(factor)} what it was. Has its unit changed, as when prices come in cents?'


def _label_fault(dataset: Dataset, normal: Profile, recorded: pd.DataFrame) -> str | None:
    """Sets each product's label beside the one in the champion's recorded holdout."""
    places = pd.Index(recorded["id"]).get_indexer(dataset.ids)
    known = places >= 0
    if np.count_nonzero(known) < FEWEST_SHARED:
        return None
    now, before = dataset.target[known], recorded["actual"].to_numpy()[places[known]]
    label = normal.target.label
    if dataset.settings.definition.unit != "money":
        return _labels_rescaled(label, now, before) or _labels_shuffled(label, now, before)
    # With a time split, the holdout has only the latest rows: earlier ones are unknown to it, but not new.
    new = ~known if dataset.times is None else ~known & (dataset.times >= np.nanmin(dataset.times[known]))
    if new_fault := _new_prices_leapt(label, dataset.target[new], float(np.median(before))):
        return new_fault
    if is_clearance(now, before):
        return None
    return (
        _labels_shuffled(label, now, before)
        or _prices_leapt(label, now / before)
        or _labels_rescaled(label, now, before)
    )


def _labels_rescaled(label: str, now: np.ndarray, before: np.ndarray) -> str | None:
    total_now, total_before = (np.minimum(side, np.quantile(side, 0.95)).sum() for side in (now, before))
    if not total_before or 1 / LABELS_RESCALED < total_now / total_before < LABELS_RESCALED:
        return None
    cause = "loaded twice" if total_now > total_before else "missing"
    factor = _times(total_now / total_before)
    return f'The same products\' "{label}" is {factor} what it was. Are rows {cause}, or has its unit changed?'


def _labels_shuffled(label: str, now: np.ndarray, before: np.ndarray) -> str | None:
    if np.ptp(before) == 0:
        return None
    if np.ptp(now) == 0:
        return f'"{label}" now has the same value in every row.'
    agreement = rank_correlation(now, before)
    if agreement >= LABELS_IN_ORDER:
        return None
    return (
        f'"{label}" seems shuffled: {len(now):,} products\' values no longer follow what the same ids had '
        f"(rank correlation {agreement:.2f})."
    )


def _prices_leapt(label: str, factors: np.ndarray) -> str | None:
    leapt = np.count_nonzero((factors > PRICE_LEAP) | (factors < 1 / PRICE_LEAP))
    if leapt < max(FEWEST_LEAPS, 0.01 * len(factors)):
        return None
    return f'"{label}" moved more than {PRICE_LEAP}-fold for {leapt / len(factors):.0%} of products. Are some in cents?'


def _new_prices_leapt(label: str, prices: np.ndarray, usual: float) -> str | None:
    if len(prices) < FEWEST_LEAPS or 1 / PRICE_LEAP < (factor := float(np.median(prices)) / usual) < PRICE_LEAP:
        return None
    return f'The "{label}" of the {len(prices):,} new products is {_times(factor)} the usual. Are they in cents?'


def _times(factor: float) -> str:
    return f"{factor:,.0f} times" if factor >= 10 else f"{factor:.2g} times"
