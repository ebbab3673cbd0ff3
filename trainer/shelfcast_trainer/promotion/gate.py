"""The promotion gate: a challenger's held-out predictions against the baseline's and the champion's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sqlalchemy import Table

from shelfcast.data.dataset import Dataset
from shelfcast.data.profiling import Cells
from shelfcast.monitoring.clearance import with_tonights_prices
from shelfcast.monitoring.metrics import row_losses
from shelfcast.results.tables import HOLDOUT, WEEKLY_HOLDOUT
from shelfcast.store.card import Card, Comparison, Gate
from shelfcast.store.validation import Validation
from shelfcast.tasks import TASKS

FEWEST_SHARED = 30
FEWEST_IN_SLICE = 50
SLICES = 10
OWN_SLICES = ("location", "weeks_ahead")
"""Of a holdout that has them, beside the products' categories."""
CLEAR_LEAD = 1.03
LEAD_LEFT = 0.25


@dataclass(frozen=True)
class Margin:
    """A difference counts when it is both large enough to matter and too large to be chance."""

    error_ratio: float
    standard_errors: float


OVERALL = Margin(error_ratio=1.1, standard_errors=3)
IN_A_SLICE = Margin(error_ratio=1.3, standard_errors=4)
TIME_SLACK = 1.06
"""The borders of a time split move each night, and that alone moves the error on the same rows."""


@dataclass(frozen=True)
class Champion:
    card: Card
    holdout: pd.DataFrame


def holdout_table(task: str) -> Table:
    return WEEKLY_HOLDOUT if TASKS[task].by_week else HOLDOUT


def decide_promotion(
    dataset: Dataset,
    cells: Cells,
    validation: Validation,
    holdout: pd.DataFrame,
    champion: Champion | None,
    data_faults: Sequence[str],
) -> Gate:
    if dataset.settings.definition.by_week:  # most weeks out of stock sold nothing, and say nothing of a forecast
        holdout = holdout[~holdout["sold_out"] | holdout["sold_out"].all()]
    rows = _losses(dataset, holdout, champion)
    comparisons = list(_comparisons(rows, "baseline", cells))
    notes = ["No learner beat the naive baseline, so this version answers with it."] * validation.baseline_published
    if champion is None:
        return Gate(passed=True, notes=tuple(notes), comparisons=tuple(comparisons))

    shared = rows.dropna(subset="champion")
    obstacle = _why_not_comparable(champion.card, dataset, validation, len(shared))
    compared = obstacle is None
    if compared:
        is_in_time = dataset.times is not None or dataset.series is not None
        comparisons += _comparisons(shared, "champion", cells, slack=TIME_SLACK if is_in_time else 1)
    else:
        notes.append(f"The champion {obstacle}, so the baseline and the data checks decided.")
    shortfalls = []
    measured_alike = champion.card.validation.procedure == validation.procedure
    if measured_alike and _lost_its_lead(validation, comparisons[0], champion.card, compared):
        shortfalls.append("No learner beats the naive baseline any more, and the champion clearly did.")
    for worse in (each for each in comparisons if each.verdict == "worse"):
        (shortfalls if measured_alike and _holds_back(worse, champion.card) else notes).append(_in_words(worse))
    return Gate(
        passed=not data_faults and not shortfalls,
        champion=champion.card.version,
        data_faults=tuple(data_faults),
        shortfalls=tuple(shortfalls),
        notes=tuple(notes),
        comparisons=tuple(comparisons),
    )


def _why_not_comparable(champion: Card, dataset: Dataset, validation: Validation, shared: int) -> str | None:
    if champion.validation.procedure != validation.procedure:
        return "was validated by an earlier release's procedure"
    if any(champion.setting(name) != getattr(dataset.settings, name) for name in ("time", "group")):
        return 'was validated by another "time" or "group"'
    return f"shares only {shared} held-out rows" if shared < FEWEST_SHARED else None


