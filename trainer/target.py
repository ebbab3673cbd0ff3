"""What the learners aim at, and what they make of a product that sold out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from shelfcast.metrics import squared_errors


@dataclass(frozen=True)
class Target:
    values: np.ndarray
    """`[rows, 1]` on the log scale; for ratings `[rows, ratings - 1]`, 1 where the rating is above each step."""
    sold_out: np.ndarray
    """Where true, the value is only a lower bound."""
    buckets: np.ndarray
    """A stable hash of each row's group or id. Rows that share one are held out together."""
    noise: float = 1.0
    """The usual error of a forecast: it sets how far above its bound a sold-out product's demand lay."""

    @property
    def is_rating(self) -> bool:
        return self.values.shape[1] > 1

    @property
    def is_censored(self) -> bool:
        return bool(self.sold_out.any())

    def take(self, rows: np.ndarray) -> "Target":
        return replace(self, values=self.values[rows], sold_out=self.sold_out[rows], buckets=self.buckets[rows])

    def completed(self, forecast: np.ndarray) -> np.ndarray:
        """The values, each lower bound raised to the mean of what lies above it. Fitting these is Tobit regression."""
        if not self.is_censored:
            return self.values
        above = forecast + self.noise * tail_mean((self.values - forecast) / self.noise)
        return np.where(self.sold_out[:, None], above, self.values)

    def losses(self, forecast: np.ndarray) -> np.ndarray:
        return squared_errors(self.values - forecast, self.sold_out[:, None], self.noise).mean(axis=1)

    def average(self) -> np.ndarray:
        mean = self.values.mean(axis=0)
        for _ in range(30 if self.is_censored else 0):
            mean = self.completed(mean).mean(axis=0)
        return mean


def tail_mean(bound: np.ndarray) -> np.ndarray:
    """The mean of a standard normal above `bound`."""
    return np.sqrt(2 / np.pi) / special.erfcx(bound / np.sqrt(2))
