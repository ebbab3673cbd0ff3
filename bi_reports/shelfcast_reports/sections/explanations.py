"""Why a product gets its forecast, in words that name the trait, its value and what it is set against."""

import numpy as np
import pandas as pd

from shelfcast.columns.names import words_of
from shelfcast.scoring import reasons
from shelfcast.scoring.manifest import Input
from shelfcast_reports.evidence import Evidence
from shelfcast_reports.formats import Formats

EXPLAINED_ROWS = 2_000
LONGEST_VALUE = 40


def explain(evidence: Evidence, ids: pd.Index, formats: Formats) -> pd.Series:
    """The strongest drivers of the first products, one to a line."""
    if evidence.held or ids.empty:
        return pd.Series(dtype="str")
    ids = ids[:EXPLAINED_ROWS]
    inputs = evidence.inputs(ids)
    effects = reasons.effects(evidence.model, inputs)
    sources = {source.label: source for source in evidence.card.inputs}
    traits = [_traits(driver, sources.get(driver), inputs, len(ids), formats) for driver in effects]
    changes = np.expm1(effects.to_numpy()).round(2)
    strongest = np.argsort(-effects.abs().to_numpy(), axis=1, kind="stable")[:, : reasons.DRIVERS]
    lines = (
        "\n".join(
            f"{traits[driver][0][row]}: {formats.show(changes[row, driver], 'change')} on {traits[driver][1]}"
            for driver in drivers
            if changes[row, driver]
        )
        for row, drivers in enumerate(strongest)
    )
    return pd.Series(lines, ids, dtype="str").replace("", None)


def limit_of(rows: int, what: str, formats: Formats) -> str:
    first = f" {what} are given for the first {formats.count(EXPLAINED_ROWS)}: `shelfcast score --explain` has all."
    return first * (rows > EXPLAINED_ROWS)


def _traits(driver: str, source: Input | None, inputs: dict, rows: int, formats: Formats) -> tuple[list[str], str]:
    """What each row has, and what that is set against."""
    if source is None:
        return [driver.capitalize()] * rows, "the forecast without them"
    trait = " ".join(words_of(source.key[-1] if source.key else source.column)) or driver
    cells, base = inputs[source.name], f"the average {trait}"
    match source.kind:
        case "category":
            named = [f"{trait.capitalize()} “{cell[:LONGEST_VALUE]}”" for cell in cells.to_pylist()]
        case "number":
            named = [f"{trait.capitalize()} {cell:g}" for cell in cells]
        case "date":
            days = pd.to_datetime(cells, unit="D")
            named, base = [f"{trait.capitalize()} {formats.show(day, 'date')}" for day in days], "an average date"
        case _:
            named, base = [f"Its {trait}"] * rows, "an average one"
    return named, base