def _losses(dataset: Dataset, holdout: pd.DataFrame, champion: Champion | None) -> pd.DataFrame:
    """Indexed by place in the dataset. The champion is judged by the labels of its own night, so inflation is fair."""
    task = dataset.settings.task
    places = pd.Index(dataset.ids).get_indexer(holdout["id"])
    rows = pd.DataFrame(
        {
            "challenger": _own_losses(task, holdout),
            "baseline": row_losses(task, holdout, "baseline"),
            "group": places if dataset.groups is None else pd.factorize(dataset.groups)[0][places],
            **{name: holdout[name].to_numpy() for name in OWN_SLICES if name in holdout},
        },
        index=places,
    )
    if champion is not None:
        keys = [column.name for column in holdout_table(task).primary_key if column.name in holdout]
        is_money = dataset.settings.definition.unit == "money"
        theirs = with_tonights_prices(champion.holdout, holdout) if is_money else champion.holdout
        recorded = theirs[keys].assign(loss=_own_losses(task, theirs))
        rows["champion"] = holdout[keys].merge(recorded, "left", keys)["loss"].to_numpy()
    return rows[places >= 0]


def _own_losses(task: str, holdout: pd.DataFrame) -> np.ndarray:
    return row_losses(task, holdout, TASKS[task].point)


def _comparisons(rows: pd.DataFrame, rival: str, cells: Cells, slack: float = 1) -> Iterator[Comparison]:
    """On all rows, and then on the largest slices that share a category, but for those that are nearly all rows."""
    yield _compare(rows, rival, None, slack)
    columns = {each.label: column.iloc[rows.index] for each, column in cells.items() if each.kind == "category"}
    columns |= {name: rows[name] for name in OWN_SLICES if name in rows}
    sizes = {
        (label, value): size
        for label, column in columns.items()
        for value, size in column.value_counts().head(SLICES).items()
        if value and FEWEST_IN_SLICE <= size <= 0.8 * len(rows)
    }
    for label, value in sorted(sizes, key=sizes.__getitem__, reverse=True)[:SLICES]:
        yield _compare(rows[columns[label].to_numpy() == value], rival, f"{label} = {value}", slack)


def _compare(rows: pd.DataFrame, rival: str, slice_name: str | None, slack: float) -> Comparison:
    margin = IN_A_SLICE if slice_name else OVERALL
    error, rival_error = np.sqrt(rows["challenger"].mean()), np.sqrt(rows[rival].mean())
    excess = rows["challenger"] - rows[rival]
    # The sizes of one style err together, so the noise is counted by group.
    noise = np.sqrt(np.square((excess - excess.mean()).groupby(rows["group"].to_numpy()).sum()).sum())
    verdict = "level"
    if abs(excess.sum()) > margin.standard_errors * noise:
        if error > slack * margin.error_ratio * rival_error:
            verdict = "worse"
        elif rival_error > CLEAR_LEAD * error:
            verdict = "better"
    return Comparison(
        rival=rival, slice=slice_name, rows=len(rows), error=error, rival_error=rival_error, verdict=verdict
    )


def _lost_its_lead(validation: Validation, now: Comparison, champion: Card, compared: bool) -> bool:
    """The champion clearly beat the baseline, and the challenger does not. On noise it may still win by a hair."""
    before = champion.gate.overall("baseline")
    if before is None or before.verdict != "better" or champion.validation.baseline_published:
        return False
    lead_before = 1 - before.error / before.rival_error
    by_a_hair = now.verdict != "better" and now.error > (1 - LEAD_LEFT * lead_before) * now.rival_error
    return validation.baseline_published or (by_a_hair and not compared)


def _holds_back(worse: Comparison, champion: Card) -> bool:
    """Losing to the baseline only counts where the champion beat it. Otherwise holding back would gain nothing."""
    return worse.rival == "champion" or any(
        (each.rival, each.slice, each.verdict) == ("baseline", worse.slice, "better")
        for each in champion.gate.comparisons
    )


def _in_words(worse: Comparison) -> str:
    where = f" where {worse.slice}" if worse.slice else ""
    return (
        f"Less accurate than the {worse.rival}{where}: "
        f"an error of {worse.error:.3f} against {worse.rival_error:.3f} on the same {worse.rows:,} rows."
    )
