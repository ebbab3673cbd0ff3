"""A GRU for each text column, which reads its words in order and adds its last state to a network's inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.features import Features
from shelfcast_trainer.learners.keras_runtime import keras, tf

VOCABULARY = 8000
WORD_WIDTH = 24
STATE = 16


class Readers:
    """None at all where the features have no sequences, as for every method but `gru`."""

    def __init__(self, sample: Features, random: np.random.Generator) -> None:
        self.lengths = [words.shape[1] for words in sample.sequences]
        self.width = STATE * len(self.lengths)
        self._columns = [_Reader(words, sample.tokens.shape[1], random) for words in sample.sequences]
        self.weights = [weight for reader in self._columns for weight in reader.model.trainable_variables]

    def read(self, sequences: Sequence[Any]) -> list[Any]:
        return [reader.read(words) for reader, words in zip(self._columns, sequences, strict=True)]

    def fragments(self, sequences: Sequence[Var]) -> list[Var]:
        return [reader.fragment(words) for reader, words in zip(self._columns, sequences, strict=True)]


class _Reader:
    def __init__(self, words: np.ndarray, tokens: int, random: np.random.Generator) -> None:
        counts = np.bincount(words.ravel(), minlength=tokens)
        common = np.argsort(-counts, kind="stable")[: min(VOCABULARY, np.count_nonzero(counts))]
        self._places = np.zeros(tokens, np.int32)
        self._places[common] = np.arange(1, len(common) + 1)
        seeds, starts = random.integers(2**30, size=3).tolist(), keras.initializers
        self._embedding = keras.layers.Embedding(len(common) + 1, WORD_WIDTH, starts.RandomUniform(seed=seeds[0]))
        # Backwards, so that the padding comes first and the opening words are the freshest.
        self._gru = keras.layers.GRU(
            STATE,
            go_backwards=True,
            kernel_initializer=starts.GlorotUniform(seeds[1]),
            recurrent_initializer=starts.Orthogonal(seed=seeds[2]),
        )
        self.model = keras.Sequential([keras.Input((words.shape[1],), dtype="int32"), self._embedding, self._gru])

    def read(self, words: Any) -> Any:
        return self.model(tf.gather(self._places, words))

    def fragment(self, words: Var) -> Var:
        """ONNX's own GRU, whose gates are in Keras's order. The converter would give a slow Loop."""
        kernel, recurrent, biases = self._gru.get_weights()
        places = op.gather(op.const(self._places), op.transpose(words))
        steps = op.gather(op.const(self._embedding.get_weights()[0]), places)
        weights = (op.const(array) for array in (kernel.T[None], recurrent.T[None], biases.reshape(1, -1)))
        _, state = op.gru(steps, *weights, hidden_size=STATE, direction="reverse", linear_before_reset=1)
        return op.squeeze(state, op.const([0]))
