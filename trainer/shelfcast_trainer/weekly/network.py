"""One network for all series. It gives each coming week's quantiles and mean, and the running total's spread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from shelfcast.sales.forecast import TOTAL_LEVELS
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.encoders.series.calendar import SEASONS
from shelfcast_exporter.encoders.series.encoder import SeriesFeatures
from shelfcast_exporter.graph import part, spread_rows
from shelfcast_exporter.heads.weekly import LEVELS, NETWORK, QUANTILES, SHAPE, TOTALS
from shelfcast_trainer.learners.keras_runtime import convert, keras, tf
from shelfcast_trainer.weekly.loss import GRID, demand_loss
from shelfcast_trainer.weekly.origins import Origins

PRICE_KNOTS = np.array([-2, -0.7, -0.35, -0.2, -0.08, 0, 0.1, 1], np.float32)
"""Of the logarithm of a price change. Demand falls along a slope of its own between each two."""
WIDTHS = (64, 48)
EMBEDDING = 8
HIDDEN_SHARE = 0.3
"""Of the codes, those hidden in training, so that an unknown product or location is nothing new."""
NOISE, SHARED_NOISE = 0.25, 0.5
"""Added to the features in training, in standard deviations. One that all series share in a week gets more of it:
a history has only so many weeks, and the network would learn each by heart."""
RAREST = 0.0005
BATCH_CELLS = 1024
RATE, DECAY = 0.01, 0.3
_SIDES = np.array([np.minimum(special.ndtri(TOTAL_LEVELS), 0), np.maximum(special.ndtri(TOTAL_LEVELS), 0)], np.float32)
_SIGNALS = {NETWORK: slice(0, 1), QUANTILES: slice(1, 4), SHAPE: slice(4, 7), TOTALS: slice(7, 7 + len(TOTAL_LEVELS))}


class Network:
    def __init__(self, sample: SeriesFeatures[np.ndarray], sizes: Sequence[int], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._weeks = sample.ahead.shape[1]
        self._past = _Standardiser(sample.past)
        self._ahead = _Standardiser(sample.ahead.reshape(-1, sample.ahead.shape[2]))
        self._offsets = np.cumsum([0, *sizes[:-1]], dtype=np.float32)
        holidays = int(sample.calendar[..., 1:].max()) + 1
        self._calendar_offsets = np.array([0, SEASONS, SEASONS + holidays], np.float32)
        self._calendar_limits = np.array([SEASONS, holidays, holidays], np.float32)
        self._keys = self._embedding(sum(sizes), EMBEDDING)
        self._calendar = self._embedding(SEASONS + 2 * holidays, EMBEDDING)
        self._of_series = self._dense(sample.past.shape[1] + EMBEDDING * len(sizes), WIDTHS[0])
        self._of_week = self._dense(sample.ahead.shape[2] + 3 * EMBEDDING, WIDTHS[0])
        self._hidden = self._dense(*WIDTHS)
        self._parts = [len(GRID), 1, 1, 1, len(PRICE_KNOTS) - 1, 1, 2]
        self._out = self._dense(WIDTHS[1], sum(self._parts), gain=0.05)
        self._direct = self._dense(sample.past.shape[1], 1, gain=0.01), self._dense(sample.ahead.shape[2], 1, gain=0.01)
        layers = (self._keys, self._calendar, self._of_series, self._of_week, self._hidden, self._out, *self._direct)
        self._weights = [weight.value for layer in layers for weight in layer.trainable_variables]
        self._moments = [[tf.Variable(tf.zeros_like(weight)) for _ in range(2)] for weight in self._weights]
        self._step = tf.function(self._update, autograph=False)
        self._steps = 0
        self._bounds: list[np.ndarray] = []

    def _dense(self, inputs: int, width: int, gain: float = 1.0) -> Any:
        layer = keras.layers.Dense(width, kernel_initializer="zeros")
        layer.build((None, inputs))
        layer.kernel.assign(self._random.normal(0, gain / np.sqrt(inputs), (inputs, width)).astype(np.float32))
        return layer

    def _embedding(self, count: int, width: int) -> Any:
        layer = keras.layers.Embedding(count, width, embeddings_initializer="zeros")
        layer.build(None)
        return layer

    def __call__(self, past: Any, ahead: Any, changes: Any, codes: Any, calendar: Any) -> tuple[Any, Any, Any, Any]:
        """For each row and week: the mean, the quantiles, their shape, and the shape of the running total."""
        keys = tf.gather(self._keys.embeddings, tf.cast(codes + self._offsets, tf.int32))
        calendar = tf.where(calendar < self._calendar_limits, calendar, 0.0) + self._calendar_offsets
        days = tf.gather(self._calendar.embeddings, tf.cast(calendar, tf.int32))
        past, ahead = self._past(past), self._ahead(ahead)
        series = tf.concat([past, tf.reshape(keys, (-1, EMBEDDING * len(self._offsets)))], axis=1)
        week = tf.concat([ahead, tf.reshape(days, (-1, self._weeks, 3 * EMBEDDING))], axis=2)
        first = tf.reshape(self._of_week.call(tf.reshape(week, (-1, week.shape[2]))), (-1, self._weeks, WIDTHS[0]))
        first = tf.nn.relu(first + self._of_series.call(series)[:, None])
        raw = self._out.call(tf.nn.relu(self._hidden.call(tf.reshape(first, (-1, WIDTHS[0])))))
        steps, mean, shift, tilt, slopes, middle, widths = tf.split(tf.clip_by_value(raw, -12, 12), self._parts, axis=1)

        # The planned price enters here alone, along slopes that cannot be negative.
        moved = tf.minimum(tf.maximum(tf.reshape(changes[..., 0], (-1, 1)), PRICE_KNOTS[:-1]), PRICE_KNOTS[1:])
        moved -= np.clip(0, PRICE_KNOTS[:-1], PRICE_KNOTS[1:])
        effect = tf.minimum(-tf.reduce_sum(_positive(2 * slopes - 1) * moved, axis=1, keepdims=True), 5.0)
        steps, mean = _positive(2 * steps - 1.2), _positive(mean + 0.6)
        tilted = effect * (1 + tf.tanh(tilt) * np.linspace(-0.6, 0.6, len(GRID), dtype=np.float32))
        # Trends and seasons multiply, so the features also reach the level's logarithm directly.
        direct = tf.reshape(self._direct[1].call(tf.reshape(ahead, (-1, ahead.shape[2]))), (-1, self._weeks))
        level = tf.exp(tf.minimum(shift + 0.3 * tf.reshape(direct + self._direct[0].call(past), (-1, 1)), 5.0))
        roots = tf.nn.relu(1 + 0.2 * middle + 0.12 * tf.exp(tf.minimum(widths, 3.0)) @ _SIDES)  # near normal
        found = (
            mean * level * tf.exp(effect),
            _running(steps * tf.exp(tilted)) * level,
            _running(steps) / (mean + 1e-3),
            roots**3,
        )
        return tuple(tf.reshape(each, (-1, self._weeks, each.shape[1])) for each in found)

    def forecast(self, past: Any, ahead: Any, *others: Any) -> tuple[Any, Any, Any, Any]:
        """Features stay within what it has learnt from. Last year's mean nothing to it until a year has passed."""
        past, ahead = (
            tf.minimum(tf.maximum(own, low), high) for own, (low, high) in zip((past, ahead), self._bounds, strict=True)
        )
        return self(past, ahead, *others)

    def fit(self, origins: Origins, steps: int) -> None:
        """Goes on from what it has learnt."""
        size, features = max(BATCH_CELLS // self._weeks, 16), origins.features
        chances = np.sqrt(origins.weight, dtype=np.float64)
        drawn = self._random.choice(len(origins), (steps, size), p=chances / chances.sum())
        weights = (origins.weight / chances * chances.mean()).astype(np.float32)
        ratios = origins.ratios
        sample = spread_rows(len(origins), 20_000)
        learnt = features.past[sample], features.ahead[sample][~np.isnan(origins.actual[sample])]
        self._bounds = [np.quantile(own, [RAREST, 1 - RAREST], axis=0).astype(np.float32) for own in learnt]
        of_past, of_ahead = (_noise(own, origins.week) for own in (features.past, features.ahead[:, 0]))
        for step, rows in enumerate(drawn):
            past = features.past[rows] + of_past * self._random.standard_normal((size, len(of_past)), np.float32)
            ahead = features.ahead[rows] + of_ahead * self._random.standard_normal((size, 1, len(of_ahead)), np.float32)
            shown = self._random.random((size, features.codes.shape[1] + 1)) >= HIDDEN_SHARE
            codes, calendar = features.codes[rows] * shown[:, 1:], features.calendar[rows] * shown[:, :1, None]
            given = past, ahead, features.price_changes[rows], codes, calendar
            self._steps += 1
            pace = np.array([RATE * min((step + 1) / 30, 1 - step / steps), self._steps], np.float32)
            self._step(given, ratios[rows], origins.sold_out[rows], weights[rows], pace)

    def _update(self, given: Sequence[Any], actual: Any, sold_out: Any, weights: Any, pace: Any) -> None:
        with tf.GradientTape() as tape:
            mean, quantiles, _, totals = self(*given)
            loss = demand_loss(mean, quantiles, totals, actual[..., None], sold_out[..., None], weights[:, None, None])
        gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, self._weights)]
        rate, count = pace[0], pace[1]
        adam = {"beta1": 0.9, "beta2": 0.99, "beta1_power": 0.9**count, "beta2_power": 0.99**count, "epsilon": 1e-7}
        clipped, _ = tf.clip_by_global_norm(gradients, 2.0)
        for weight, gradient, (first, second) in zip(self._weights, clipped, self._moments, strict=True):
            weight.assign(weight * (1 - DECAY * rate))
            tf.raw_ops.ResourceApplyAdam(
                var=weight.handle, m=first.handle, v=second.handle, lr=rate, grad=gradient, **adam
            )


