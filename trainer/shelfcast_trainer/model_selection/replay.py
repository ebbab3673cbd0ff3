"""The backtest of a task with one label for each row: a night forecasts the rows that come before the next night."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from shelfcast.data.catalog import as_dates, as_text
from shelfcast.data.dataset import FEWEST_LABELS, Dataset
from shelfcast.errors import InputError
from shelfcast.sales.calendar_days import date_of, day_number
from shelfcast.scoring.weekly import products_by_id
from shelfcast_trainer.backtest import Figure, Knowledge, PastNight, Replay
from shelfcast_trainer.model_selection.splits import known_on

SHARES_BEFORE = (0.52, 0.64, 0.76, 0.88)
"""The share of the labelled rows that precede each of the dates that a backtest picks."""
BASELINE = "baseline_"
"""Put before an output's name, it is the column of the simple rule's answer."""

type Measures = dict[str, tuple[float | None, str]]
"""By title, each figure's value and its format specification."""


@dataclass(frozen=True)
class TabularReplay(Replay):
    measure: Callable[[pd.DataFrame, PastNight], Measures]

    def dates(self, now: Knowledge, asked: Sequence[date]) -> Sequence[date]:
        dataset, place = now.dataset, f"models.{now.dataset.name}"
        if dataset.times is None:
            raise InputError(f'{place}: a backtest needs to know when each row came. Name that column as "time".')
        times = dataset.times[~np.isnan(dataset.times)]
        for day, until in zip(asked, [*asked[1:], None], strict=False):
            if not _forecast_by(dataset, day, until).any():
                span = f"from {day} up to {until}" if until else f"from {day} on"
                raise InputError(f"{place}: no row {span} has a label to compare with. Give another --at, or none.")
        if asked:
            return asked
        starts = np.unique(np.floor(np.quantile(times, SHARES_BEFORE, method="higher"))) if len(times) else ()
        if not (usable := [start for start in starts if known_on(dataset, start).sum() >= FEWEST_LABELS]):
            raise InputError(f"{place}: no past date has {FEWEST_LABELS} labels before it and more after. Add history.")
        return [date_of(start) for start in usable]

    def rewind(self, dataset: Dataset, day: date) -> Dataset:
        settings = dataset.settings
        if settings.labels_from_sales:
            return dataset
        known = known_on(dataset, day_number(day))
        by_row = {name: getattr(dataset, name)[known] for name in ("ids", "target", "sold_out", "times", "bought")}
        by_row["groups"] = None if dataset.groups is None else dataset.groups[known]
        products = dataset.products
        has_label = as_text(products[dataset.id]).isin(by_row["ids"])
        labels = {name: products[name].where(has_label) for name in (settings.target, settings.sold_out) if name}
        rows = dataset.rows[known].reset_index(drop=True)
        return replace(dataset, **by_row, rows=rows, products=products.assign(**labels))

    def forecasts(self, night: PastNight, now: Knowledge) -> pd.DataFrame:
        known, later, manifest = night.then.dataset, now.dataset, night.model.manifest
        assert later.times is not None
        columns = {"id": later.ids, "time": as_dates(later.times), "actual": later.target, "sold_out": later.sold_out}
        products = products_by_id(known)
        outcomes = pd.DataFrame(columns)[_forecast_by(later, night.day, night.until)]
        outcomes = outcomes[outcomes["id"].isin(products.index)].sort_values("time", kind="stable")

        products = products.loc[outcomes["id"]]
        for column in (spec.column for spec in manifest.inputs if spec.today_if_missing):
            products[column] = products[column].fillna(pd.Timestamp(night.day))
        answers = night.model.score(products, known.folder)[list(manifest.outputs)]
        rule = {BASELINE + output: answer for output, answer in night.validation.baseline_answers.items()}
        return outcomes.assign(time=outcomes["time"].dt.date).join(answers, on="id").assign(**rule)

    def figures(self, night: PastNight, forecasts: pd.DataFrame) -> Sequence[Figure]:
        rule = forecasts.assign(**{name: forecasts[BASELINE + name] for name in night.validation.baseline_answers})
        ours, plain = self.measure(forecasts, night), self.measure(rule, night)
        return [Figure(title, value, plain[title][0], form) for title, (value, form) in ours.items()]


def _forecast_by(dataset: Dataset, day: date, until: date | None) -> np.ndarray:
    assert dataset.times is not None
    return (dataset.times >= day_number(day)) & (dataset.times < (day_number(until) if until else np.inf))
