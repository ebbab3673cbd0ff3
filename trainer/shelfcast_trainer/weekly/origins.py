"""Rolling origins: series as they stood in earlier weeks, beside what followed."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
import spox

from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring import series_columns as columns
from shelfcast.scoring.runtime import SERIES_BATCH_ROWS, open_session, run_batches
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.encoders.series.calendar import week_number
from shelfcast_exporter.encoders.series.encoder import SeriesEncoder, SeriesFeatures
from shelfcast_exporter.encoders.series.history import WINDOW
from shelfcast_exporter.graph import argument, build

HALF_LIFE = 78
"""In weeks, of an origin's weight."""
SIZE_POWER = 0.95
"""Of a series' level, in its weight. At 1 every unit would count alike, and a few best sellers would decide all."""
NEW_WEEKS, NEW_BOOST = 3, 5
BLANKED_SHARE = 0.02
"""Of the origins, those shown without their history, to teach the forecast for a product that has none."""
STEADY_SHARE = 0.3
MOST_RATIO = 200
_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Origins:
    series: np.ndarray
    week: np.ndarray
    """The column of the first week to forecast."""
    features: SeriesFeatures[np.ndarray]
    actual: np.ndarray
    """`[origins, weeks]`, in units. NaN where unknown."""
    sold_out: np.ndarray
    weight: np.ndarray

    def __len__(self) -> int:
        return len(self.series)

    @property
    def ratios(self) -> np.ndarray:
        """What followed, in multiples of the scale."""
        return np.minimum(self.actual / self.features.scale, MOST_RATIO)

    def take(self, rows: np.ndarray) -> Origins:
        features = SeriesFeatures(*(getattr(self.features, field.name)[rows] for field in fields(self.features)))
        return Origins(
            self.series[rows], self.week[rows], features, self.actual[rows], self.sold_out[rows], self.weight[rows]
        )

    def known_before(self, week: int) -> Origins:
        """With only the outcomes that were known when that week began."""
        is_past = self.week[:, None] + np.arange(self.actual.shape[1]) < week
        actual = np.where(is_past, self.actual, np.float32(np.nan))
        return replace(self, actual=actual).take(np.flatnonzero(~np.isnan(actual).all(axis=1)))

    def unplanned(self) -> Origins:
        return replace(self, features=without_planned_prices(self.features))


def without_planned_prices(features: SeriesFeatures[np.ndarray]) -> SeriesFeatures[np.ndarray]:
    return replace(features, price_changes=features.price_changes - features.price_changes[..., :1])


