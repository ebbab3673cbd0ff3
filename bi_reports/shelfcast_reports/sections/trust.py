"""Trust: how each model did on products that it had not seen, and how it has done since."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from shelfcast.monitoring import metrics
from shelfcast.store.validation import PhotoValue, Validation
from shelfcast_reports import verdicts
from shelfcast_reports.catalog import CATEGORY
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats
from shelfcast_reports.parts import Chart, Column, Figure, Section, Table, Tone
from shelfcast_reports.render import charts

OURS, AVERAGE = "This forecast", "Plain average"
SIMPLIFIED = "A simpler forecast is used for this test, so compare these misses only with each other."
SMALLEST_CATEGORY = 10
MORE_DATA_GAIN = 0.02
SHIFTS: dict[str, Tone] = {"Steady": "good", "Shifting": "warn", "Very different": "bad"}


def trust(evidence: Evidence, formats: Formats) -> Section:
    validation = evidence.card.validation
    rated = evidence.card.task == "rating"
    intro = (
        f"Checked on {formats.count(validation.rows, 'review' if rated else 'product')} that it had not learnt from."
    )
    if not rated:
        factor = np.exp(validation.scores.error)
        intro += (
            f" Its typical miss is {formats.percent(factor - 1)}: a forecast of 100 commonly turns out "
            f"anywhere from {formats.count(100 / factor)} to {formats.count(100 * factor)}."
        )
    tables = (_by_category(evidence), _confusion(validation), _flops_and_hits(validation), _drift(evidence))
    return Section(
        "Trust",
        intro,
        evidence.title,
        notices=(verdicts.trust(evidence),),
        figures=(*_figures(evidence, formats), *_realised(evidence, formats)),
        charts=(*_accuracy_charts(evidence, formats), *_ingredient_charts(evidence, formats)),
        tables=tuple(table for table in tables if table),
    )


def typical_miss(losses: pd.Series | np.ndarray) -> float:
    """The root of mean squared log errors, as a percentage that a buyer can picture."""
    return float(np.expm1(np.sqrt(losses.mean())))


def _figures(evidence: Evidence, formats: Formats) -> Iterator[Figure]:
    validation, task = evidence.card.validation, evidence.card.task
    ours, plain = validation.scores, validation.baseline
    ours_off, plain_off = verdicts.mean_errors(evidence, formats)
    yield Figure(ours_off, "Off by, on average", f"the plain average is off by {plain_off}")
    if ours.accuracy is not None and plain.accuracy is not None:
        commonest = f"the commonest rating is right {formats.percent(plain.accuracy)} of the time"
        yield Figure(formats.percent(ours.accuracy), "Exactly right", commonest)
    if validation.coverage is not None:
        yield Figure(formats.percent(validation.coverage), "Landed inside the range", "the aim is 80%")
    if validation.total_ratio is not None and task != "rating":
        yield Figure(formats.percent(validation.total_ratio), "Total forecast", "of the actual total; the aim is 100%")


def _realised(evidence: Evidence, formats: Formats) -> Iterator[Figure]:
    if evidence.card.task != "sell_through":
        return
    label, ended = "Miss on real launches", evidence.launches.dropna(subset="actual").astype({"sold_out": bool})
    if ended.empty:
        yield Figure("Not yet", label, "known once a launch that it forecast ends its window")
        return
    ours, plain = (typical_miss(metrics.row_losses("sell_through", ended, name)) for name in ("prediction", "baseline"))
    detail = f"on {formats.count(len(ended), 'product')}; the plain average missed by {formats.percent(plain)}"
    yield Figure(formats.percent(ours), label, detail)


def _accuracy_charts(evidence: Evidence, formats: Formats) -> Iterator[Chart]:
    card, holdout = evidence.card, evidence.holdout
    rated = card.task == "rating"
    if not rated and (known := holdout[~holdout["sold_out"]]).size:
        yield Chart(
            "Forecast against actual",
            "The nearer the dots lie to the dashed line, the better."
            + " Products that sold out are not shown." * (len(known) < len(holdout)),
            charts.against(known["prediction"], known["actual"], ("Forecast", "Actual"), card.task == "price"),
        )
    errors = {OURS: card.validation.scores.error, AVERAGE: card.validation.baseline.error}
    if rated:
        plain = card.gate.overall("baseline")
        errors = {OURS: plain.error, AVERAGE: plain.rival_error} if plain else {}
    reading = "Shorter is better. The plain average gives the same answer every time."
    if champion := card.gate.overall("champion"):
        errors |= {"Previous version": champion.rival_error}
        ours = formats.show(champion.error, "decimal") if rated else formats.percent(np.expm1(champion.error))
        reading += f" The previous version is judged on the {formats.count(champion.rows)} that both were checked on, "
        reading += f"where this one misses by {ours}."
    if errors:
        yield Chart("Typical miss" + ", in stars" * rated, reading, _bars(errors, rated, OURS))


def _ingredient_charts(evidence: Evidence, formats: Formats) -> Iterator[Chart]:
    validation, rated = evidence.card.validation, evidence.card.task == "rating"
    if len(weeks := validation.by_known_weeks) > 1:
        ages = ["Before launch", *(f"After {formats.count(n, 'week')}" for n in range(1, len(weeks)))]
        errors = {age: scores.error for age, scores in zip(ages, weeks, strict=True)}
        yield Chart(
            "What early sales add", "The typical miss, as the first weeks' sales come in.", _bars(errors, rated)
        )
    if photo := validation.photo:
        errors = {"Photo alone": photo.photo_only, "Attributes alone": photo.attributes_only, "Both": photo.both}
        bars = _bars(errors, rated, "Both" if photo.used else "Attributes alone")
        yield Chart("What the photo adds", f"{_photo_reading(photo)} {SIMPLIFIED}", bars)
    if len(curve := validation.learning_curve) > 1:
        helps = curve[-1].error < curve[-2].error * (1 - MORE_DATA_GAIN)
        reading = "Yes: the miss is still shrinking." if helps else "Not much: the miss has levelled off."
        misses, number_format = _as_misses({point.rows: point.error for point in curve}, rated)
        line = charts.line(misses, f"{'Reviews' if rated else 'Products'} learnt from", "Typical miss", number_format)
        yield Chart("Would more data help?", f"{reading} {SIMPLIFIED}", line)


def _as_misses(errors: dict[Any, float], rated: bool) -> tuple[pd.Series, str]:
    """Errors as a buyer reads them, in stars or percent, and their number format."""
    return (pd.Series(errors), ".2f") if rated else (np.expm1(pd.Series(errors)), ".0%")


def _bars(errors: dict[str, float], rated: bool, stressed: str | None = None) -> charts.Spec:
    return charts.bars(*_as_misses(errors, rated), stressed)


def _photo_reading(photo: PhotoValue) -> str:
    if not photo.used:
        return "Photos did not help, so the forecast does without them."
    sure = "by more than chance would explain" if photo.gain_low > 0 else "but by so little that it may be chance"
    return f"Photos help, {sure}."


def _by_category(evidence: Evidence) -> Table | None:
    if evidence.card.task == "rating" or evidence.dataset is None or evidence.holdout.empty:
        return None
    holdout = evidence.holdout
    losses = {name: metrics.row_losses(evidence.card.task, holdout, name) for name in ("prediction", "baseline")}
    groups = pd.DataFrame(losses, holdout.index).groupby(evidence.catalog["category"].reindex(holdout.index))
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
    note = f"Categories with at least {SMALLEST_CATEGORY} products checked."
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
    drift = evidence.drift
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
