"""Runs a model's night on past dates, on what was known then, and sets its forecasts beside what happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol, cast

import pandas as pd

from shelfcast.data.dataset import Dataset, read_dataset
from shelfcast.errors import InputError
from shelfcast.sales.trade import Trade
from shelfcast.scoring.model import Model
from shelfcast.settings import Settings
from shelfcast.store.validation import Validation
from shelfcast_trainer.features.kinds import choose_inputs
from shelfcast_trainer.leakage.detection import find_leaks
from shelfcast_trainer.observer import Observer
from shelfcast_trainer.tasks import trainer_of


@dataclass(frozen=True)
class Figure:
    """One measure of the model, and the same of the simple rule. None where it cannot be told."""

    title: str
    value: float | None
    baseline: float | None
    form: str
    """A format specification, such as ".3f"."""


@dataclass(frozen=True)
class Knowledge:
    """The shop as it was read on one morning."""

    dataset: Dataset
    trade: Trade


@dataclass(frozen=True)
class PastNight:
    settings: Settings
    day: date
    until: date | None
    """The backtest's next date, if it has one."""
    then: Knowledge
    model: Model
    """The file that the night would have published."""
    validation: Validation


class Replay(Protocol):
    """What a task brings to a backtest. Its module holds one as `replay`."""

    def dates(self, now: Knowledge, asked: Sequence[date]) -> Sequence[date]:
        """Those that were asked for, once checked, or else a choice of its own. Oldest first."""

    def forecasts(self, night: PastNight, now: Knowledge) -> pd.DataFrame:
        """A row for each forecast whose outcome is known now: its keys, the answers, the simple rule's, the outcome."""

    def figures(self, night: PastNight, forecasts: pd.DataFrame) -> Sequence[Figure]:
        """For one night's forecasts, or with the last night for those of all nights."""

    def rewind(self, dataset: Dataset, day: date) -> Dataset:
        """Hides what `Trade.as_of` cannot: labels in the model's own table that were not yet known."""
        return dataset

    def advice(self, night: PastNight, now: Knowledge) -> Sequence[Figure]:
        """What following the night's advice would have come to, where the forecasts' rows do not show it."""
        return ()


class _Replayable(Protocol):
    replay: Replay


@dataclass(frozen=True)
class NightResult:
    day: date
    forecasts: pd.DataFrame
    figures: Sequence[Figure]
    advice: Sequence[Figure]
    validation: Validation
    """What the night's own card would have said."""


@dataclass(frozen=True)
class Backtest:
    nights: Sequence[NightResult]
    forecasts: pd.DataFrame
    """Those of all nights, after a column `as_of`."""
    figures: Sequence[Figure]
    without_history: Sequence[str]
    """The inputs that were read as they stand today, since nothing records what they were."""


def backtest(settings: Settings, name: str, asked: Sequence[date], observer: Observer) -> Backtest:
    """It writes nothing, neither to the store nor to a table."""
    replay = cast(_Replayable, trainer_of(settings.model(name).task)).replay
    trade = Trade(settings)
    if late := [day for day in asked if day >= trade.today]:
        raise InputError(f"--at {late[0]} is not in the past. Give an earlier date, or none.")
    now = Knowledge(read_dataset(settings, name, trade), trade)
    days = replay.dates(now, sorted(set(asked)))

    results, without_history = [], dict[str, None]()
    for day, until in zip(days, [*days[1:], None], strict=True):
        night = _past_night(settings, replay, now, day, until, observer)
        forecasts = replay.forecasts(night, now)
        figures, advice = replay.figures(night, forecasts), replay.advice(night, now)
        results.append(NightResult(day, forecasts, figures, advice, night.validation))
        without_history |= dict.fromkeys(_without_history(night))
    forecasts = pd.concat({each.day: each.forecasts for each in results}, names=["as_of", None])
    forecasts = forecasts.reset_index("as_of").reset_index(drop=True)
    return Backtest(results, forecasts, replay.figures(night, forecasts), list(without_history))


def _past_night(
    settings: Settings, replay: Replay, now: Knowledge, day: date, until: date | None, observer: Observer
) -> PastNight:
    name, trade = now.dataset.name, now.trade.as_of(day)
    try:
        with observer.progress(f"{name} as of {day}") as progress:
            dataset = replay.rewind(read_dataset(settings, name, trade), day)
            inputs = choose_inputs(dataset, find_leaks(dataset)).inputs
            trained = trainer_of(dataset.settings.task).train(dataset, inputs, f"as of {day}", progress)
    except InputError as error:
        raise InputError(f"No model could have been trained on {day}. Give a later --at. {error}") from None
    return PastNight(settings, day, until, Knowledge(dataset, trade), Model(trained.onnx), trained.validation)


def _without_history(night: PastNight) -> list[str]:
    dataset = night.then.dataset
    of_catalog = set(dataset.candidates) - {dataset.launch_column, dataset.settings.time}
    found = [spec.column for spec in night.model.manifest.inputs if spec.column in of_catalog]
    found += filter(None, [dataset.settings.target])
    reads_plans = night.settings.plans and any(spec.kind == "series" for spec in night.model.manifest.inputs)
    return [*(f'"{column}"' for column in found), *(["[plans]"] if reads_plans else [])]
