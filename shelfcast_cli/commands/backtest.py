"""`shelfcast backtest`: past nights' forecasts, beside what happened and beside a simple rule."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import typer

from shelfcast.files import write_file
from shelfcast.settings import Settings
from shelfcast_cli import training_log
from shelfcast_cli.plain_table import plain_table
from shelfcast_trainer.backtest import Backtest, Figure, backtest
from shelfcast_trainer.nightly import as_failure


def run_backtest(settings: Settings, model: str, days: Sequence[date], out: Path | None) -> None:
    def forecasts() -> Iterator[pd.DataFrame]:
        try:
            found = backtest(settings, model, days, training_log)
        except Exception as error:
            raise as_failure(error) from None
        for line in _summary(model, found):
            typer.echo(line)
        yield found.forecasts

    if out is None:
        next(forecasts())
    else:  # the file is opened first, so that a wrong path is refused before any training
        typer.echo(f"Wrote {write_file(out, forecasts()):,} forecasts to {out}.")


def _summary(model: str, found: Backtest) -> Iterator[str]:
    yield f"{model}: trained on what was known on each date, and compared with what happened next.\n"
    figures = {f"{night.day} ({len(night.forecasts):,})": night.figures for night in found.nights}
    if len(found.nights) > 1:
        figures[f"All ({len(found.forecasts):,})"] = found.figures
    yield from _side_by_side("Date (forecasts)", figures)
    if advice := {str(night.day): night.advice for night in found.nights if night.advice}:
        yield ""
        yield from _side_by_side("Advice from", advice)
    yield ""
    if days := [str(night.day) for night in found.nights if night.validation.baseline_published]:
        yield f"No learner had beaten the simple rule by {', '.join(days)}, so the model answered with that rule."
    if totals := [f"{total:.0%}" for night in found.nights if (total := night.validation.own_total_ratio)]:
        yield f"On the rows that it had learnt from, each model's total was {', '.join(totals)} of the actual one."
    if sold_out := found.forecasts.get("sold_out", np.zeros(0)).sum():
        yield f"Stock ran out for {sold_out:,} of the forecasts, so their sales are only a lower bound on demand."
    if found.without_history:
        yield (
            f"These have no history, so each date saw them as they stand today: {', '.join(found.without_history)}. "
            "If they were changed since, these figures may be too kind."
        )


def _side_by_side(heading: str, figures: Mapping[str, Sequence[Figure]]) -> list[str]:
    forms = {figure.title: figure.form for own in figures.values() for figure in own}

    def cells(values: Mapping[str, float | None]) -> list[str]:
        return ["-" if (value := values.get(title)) is None else format(value, form) for title, form in forms.items()]

    rows = []
    for label, own in figures.items():
        rows.append([label, "model", *cells({figure.title: figure.value for figure in own})])
        rows.append(["", "simple rule", *cells({figure.title: figure.baseline for figure in own})])
    return plain_table([heading, "", *forms], rows, text_columns=2)
