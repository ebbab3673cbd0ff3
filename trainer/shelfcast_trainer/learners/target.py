"""What the learners aim at, and what they make of a product that sold out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from shelfcast.monitoring.metrics import squared_errors


@dataclass(frozen=True)
class TobitParams:
    """How demand strays from a forecast: `insight * (bought - forecast - margin)`, give or take `noise`, in logs.

    Buyers often know more than the columns show. A product that sold out of a small buy then had less demand than its
    forecast suggests, and taking no account of that would inflate every forecast.
    """

    noise: float = 1.0
    insight: float = 0.0
    margin: float = 0.0


@dataclass(frozen=True)
class Target:
    values: np.ndarray
    """`[rows, 1]` on the log scale; for ratings `[rows, ratings - 1]`, 1 where the rating is above each step."""
    sold_out: np.ndarray
    """Where true, the value is only a lower bound."""
    bought: np.ndarray
    """`[rows, 1]` on the log scale, NaN where it is not known."""
    buckets: np.ndarray
    """A stable hash of each row's group or id. Rows that share one are held out together."""
    tobit_params: TobitParams = TobitParams()
    is_binary: bool = False
    """The values are 0 or 1, so learners may forecast them as chances."""
    tamed: tuple[int, ...] = ()
    """The dataset's rows whose wild values were made less extreme."""

    @property
    def is_censored(self) -> bool:
        return bool(self.sold_out.any())

    def take(self, rows: np.ndarray) -> Target:
        by_row = {name: getattr(self, name)[rows] for name in ("values", "sold_out", "bought", "buckets")}
        return replace(self, **by_row)

    def exactly(self, values: np.ndarray) -> Target:
        """Other values for the same rows, none of them a lower bound."""
        return replace(self, values=values, sold_out=np.zeros_like(self.sold_out), is_binary=False)

    def as_one_number(self) -> Target:
        """For ratings, the steps passed."""
        return replace(self, values=self.values.sum(axis=1, keepdims=True), is_binary=False)

    def hint(self, forecast: np.ndarray) -> np.ndarray:
        """What the buy adds to each row's forecast."""
        return self.tobit_params.insight * np.nan_to_num(self.bought - forecast - self.tobit_params.margin)

    def completed(self, forecast: np.ndarray) -> np.ndarray:
        """The values, each lower bound raised to the mean of what lies above it. Fitting these is Tobit regression."""
        if not self.is_censored:
            return self.values
        likely, noise = forecast + self.hint(forecast), self.tobit_params.noise
        return np.where(self.sold_out[:, None], likely + noise * tail_mean((self.values - likely) / noise), self.values)

    def losses(self, forecast: np.ndarray) -> np.ndarray:
        """Each row's squared error, or where it sold out, the loss that fitting to `completed` lowers."""
        errors = (self.values - forecast) ** 2
        if not self.is_censored:
            return errors.mean(axis=1)
        hint, insight = self.hint(forecast), self.tobit_params.insight
        unexplained = squared_errors(self.values - forecast - hint, self.sold_out[:, None], self.tobit_params.noise)
        bounded = np.where(np.isnan(self.bought), unexplained, unexplained / (1 - insight) + hint**2 / (insight or 1))
        return np.where(self.sold_out[:, None], bounded, errors)[:, 0]

    def average(self) -> np.ndarray:
        return self.bias(np.zeros(self.values.shape[1]))

    def bias(self, forecast: np.ndarray) -> np.ndarray:
        """How far the values lie above the forecast, on average."""
        gap = (self.values - forecast).mean(axis=0)
        for _ in range(30 if self.is_censored else 0):
            gap = (self.completed(forecast + gap) - forecast).mean(axis=0)
        return gap


def tail_mean(bound: np.ndarray) -> np.ndarray:
    """The mean of a standard normal above `bound`."""
    return np.sqrt(2 / np.pi) / special.erfcx(bound / np.sqrt(2))
