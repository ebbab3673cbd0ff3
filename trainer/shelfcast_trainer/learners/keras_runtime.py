"""TensorFlow, started quietly and with one thread for each operation, and its conversion to ONNX."""

import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import spox
from spox import Var

from shelfcast.scoring.runtime import CORES


@contextmanager
def _without_native_chatter() -> Iterator[None]:
    """TensorFlow writes to the process's stderr before any logging can be configured."""
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as chatter:
        os.dup2(chatter.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)


os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0", KERAS_BACKEND="tensorflow")
with _without_native_chatter():
    import keras
    import tensorflow as tf
    import tf2onnx

    # Folds train side by side, and one thread each keeps their answers repeatable. They are too small for a GPU.
    with suppress(RuntimeError):  # the caller's program has already started TensorFlow
        tf.config.set_visible_devices([], "GPU")
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(CORES)
for name in ("tensorflow", "tf2onnx"):
    logging.getLogger(name).setLevel(logging.ERROR)

__all__ = ["convert", "keras", "tf"]


def convert(function: Callable[..., Any], arguments: Sequence[Var], widths: Sequence[int]) -> Var:
    """A TensorFlow function of `float32[rows, width]` tensors, as part of the graph."""
    signature = [tf.TensorSpec((None, width), tf.float32, f"input_{n}") for n, width in enumerate(widths)]
    with _without_native_chatter():
        graph, _ = tf2onnx.convert.from_function(tf.function(function, autograph=False), signature, opset=18)
    (output,) = spox.inline(graph)(*arguments).values()
    return output