class OriginReader:
    """Runs the encoder's graph on series as they stood at given weeks."""

    def __init__(self, series: WeeklySeries, encoder: SeriesEncoder, codes: np.ndarray, priors: np.ndarray) -> None:
        self._series, self._encoder, self._codes, self._priors = series, encoder, codes, priors
        self._plans = {name: series.drivers[name] for name in encoder.drivers}
        self._past = {columns.UNITS: series.units, columns.OUT_OF_STOCK: series.out_of_stock}
        self._past |= {columns.past(name): plan for name, plan in self._plans.items()}
        if (prices := series.past_prices()) is not None:
            self._past[columns.past(columns.PRICES)] = prices
        example = self._inputs(np.zeros(1, int), np.zeros(1, int), None)
        arguments = {name: argument(array) for name, array in example.items()}
        given = {name: Array(var) for name, var in arguments.items()}
        found = encoder.encode(given, given["codes"], given["prior"])
        outputs: dict[str, spox.Var] = {f"{field.name} out": getattr(found, field.name).var for field in fields(found)}
        self._outputs, self._session = list(outputs), open_session(build(arguments, outputs).SerializeToString())

    def for_training(self, count: int, random: np.random.Generator) -> Origins:
        """A sample that leans to recent weeks and larger series. Prices once charged count as if they were planned."""
        level, age = _trailing_level(self._series.units)
        size = level + np.float32(self._encoder.floor)
        usable = (age > 0) | ~np.isnan(self._series.units)
        recency = 0.5 ** (np.arange(self._series.past_weeks, 0, -1, dtype=np.float32) / HALF_LIFE)
        wanted = usable * recency * np.where(age < NEW_WEEKS, np.float32(NEW_BOOST), np.float32(1))
        chance = wanted * np.sqrt(size)
        for _ in range(5):
            chance = np.minimum(chance * np.float32(count / chance.sum(dtype=np.float64)), 1)
        rows, weeks = np.nonzero(random.random(chance.shape, np.float32) < chance)
        blanked = random.random(len(rows)) < BLANKED_SHARE
        origins = self._read(rows, weeks, _posted_prices(self._series), blanked)
        weight = recency[weeks] / chance[rows, weeks] * origins.features.scale[:, 0] ** SIZE_POWER
        weight = np.minimum(weight, np.quantile(weight, 0.995))
        return replace(origins, weight=weight / weight.mean()).known_before(self._series.past_weeks)

    def tonight(self, rows: np.ndarray, priors: np.ndarray) -> SeriesFeatures[np.ndarray]:
        weeks = np.full(len(rows), self._series.past_weeks)
        inputs = self._inputs(rows, weeks, self._series.planned_prices) | {"prior": priors[:, None]}
        return SeriesFeatures(*self._session.run(self._outputs, inputs))

    def for_validation(self, rows: np.ndarray, weeks: np.ndarray) -> Origins:
        """Those series at each of those weeks, once they have begun. They know only the prices that were planned."""
        begun = np.logical_or.accumulate(~np.isnan(self._series.units[rows]), axis=1)[:, weeks - 1]
        row, week = np.nonzero(begun)
        origins = self._read(rows[row], weeks[week], self._series.planned_prices, np.zeros(len(row), bool))
        return origins.known_before(self._series.past_weeks)

    def _read(self, rows: np.ndarray, weeks: np.ndarray, prices: np.ndarray | None, blanked: np.ndarray) -> Origins:
        batches: list[list[np.ndarray]] = []
        for start in range(0, len(rows), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            inputs = self._inputs(rows[chunk], weeks[chunk], prices)
            for name in self._past:
                inputs[name][blanked[chunk]] = np.nan
            batches += run_batches(self._session, self._outputs, inputs, SERIES_BATCH_ROWS)
        batches = batches or [
            [array[:0] for array in self._session.run(None, self._inputs(np.zeros(1, int), np.zeros(1, int), None))]
        ]
        features = SeriesFeatures(*(np.concatenate(arrays) for arrays in zip(*batches, strict=True)))
        ahead = np.arange(self._encoder.weeks)
        actual, sold_out = (_cut(each, rows, weeks, ahead) for each in (self._series.units, self._series.out_of_stock))
        return Origins(rows, weeks, features, actual.astype(np.float32), sold_out > 0, np.ones(len(rows), np.float32))

    def _inputs(self, rows: np.ndarray, weeks: np.ndarray, prices: np.ndarray | None) -> dict[str, np.ndarray]:
        ahead = np.arange(self._encoder.weeks)
        inputs = {name: _cut(values, rows, weeks, np.arange(-WINDOW, 0)) for name, values in self._past.items()}
        inputs |= {columns.planned(name): _cut(plan, rows, weeks, ahead) for name, plan in self._plans.items()}
        if self._encoder.has_prices:
            unplanned = np.full((len(rows), len(ahead)), np.nan)
            inputs[columns.planned(columns.PRICES)] = unplanned if prices is None else _cut(prices, rows, weeks, ahead)
        first_week = week_number(self._series.first_week) - self._series.past_weeks + weeks
        return inputs | {
            columns.FIRST_WEEK: 7.0 * first_week - 3,
            "codes": self._codes[rows].astype(np.float64),
            "prior": self._priors[rows, None].astype(np.float64),
        }


def _cut(values: np.ndarray, rows: np.ndarray, weeks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    places = weeks[:, None] + offsets
    found = values[rows[:, None], places.clip(0, values.shape[1] - 1)].astype(np.float64)
    found[(places < 0) | (places >= values.shape[1])] = np.nan
    return found


def _trailing_level(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At the start of each week: the smoothed units, and how many weeks were known."""
    level, age = np.zeros(units.shape, np.float32, order="F"), np.zeros(units.shape, np.int16, order="F")
    for week in range(1, units.shape[1]):
        last = units[:, week - 1]
        age[:, week] = age[:, week - 1] + ~np.isnan(last)
        step = np.nan_to_num(last - level[:, week - 1]) / age[:, week].clip(1, 10)
        level[:, week] = level[:, week - 1] + step
    return np.where(age > 0, level, np.median(level[:, -1])), age


def _posted_prices(series: WeeklySeries) -> np.ndarray | None:
    """The plans, and the prices charged where they hold from week to week as a shelf price does.

    A mean price that moves with the size of each order, as in wholesale, is an effect of demand and no cause.
    """
    if series.prices is None:
        return series.planned_prices
    steps = np.abs(np.diff(np.log(series.prices.clip(min=1e-9)), axis=1))
    is_posted = (steps < 0.002).sum(axis=1) >= STEADY_SHARE * np.maximum((steps >= 0).sum(axis=1), 1)
    posted = np.where(is_posted[:, None], series.prices, np.nan)
    plans = np.nan if series.planned_prices is None else series.planned_prices[:, : series.past_weeks]
    # A week without a sale keeps the last price off plan, or a slow seller would seem to sell in every week of a cut.
    lasting = pd.DataFrame(np.where(np.isnan(plans), posted, np.nan)).ffill(axis=1).to_numpy()
    return np.where(np.isnan(plans), lasting, plans)
