"""Columns and JSON keys that know the answer. An honest predictor stays, however strong: it is never exact."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.values import CellError
from shelfcast.data.dataset import Dataset
from shelfcast.errors import InputError
from shelfcast.sales.labels import Stage
from shelfcast_trainer.features.kind_rules import spread
from shelfcast_trainer.leakage.post_launch import (
    BASICS,
    MANY_UNLAUNCHED,
    RECEIPTS,
    UNITS,
    is_dated_after_launch,
    is_marked_down,
    is_running_total,
    post_launch_reason,
)
from shelfcast_trainer.leakage.suspects import Suspect, read_suspects
from shelfcast_trainer.leakage.target_derived import (
    FEWEST_ROWS,
    TAX_RATES,
    Rounded,
    is_band,
    is_multiple,
    keeps_order,
    make_up,
    quotes_amount,
    rank_correlation,
)

SAMPLE_ROWS, PAIR_ROWS = 2000, 400
LEADERS, PARTNERS = 6, 60
"""One of a pair that makes up the target must follow it well, so only these many of the closest are paired."""


def find_leaks(dataset: Dataset) -> dict[str, str]:
    """Why each leaking column or `column.key` is left out, unless `keep` names it."""
    if len(dataset.rows) < FEWEST_ROWS:
        return {}
    rows = spread(pd.Series(range(len(dataset.rows))), SAMPLE_ROWS).to_numpy()
    launched, unlaunched = _suspects(dataset, rows)
    leaks: dict[str, str] = {}
    if dataset.settings.definition.before_launch or dataset.settings.definition.by_week:
        leaks |= _post_launch(dataset, rows, launched, unlaunched)
    leaks |= _target_derived(dataset, rows, [suspect for suspect in launched if suspect.label not in leaks])
    leaks |= _pairs(dataset, rows, [suspect for suspect in launched if suspect.label not in leaks])
    kept = {suspect.label for suspect in launched if suspect.is_listed(dataset.settings.keep)}
    return {label: f'{reason}; "keep" overrides this' for label, reason in leaks.items() if label not in kept}


def _suspects(dataset: Dataset, rows: np.ndarray) -> tuple[list[Suspect], list[Suspect]]:
    """Each column and key twice: for the labelled rows of the sample, and for products that have not launched."""
    ignored = dataset.settings.ignore
    columns = [column for column in dataset.candidates if column not in (*ignored, dataset.launch_column)]
    waiting = spread(pd.Series(np.flatnonzero(dataset.unlaunched)), SAMPLE_ROWS).to_numpy()
    sample = pd.concat([dataset.rows.take(rows), dataset.products.take(waiting)])
    try:
        found = list(read_suspects(sample.set_axis(pd.Index(sample[dataset.id]))[columns]))
    except CellError as error:
        raise InputError(f"models.{dataset.name}: {error}") from None
    suspects = [suspect for suspect in found if not suspect.is_listed(ignored)]
    labelled = np.arange(len(sample)) < len(rows)
    entered = _entered(suspects, labelled)
    return [each.take(labelled) for each in suspects], [each.take(entered) for each in suspects]


def _entered(suspects: list[Suspect], labelled: np.ndarray) -> np.ndarray:
    """The unlaunched rows, without empty ones. Of a few, also without drafts that lack a name, category or brand."""
    entered = ~labelled & np.any([np.zeros(len(labelled)), *(each.texts != "" for each in suspects)], axis=0)
    if entered.sum() >= MANY_UNLAUNCHED:
        return entered
    basics = (each.texts != "" for each in suspects if each.is_named(BASICS))
    return np.all([entered, *(filled for filled in basics if filled[labelled].mean() > 0.9)], axis=0)


def _post_launch(
    dataset: Dataset, rows: np.ndarray, launched: list[Suspect], unlaunched: list[Suspect]
) -> Iterator[tuple[str, str]]:
    figures = _trade_figures(dataset, rows)
    launch = dataset.times[rows] if dataset.trading is not None and dataset.times is not None else None
    for suspect, ahead in zip(launched, unlaunched, strict=True):
        if reason := post_launch_reason(suspect, ahead, figures):
            yield suspect.label, reason
        elif launch is not None and is_dated_after_launch(suspect, launch):
            yield suspect.label, "holds dates from after the launch"
        elif is_running_total(suspect, dataset.target[rows]):
            yield suspect.label, "is a total that includes the units sold"
        elif is_marked_down(suspect, ahead, dataset.target[rows]):
            yield suspect.label, "shows markdowns made after a slow launch"
        elif suspect.is_named(meanings.AFTER_LAUNCH):
            yield suspect.label, "changes once a product sells, going by its name"


def _trade_figures(dataset: Dataset, rows: np.ndarray) -> dict[str, np.ndarray]:
    figures = {UNITS: dataset.target[rows]}
    if dataset.trading is None:
        return figures
    trading = dataset.trading[dataset.trading["stage"] == Stage.ENDED].take(rows)
    to_date = {
        "sell-through": dataset.rows["sell_through"].take(rows),
        "sales to date": trading["sold_ever"],
        "takings to date": trading["takings"],
        "recent sales": trading["sold_last_7_days"],
        "the stock on hand": trading["on_hand"],
        RECEIPTS: trading["received"],
    }
    return figures | {name: figure.to_numpy() for name, figure in to_date.items()}


def _target_derived(dataset: Dataset, rows: np.ndarray, suspects: list[Suspect]) -> Iterator[tuple[str, str]]:
    target = dataset.target[rows]
    for suspect in suspects:
        if suspect.is_date:
            continue
        if is_multiple(Rounded.of(suspect.numbers), Rounded.of(target), TAX_RATES):
            yield suspect.label, "gives the target away: it is a copy or a fixed multiple"
        elif keeps_order(suspect.numbers, target):
            yield suspect.label, "gives the target away: it has exactly the same order"
        elif is_band(suspect.texts, target, ratings=bool(dataset.settings.definition.scale)):
            yield suspect.label, "gives the target away: it is a band of it"
        elif dataset.settings.definition.unit == "money" and suspect.is_prose and quotes_amount(suspect.texts, target):
            yield suspect.label, "gives the target away: its text quotes it"


def _pairs(dataset: Dataset, rows: np.ndarray, suspects: list[Suspect]) -> Iterator[tuple[str, str]]:
    """Such as a price per litre beside the litres. The one that was worked out goes, and the other stays."""
    few = spread(pd.Series(range(len(rows))), PAIR_ROWS).to_numpy()
    target = Rounded.of(dataset.target[rows][few])
    buy = list(read_suspects(dataset.rows[[dataset.settings.buy]].take(rows))) if dataset.settings.buy else []
    varied = [each.take(few) for each in suspects + buy if not each.is_date and pd.Series(each.numbers).nunique() > 1]
    ranked = sorted(varied, key=lambda each: -abs(rank_correlation(each.numbers, target.values)))[:PARTNERS]
    figures = {each.label: Rounded.of(each.numbers) for each in ranked}
    pairs = ((first, second) for place, first in enumerate(ranked[:LEADERS]) for second in ranked[place + 1 :])
    for first, second in pairs:
        if make_up(figures[first.label], figures[second.label], target):
            given, derived = sorted((first, second), key=lambda each: _looks_derived(each, dataset.settings.buy))
            yield derived.label, f'gives the target away beside "{given.label}"'


def _looks_derived(suspect: Suspect, buy: str | None) -> tuple[int, ...]:
    """Figures alone cannot tell which came first. Failing a telling name, a worked-out one has more values."""
    names = suspect.label != buy, suspect.is_named(meanings.WORKED_OUT), not suspect.is_named(meanings.GIVEN)
    return *names, len(set(suspect.texts))
