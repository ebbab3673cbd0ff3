"""What other series say: the trend and season of a series' product, group, location and shop, and nearby offers.

Tables are by calendar week. Past their end every feature reads as "nothing unusual", so an old file ages safely.
"""

from dataclasses import dataclass, replace

import numpy as np

from shelfcast_exporter.arrays import Array, gather
from shelfcast_exporter.encoders.series.history import YEAR, averages

_RECENT = np.arange(-26, 0)


@dataclass(frozen=True)
class WeekTable:
    first: int
    values: np.ndarray
    """`float16[keys, weeks]`, NaN where unknown."""

    def since(self, week: int) -> WeekTable:
        start = max(week, self.first)
        return replace(self, first=start, values=self.values[:, start - self.first :])

    def look_up(self, codes: Array, weeks: Array) -> Array:
        """Codes count from 1, and 0 is an unknown key."""
        padded = np.pad(self.values, ((1, 0), (1, 1)), constant_values=np.nan)
        width = padded.shape[1]
        return gather(padded.ravel(), codes * width + (weeks - (self.first - 1)).clip(0, width - 1))


def read_index(
    index: WeekTable, codes: Array, origin: Array, year_ago: Array, weeks: int
) -> tuple[list[Array], list[Array]]:
    """From a logarithmic index of demand: its recent trend, and its move to each coming week in earlier years."""

    def means(offsets: np.ndarray, members: np.ndarray) -> tuple[Array, Array]:
        values = index.look_up(codes, origin + offsets)
        known = values.is_known()
        return averages(values.filled(), known, 1.0 * members), known @ (1.0 * members) > 0

    recent, is_fresh = means(_RECENT, _RECENT[:, None] >= -np.array([8, 1, 3, 26]))
    trend = (recent[1:] - recent[:1]) * is_fresh[1:2]
    offsets = np.arange(-8, weeks + 1)
    members = np.column_stack([offsets < 0, offsets == -1, np.abs(offsets[:, None] - np.arange(weeks)) <= 1])
    # A long horizon would otherwise reach into weeks that had not happened.
    (last_year, known), (year_before, known_before) = (
        means(offsets - years * YEAR, members & (offsets[:, None] < years * YEAR)) for years in (1, 2)
    )
    same_week = (index.look_up(codes, year_ago) - last_year[:1]).filled() * known[:1]
    moves = (last_year[1:] - last_year[:1]) * known[1:] * known[:1]
    earlier_moves = (year_before[2:] - year_before[:1]) * known_before[2:] * known_before[:1]
    return [trend, moves[:1]], [same_week, moves[1:], earlier_moves]