@dataclass(frozen=True)
class Ensemble:
    """Networks that differ in their seeds. Their mean is the forecast."""

    name: ClassVar[str] = NETWORK
    networks: Sequence[Network]

    def predict(self, features: SeriesFeatures[np.ndarray]) -> dict[str, np.ndarray]:
        joined = self._mean(*_inputs(features)).numpy()
        return {name: joined[..., places] for name, places in _SIGNALS.items()}

    def fragment(self, features: SeriesFeatures[Array], sample: SeriesFeatures[np.ndarray]) -> dict[str, Array]:
        shapes = [array.shape[1:] for array in _inputs(sample)]

        def of_rows(*rows: Any) -> Any:
            return self._mean(*(tf.reshape(row, (-1, *shape)) for row, shape in zip(rows, shapes, strict=True)))

        widths = [int(np.prod(shape)) for shape in shapes]
        rows = [array.reshape(-1, width).var for array, width in zip(_inputs(features), widths, strict=True)]
        joined = convert(of_rows, rows, widths)
        return {name: Array(part(joined, own.start, own.stop, axis=2)) for name, own in _SIGNALS.items()}

    def _mean(self, *given: Any) -> Any:
        mean, quantiles, shape, totals = (
            sum(each) / len(each) for each in zip(*(own.forecast(*given) for own in self.networks), strict=True)
        )
        kept = [int(np.abs(GRID - level).argmin()) for level in LEVELS]
        return tf.concat([mean, tf.gather(quantiles, kept, axis=2), tf.gather(shape, kept, axis=2), totals], axis=2)


def _inputs[A](features: SeriesFeatures[A]) -> tuple[A, ...]:
    return features.past, features.ahead, features.price_changes, features.codes, features.calendar


class _Standardiser:
    def __init__(self, sample: np.ndarray) -> None:
        self._mean, self._factor = sample.mean(axis=0), 1 / (sample.std(axis=0) + 0.05)

    def __call__(self, features: Any) -> Any:
        return tf.clip_by_value((features - self._mean) * self._factor, -6, 6)


def _noise(features: np.ndarray, weeks: np.ndarray) -> np.ndarray:
    rows = spread_rows(len(weeks), 30_000)
    sample = pd.DataFrame(features[rows])
    shared = sample.groupby(weeks[rows]).transform("mean").std(ddof=0)
    return (NOISE * sample.std(ddof=0) + SHARED_NOISE * shared).to_numpy(np.float32)


def _positive(values: Any) -> Any:
    """Squareplus: like softplus, and several times faster."""
    return (values + tf.sqrt(tf.square(values) + 0.5)) * 0.5


def _running(steps: Any) -> Any:
    return steps @ np.triu(np.ones((steps.shape[1],) * 2, np.float32))
