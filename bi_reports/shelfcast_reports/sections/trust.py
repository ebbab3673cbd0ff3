"""Trust: how each model did on products that it had not seen, and how it has done since."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from shelfcast.monitoring import metrics
from shelfcast.results.reads import read_drift, read_launch_forecasts
from shelfcast.store.validation import PhotoValue, Validation
from shelfcast_reports import verdicts
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import CATEGORY, Chart, Column, Figure, Kind, Section, Table, Tone, fixed_chart
from shelfcast_reports.shop import Shop

OURS, AVERAGE = "This forecast", "Plain average"
SIMPLIFIED = "A simpler forecast is used for this test, so compare these misses only with each other."
SMALLEST_CATEGORY = 10
MORE_DATA_GAIN = 0.02
SHIFTS: dict[str, Tone] = {"Steady": "good", "Shifting": "warn", "Very different": "bad"}


def trust(evidence: Evidence, shop: Shop, formats: Formats) -> Iterator[Section]:
    validation = evidence.card.validation
    intro = f"Checked on {formats.count(validation.rows, evidence.subject.row)} that it had not learnt from."
    if _by_ratio(evidence):
        factor = np.exp(validation.scores.error)
        intro += (
            f" Its typical miss is {formats.percent(factor - 1)}: a forecast of 100 commonly turns out "
            f"anywhere from {formats.count(100 / factor)} to {formats.count(100 * factor)}."
        )
    tables = (_by_category(evidence, shop), _confusion(validation), _flops_and_hits(validation), _drift(evidence))
    yield Section(
        "Trust",
        intro,
        evidence.title,
        notices=(verdicts.trust(evidence),),
        figures=(*_figures(evidence, formats), *_realised(evidence, formats)),
        charts=(*_accuracy_charts(evidence, formats), *_ingredient_charts(evidence, formats)),
        tables=tuple(table for table in tables if table),
        whole_shop=True,
    )


def typical_miss(losses: pd.Series | np.ndarray) -> float:
    """The root of mean squared log errors, as a percentage that a buyer can picture."""
    return float(np.expm1(np.sqrt(losses.mean())))


def _by_ratio(evidence: Evidence) -> bool:
    """Whether misses are percentages. Otherwise they are differences, such as stars."""
    return evidence.task.log_floor is not None


def _figures(evidence: Evidence, formats: Formats) -> Iterator[Figure]:
    validation = evidence.card.validation
    ours, plain = validation.scores, validation.baseline
    ours_off, plain_off = verdicts.mean_errors(evidence, formats)
    yield Figure("Off by, on average", ours_off, (f"the plain average is off by {plain_off}",))
    if ours.accuracy is not None and plain.accuracy is not None:
        commonest = f"the commonest rating is right {formats.percent(plain.accuracy)} of the time"
        yield Figure("Exactly right", formats.percent(ours.accuracy), (commonest,))
    if validation.coverage is not None:
        yield Figure("Landed inside the range", formats.percent(validation.coverage), ("the aim is 80%",))
    if validation.total_ratio is not None and _by_ratio(evidence):
        aim = "of the actual total; the aim is 100%"
        yield Figure("Total forecast", formats.percent(validation.total_ratio), (aim,))


def _realised(evidence: Evidence, formats: Formats) -> Iterator[Figure]:
    if not evidence.task.before_launch:
        return
    launches = read_launch_forecasts(evidence.results, evidence.card.model)
    label, ended = "Miss on real launches", launches.dropna(subset="actual").astype({"sold_out": bool})
    if ended.empty:
        yield Figure(label, "Not yet", ("known once a launch that it forecast ends its window",))
        return
    ours, plain = (
        typical_miss(metrics.row_losses(evidence.task.name, ended, name)) for name in ("prediction", "baseline")
    )
    detail = f"on {formats.count(len(ended), 'product')}; the plain average missed by {formats.percent(plain)}"
    yield Figure(label, formats.percent(ours), (detail,))


def _accuracy_charts(evidence: Evidence, formats: Formats) -> Iterator[Chart]:
    card, holdout = evidence.card, evidence.holdout
    errors = {OURS: card.validation.scores.error, AVERAGE: card.validation.baseline.error}
    if not _by_ratio(evidence):
        plain = card.gate.overall("baseline")
        errors = {OURS: plain.error, AVERAGE: plain.rival_error} if plain else {}
    elif len(known := holdout[~holdout["sold_out"]]):
        reading = "The nearer the dots lie to the dashed line, the better."
        reading += " Products that sold out are not shown." * (len(known) < len(holdout))
        axes = Column("prediction", "Forecast", evidence.kind), Column("actual", "Actual", evidence.kind)
        yield Chart("dots", "Forecast against actual", reading, known.reset_index(), *axes)
    reading = "Shorter is better. The plain average gives the same answer every time."
    if champion := card.gate.overall("champion"):
        errors |= {"Previous version": champion.rival_error}
        reading += f" The previous version is judged on the {formats.count(champion.rows)} that both were checked on, "
        reading += f"where this one misses by {formats.show(*_as_miss(evidence, champion.error))}."
    if errors:
        title = "Typical miss" if _by_ratio(evidence) else f"Typical miss, in {evidence.task.unit}"
        yield _misses_chart(evidence, title, reading, errors, stressed=OURS)


def _ingredient_charts(evidence: Evidence, formats: Formats) -> Iterator[Chart]:
    validation = evidence.card.validation
    if len(weeks := validation.by_known_weeks) > 1:
        ages = ["Before launch", *(f"After {formats.count(n, 'week')}" for n in range(1, len(weeks)))]
        errors = {age: scores.error for age, scores in zip(ages, weeks, strict=True)}
        reading = "The typical miss, as the first weeks' sales come in."
        yield _misses_chart(evidence, "What early sales add", reading, errors)
    if photo := validation.photo:
        errors = {"Photo alone": photo.photo_only, "Attributes alone": photo.attributes_only, "Both": photo.both}
        reading, used = f"{_photo_reading(photo)} {SIMPLIFIED}", "Both" if photo.used else "Attributes alone"
        yield _misses_chart(evidence, "What the photo adds", reading, errors, stressed=used)
    if len(curve := validation.learning_curve) > 1:
        helps = curve[-1].error < curve[-2].error * (1 - MORE_DATA_GAIN)
        reading = "Yes: the miss is still shrinking." if helps else "Not much: the miss has levelled off."
        points = {point.rows: point.error for point in curve}
        yield _misses_chart(evidence, "Would more data help?", f"{reading} {SIMPLIFIED}", points, form="line")


def _as_miss(evidence: Evidence, error: float) -> tuple[float, Kind]:
    """An error as a buyer reads it."""
    return (np.expm1(error), "percent") if _by_ratio(evidence) else (error, "decimal")


def _misses_chart(
    evidence: Evidence,
    title: str,
    reading: str,
    errors: dict[Any, float],
    stressed: str | None = None,
    form: Literal["bars", "line"] = "bars",
) -> Chart:
    misses = {name: _as_miss(evidence, error)[0] for name, error in errors.items()}
    axes = f"{evidence.subject.row.capitalize()}s learnt from", "Typical miss"
    return fixed_chart(form, title, reading, misses, _as_miss(evidence, 0)[1], axes, stressed)


def _photo_reading(photo: PhotoValue) -> str:
    if not photo.used:
        return "Photos did not help, so the forecast does without them."
    sure = "by more than chance would explain" if photo.gain_low > 0 else "but by so little that it may be chance"
    return f"Photos help, {sure}."


def _by_category(evidence: Evidence, shop: Shop) -> Table | None:
    holdout = evidence.holdout
    if not _by_ratio(evidence) or holdout.empty:
        return None
    losses = {name: metrics.row_losses(evidence.task.name, holdout, name) for name in ("prediction", "baseline")}
    groups = pd.DataFrame(losses, holdout.index).groupby(shop.products["category"].reindex(holdout.index))
    rows = groups.agg(typical_miss).assign(products=groups.size())
    rows = rows[rows["products"] >= SMALLEST_CATEGORY].sort_values("products", ascending=False)
    rows["verdict"] = np.where(rows["prediction"] < rows["baseline"], "Better", "No better")
    columns = (
        CATEGORY,
        Column("products", "Products checked", "count"),
        Column("prediction", "Typical miss", "percent"),
        Column("baseline", "Plain average's miss", "percent"),
        Column("verdict", "Against the average", "tag", tones={"Better": "good", "No better": "bad"}),
    )
    note = f"Categories with at least {SMALLEST_CATEGORY} products checked, from all suppliers."
    return Table(f"{evidence.title}: miss by category", rows.reset_index(), columns, note) if len(rows) > 1 else None


def _confusion(validation: Validation) -> Table | None:
    if not validation.confusion:
        return None
    names = [f"Read as {stars}" for stars in validation.ratings]
    rows = pd.DataFrame(validation.confusion, columns=names).assign(
        given=[f"{stars} ★" for stars in validation.ratings]
    )
    columns = (Column("given", "Stars given"), *(Column(name, name, "count") for name in names))
    return Table("Stars given and stars read", rows, columns, "How many reviews of each rating were read as each.")


def _flops_and_hits(validation: Validation) -> Table | None:
    found = {"Flops: the slowest quarter": validation.flops, "Hits: the fastest quarter": validation.hits}
    rows = pd.DataFrame([{"kind": kind, **each.model_dump()} for kind, each in found.items() if each])
    columns = (
        Column("kind", "Products"),
        Column("units", "Dividing line, in units", "count"),
        Column("threshold", "Called from a chance of", "percent"),
        Column("precision", "Calls that were right", "percent"),
        Column("recall", "Share that was caught", "percent"),
    )
    note = "By guessing, about one call in four would be right."
    return Table("Spotting flops and hits", rows, columns, note) if len(rows) else None


def _drift(evidence: Evidence) -> Table | None:
    drift = read_drift(evidence.results, evidence.card.model)
    rows = drift[drift["checked_at"] == drift["checked_at"].max()].sort_values("shift", ascending=False)
    if rows.empty:
        return None
    verdict = pd.cut(rows["shift"], [-np.inf, 0.1, 0.25, np.inf], right=False, labels=list(SHIFTS)).astype("str")
    return Table(
        f"{evidence.title}: changes in the data",
        rows.assign(verdict=verdict),
        (
            Column("input", "Column"),
            Column("verdict", "Against what it learnt from", "tag", tones=SHIFTS),
            Column("filled_before", "Filled in before", "percent"),
            Column("filled_now", "Filled in now", "percent"),
        ),
        "Where the latest data is very different from what the forecast learnt from, trust it less.",
    )
