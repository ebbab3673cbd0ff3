"""From a series as it stands to what the learners read. Training runs this very graph at earlier origins."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from shelfcast.scoring import series_columns as columns
from shelfcast_exporter.arrays import Array, beside
from shelfcast_exporter.encoders.series import plans
from shelfcast_exporter.encoders.series.calendar import Calendar, week_numbers
from shelfcast_exporter.encoders.series.context import WeekTable, read_index
from shelfcast_exporter.encoders.series.history import WINDOW, earlier_years, read_history, window

_STEPS, _OFFSET = 251, 0.4321
"""Features are rounded, at places that no simple fraction hits, so that no last bit sends a row down another branch."""


@dataclass(frozen=True)
class SeriesFeatures[A]:
    """In the graph or as arrays. All are `float32`."""

    past: A
    """`[rows, features]`."""
    ahead: A
    """`[rows, weeks, features]`."""
    price_changes: A
    """`[rows, weeks, 2]`: the planned price against the standing one and the usual one. Demand only falls with them."""
    codes: A
    """`[rows, keys]`: the product, the location and the groups, each from 1, or 0 if unknown."""
    calendar: A
    """`[rows, weeks, 3]`: the codes of the season and of holidays."""
    scale: A
    """`[rows, 1]`."""
    recent: A
    """`[rows, 3]`: the recent mean and variance, in multiples of the scale, and the weeks that they rest on."""


@dataclass(frozen=True)
class SeriesEncoder:
    weeks: int
    floor: float
    """The least scale, in units."""
    calendar: Calendar
    has_prices: bool
    drivers: Mapping[str, float]
    """Each one's standard deviation."""
    indices: Mapping[int | None, WeekTable]
    """Indices of demand, by their key's column among the codes. None is the whole shop."""
    offers: tuple[WeekTable, ...]
    """By location: how unusual its planned prices are, and each driver."""

    heeds_plans: bool = True
    """False where the response to price could not be learnt. A planned price then moves nothing."""

    def since(self, week: int) -> SeriesEncoder:
        """Without what its tables hold of earlier weeks."""
        indices = {key: index.since(week) for key, index in self.indices.items()}
        return replace(self, indices=indices, offers=tuple(offer.since(week) for offer in self.offers))

    def encode(self, given: Mapping[str, Array], codes: Array, prior: Array) -> SeriesFeatures[Array]:
        origin = week_numbers(given[columns.FIRST_WEEK].reshape(-1, 1))
        coming = origin + np.arange(self.weeks)
        year_ago = self.calendar.year_ago(coming, self.weeks)
        history = read_history(window(given[columns.UNITS]), window(given[columns.OUT_OF_STOCK]), prior, self.floor)
        nothing = coming * 0
        horizon = np.arange(1.0, self.weeks + 1)
        past = list(history.features)
        ahead = [nothing + horizon / 13, nothing + np.log(horizon), *self.calendar.features(coming)]
        ahead += earlier_years(history, year_ago, self.weeks)

        def past_and_planned(name: str) -> tuple[Array, Array]:
            planned = given[columns.planned(name)].pad(0, self.weeks, np.nan)[: self.weeks]
            return window(given[columns.past(name)]), planned

        changes = [nothing, nothing]
        if self.has_prices:
            prices = plans.read_prices(*past_and_planned(columns.PRICES), history, year_ago)
            past, ahead, change = past + prices.features, ahead + prices.ahead, prices.change * float(self.heeds_plans)
            changes = [change, change + prices.standing]
        for name, deviation in self.drivers.items():
            before, planned = past_and_planned(name)
            of_series, of_weeks = plans.read_driver(before / deviation, planned / deviation, history, year_ago)
            past, ahead = past + of_series, ahead + of_weeks
        for key, index in self.indices.items():
            own = origin * 0 + 1 if key is None else codes[key : key + 1]
            of_series, of_weeks = read_index(index, own, origin, origin + year_ago - WINDOW, self.weeks)
            past, ahead = past + of_series, ahead + of_weeks
        ahead += [offer.look_up(codes[1:2], coming).filled() for offer in self.offers]

        scale = history.scale
        recent = beside([history.recent_mean / scale, history.recent_variance / scale / scale, history.recent_weeks])
        return SeriesFeatures(
            past=_rounded(beside(past)),
            ahead=_rounded(self._by_week(ahead)),
            price_changes=_rounded(self._by_week(changes) * 4) / 4,
            codes=codes.astype(np.float32),
            calendar=self._by_week(self.calendar.codes(coming)).astype(np.float32),
            scale=scale.astype(np.float32),
            recent=recent.astype(np.float32),
        )

    def _by_week(self, features: list[Array]) -> Array:
        return beside([feature.reshape(-1, self.weeks, 1) for feature in features], axis=2)


def _rounded(features: Array) -> Array:
    return (features.clip(-20, 20) * _STEPS + _OFFSET).floor().astype(np.float32) / _STEPS
