"""The backtest of a task with one label for each row: a night forecasts the rows that come before the next night."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date

import numpy as np
import pandas as pd

from shelfcast.data.catalog import as_dates, as_text
from shelfcast.data.dataset import FEWEST_LABELS, Dataset
from shelfcast.errors import InputError
from shelfcast_trainer.backtest import Figure, Knowledge, PastNight, Replay
from shelfcast_trainer.model_selection.splits import known_on

SHARES_BEFORE = (0.52, 0.64, 0.76, 0.88)
"""The share of the labelled rows that precede each of the dates that a backtest picks."""
BASELINE = "baseline_"
"""Put before an output's name, it is the column of the simple rule's answer."""

type Measure = Callable[[pd.DataFrame, PastNight], Sequence[tuple[str, float | None, str]]]
"""From a forecaster's answers and the outcomes to each figure's title, value and format."""


@dataclass(frozen=True)
class TabularReplay(Replay):
    measure: Measure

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
        return as_dates(np.array(usable)).astype("datetime64[D]").tolist()

    def rewind(self, dataset: Dataset, day: date) -> Dataset:
        settings = dataset.settings
        if settings.labels_from_sales:
            return dataset
        known = known_on(dataset, _number(day))
        by_row = {
            field.name: values[known]
            for field in fields(dataset)
            if isinstance(values := getattr(dataset, field.name), np.ndarray)
        }
        products = dataset.products
        has_label = as_text(products[dataset.id]).isin(by_row["ids"])
        labels = {name: products[name].where(has_label) for name in (settings.target, settings.sold_out) if name}
        rows = dataset.rows[known].reset_index(drop=True)
        return replace(dataset, **by_row, rows=rows, products=products.assign(**labels))

    def forecasts(self, night: PastNight, now: Knowledge) -> pd.DataFrame:
        known, later, manifest = night.then.dataset, now.dataset, night.model.manifest
        assert later.times is not None
        columns = {"id": later.ids, "time": as_dates(later.times), "actual": later.target, "sold_out": later.sold_out}
        products = known.products.set_axis(as_text(known.products[known.id]).array)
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
        both = zip(self.measure(forecasts, night), self.measure(rule, night), strict=True)
        return [Figure(title, value, baseline, form) for (title, value, form), (_, baseline, _) in both]


def _forecast_by(dataset: Dataset, day: date, until: date | None) -> np.ndarray:
    assert dataset.times is not None
    return (dataset.times >= _number(day)) & (dataset.times < (_number(until) if until else np.inf))


def _number(day: date) -> int:
    return int(np.datetime64(day, "D").astype(int))
