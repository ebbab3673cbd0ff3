"""Several narrow networks side by side, on one table of token embeddings. Their mean is the forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from shelfcast_exporter.encoders.text.tokens import Table
from shelfcast_exporter.features import Features, chunks
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.gru import Readers
from shelfcast_trainer.learners.keras_runtime import convert, keras, tf
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target

EMBEDDED_TOKENS = 100_000
"""Only the commonest get an embedding. The rest would triple the file and add nothing to the linear learner."""
_HIDDEN = 32
_WARM_UP_STEPS = 20


class _Members:
    """The Keras layers above the embeddings. Each member has its own slice of the first layer, and its own loss."""

    def __init__(self, learner: Networks, dense: int, spread: float, outputs: int, random: np.random.Generator) -> None:
        def layer(width: int, deviation: float, activation: str | None = None) -> Any:
            start = keras.initializers.RandomNormal(stddev=deviation, seed=int(random.integers(2**30)))
            return keras.layers.Dense(width, activation, kernel_initializer=start)

        self.widths = (learner.members * learner.width, dense)
        self.count = learner.members
        embedded, numbers = (keras.Input((width,)) for width in self.widths)
        first = keras.ops.silu(embedded + layer(self.widths[0], learner.dense_start / spread)(numbers))
        hidden = [
            layer(_HIDDEN, np.sqrt(2 / learner.width), "silu")(own) for own in keras.ops.split(first, self.count, 1)
        ]
        self.model = keras.Model([embedded, numbers], [layer(outputs, np.sqrt(1 / _HIDDEN))(own) for own in hidden])

    def each(self, embedded: Any, dense: Any) -> list[Any]:
        return tf.nest.flatten(self.model([embedded, dense]))


@dataclass(frozen=True)
class Network:
    table: Table
    members: _Members
    readers: Readers
    average: np.ndarray
    scale: float
    is_binary: bool

    def predict(self, features: Features) -> np.ndarray:
        dense = tf.concat([features.dense, *self.readers.read(features.sequences)], axis=1)
        return self._mean(tf.constant(_embedded(features) @ self.table.weights), dense).numpy()

    def fragment(self, preprocessor: Preprocessor) -> Var:
        dense = op.concat([preprocessor.dense, *self.readers.fragments(preprocessor.sequences)], axis=1)
        return convert(self._mean, [preprocessor.tokens.embed(self.table), dense], self.members.widths)

    def _mean(self, embedded: Any, dense: Any) -> Any:
        mean = sum(self.members.each(embedded, dense)) * (self.scale / self.members.count) + self.average
        return tf.sigmoid(mean) if self.is_binary else mean


@dataclass(frozen=True)
class Networks(Learner):
    members: int
    width: int
    epochs: int
    dropout: float
    """The share of tokens hidden in each pass."""
    token_rate: float
    dense_rate: float
    dense_start: float
    """The spread of the first layer's starting values."""
    decay: float
    seed: int

    def seconds(self, features: Features, target: Target) -> float:
        width, words = self.members * self.width, sum(sequence.size for sequence in features.sequences)
        work = features.tokens.nnz * (8e-8 + width * 1.5e-9) + features.ramps.size * width * 1e-10 + words * 1.5e-6
        return 1.5 + self.epochs * (work + len(features) / _batch_rows(len(features)) * 6e-4)

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Network:
        random = np.random.default_rng(self.seed)
        own = target.take(rows)
        average = own.average().astype(np.float32)
        if target.is_binary:
            shares = np.clip(average, 1e-3, 1 - 1e-3)
            average, scale = np.log(shares / (1 - shares)), 1.0
        else:
            scale = float(own.values.std()) or 1.0
        sample = features.take(rows[:5000])
        readers = Readers(sample, random)
        spread = float(np.sqrt(sample.dense.var(axis=0).sum() + 1))
        members = _Members(self, sample.dense.shape[1] + readers.width, spread, len(average), random)
        shape = (_embedded(sample).shape[1], members.widths[0])
        start = random.standard_normal(shape, np.float32) * np.float32(0.03)
        table, squares = tf.Variable(start), tf.Variable(tf.fill(shape, 1e-3))
        step = self._step(table, squares, members, readers, _loss(target, average, scale))

        size = _batch_rows(len(rows))
        total = self.epochs * -(-len(rows) // size)
        for count, batch in enumerate(self._batches(features, target, rows, size, random), 1):
            step(*batch, np.float32(min(count / _WARM_UP_STEPS, 1 - (count - 1) / total)), np.float32(count))
        learnt = table.numpy()
        learnt[(learnt == start).all(axis=1)] = 0  # a token that training never met says nothing
        return Network(Table.of_embeddings(learnt), members, readers, average, scale, target.is_binary)

    def _batches(
        self, features: Features, target: Target, rows: np.ndarray, size: int, random: np.random.Generator
    ) -> Iterator[tuple[Any, ...]]:
        for _ in range(self.epochs):
            for chunk in chunks(random.permutation(rows)):
                part, own = features.take(chunk), target.take(chunk)
                truth = np.column_stack([own.sold_out, own.bought, own.values]).astype(np.float32)
                tokens, dense = _embedded(part), part.dense
                tokens.data *= (random.random(tokens.nnz, np.float32) >= self.dropout) / np.float32(1 - self.dropout)
                tokens.eliminate_zeros()
                owners = np.repeat(np.arange(len(chunk), dtype=np.int32) % size, np.diff(tokens.indptr))
                for first in range(0, len(chunk), size):
                    batch = slice(first, first + size)
                    held = slice(tokens.indptr[first], tokens.indptr[min(first + size, len(chunk))])
                    bag = (tokens.indices[held].astype(np.int32), owners[held], tokens.data[held])
                    yield *bag, dense[batch], [words[batch] for words in part.sequences], truth[batch]

    def _step(self, table: Any, squares: Any, members: _Members, readers: Readers, loss: Any) -> Any:
        """One update: Adagrad on the embeddings that the batch touches, and AdamW on the rest."""
        weights = [weight.value for weight in (*members.model.trainable_variables, *readers.weights)]
        moments = [[tf.Variable(tf.zeros_like(weight)) for _ in range(2)] for weight in weights]

        @tf.function(autograph=False, input_signature=_batch_signature(members.widths[1] - readers.width, readers))
        def step(*batch: Any) -> None:
            ids, owners, counts, dense, sequences, truth, pace, count = batch
            touched, places = tf.unique(ids)
            shape = tf.cast([tf.shape(truth)[0], tf.size(touched)], tf.int64)
            bags = {"a_indices": tf.stack([owners, places], axis=1), "a_values": counts, "a_shape": shape}
            embedded = tf.raw_ops.SparseTensorDenseMatMul(**bags, b=tf.gather(table, touched))
            with tf.GradientTape() as tape:
                tape.watch(embedded)
                forecasts = members.each(embedded, tf.concat([dense, *readers.read(sequences)], axis=1))
                total = tf.reduce_sum(loss(tf.stack(forecasts), truth[:, :1] > 0, truth[:, 1:2], truth[:, 2:]))
            of_embedded, *gradients = tape.gradient(total, [embedded, *weights])
            of_table = tf.raw_ops.SparseTensorDenseMatMul(**bags, b=of_embedded, adjoint_a=True)
            tf.raw_ops.ResourceSparseApplyAdagrad(
                var=table.handle, accum=squares.handle, lr=self.token_rate * pace, grad=of_table, indices=touched
            )
            rate = self.dense_rate * pace
            adam = {"beta1": 0.9, "beta2": 0.99, "beta1_power": 0.9**count, "beta2_power": 0.99**count, "epsilon": 1e-7}
            for weight, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
                weight.assign(weight * (1 - self.decay * rate))
                handles = {"var": weight.handle, "m": mean.handle, "v": square.handle}
                tf.raw_ops.ResourceApplyAdam(**handles, **adam, lr=rate, grad=tf.convert_to_tensor(gradient))

        return step


def search_space(features: Features, ridge: Ridge, seed: int) -> list[Networks]:
    """Tables of many tokens need few passes and much dropout; tables of numbers need the opposite."""
    rows = len(features)
    if not features.is_wordy:
        epochs = int(np.clip(400_000 // rows, 4, 60))
        usual = Networks(3, 32, epochs, 0.02, token_rate=0.05, dense_rate=0.01, dense_start=0.3, decay=0.1, seed=seed)
        return [usual, replace(usual, epochs=max(epochs // 3, 2), dropout=0.15, decay=0.3), replace(usual, members=6)]
    epochs = int(np.clip(1200 / np.sqrt(rows), 2, 12))
    usual = Networks(2, 32, epochs, 0.3, token_rate=0.05, dense_rate=0.003, dense_start=0.03, decay=0.1, seed=seed)
    longer = replace(usual, epochs=2 * epochs, dropout=0.45, token_rate=0.1)
    # Where text says little, the numbers should lead.
    numerate = replace(
        usual, epochs=max(epochs // 2, 2), dropout=0.5, token_rate=0.02, dense_rate=0.01, dense_start=0.3
    )
    # A small table with little noise needs more steps, and few of its tokens hidden.
    gentler = [replace(usual, epochs=3 * epochs, dropout=0.05)] if rows < 5000 else []
    return [numerate, usual, *gentler] if ridge.is_wary else [usual, numerate, longer, *gentler]


def _embedded(features: Features) -> sparse.csr_array:
    """No squares of grids: a network would learn each row's place by heart."""
    return features.tokens[:, : min(features.vocabulary, EMBEDDED_TOKENS)]


def _batch_rows(rows: int) -> int:
    return 32 if rows < 2000 else 128 if rows < 10_000 else 256 if rows < 500_000 else 1024


def _batch_signature(dense: int, readers: Readers) -> list[Any]:
    bag = [tf.TensorSpec((None,), kind) for kind in (tf.int32, tf.int32, tf.float32)]
    sequences = [tf.TensorSpec((None, length), tf.int64) for length in readers.lengths]
    truth, schedule = tf.TensorSpec((None, None), tf.float32), [tf.TensorSpec((), tf.float32)] * 2
    return [*bag, tf.TensorSpec((None, dense), tf.float32), sequences, truth, *schedule]


def _loss(target: Target, average: np.ndarray, scale: float) -> Any:
    def log_loss(outputs: Any, sold_out: Any, bought: Any, values: Any) -> Any:
        logits = outputs + average
        return tf.nn.softplus(logits) - logits * values

    def tobit(outputs: Any, sold_out: Any, bought: Any, values: Any) -> Any:
        forecasts, tobit_params = outputs * scale + average, target.tobit_params
        if target.is_censored:  # `Target.completed`, in TensorFlow
            leads = tf.where(tf.math.is_nan(bought), 0.0, bought - forecasts - tobit_params.margin)
            likely = forecasts + tobit_params.insight * leads
            bounds = tf.clip_by_value((values - likely) / tobit_params.noise, -8.0, 8.0)
            tails = np.sqrt(2 / np.pi) * tf.exp(-(bounds**2) / 2) / tf.math.erfc(bounds / np.sqrt(2))
            values = tf.where(sold_out, tf.maximum(likely + tobit_params.noise * tails, values), values)
        return -outputs * tf.stop_gradient(values - forecasts) / scale  # has the gradient of half the squared gap

    return log_loss if target.is_binary else tobit
