"""The graph from a photo's pixels, of any size, to its embedding."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import spox
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast.errors import InputError
from shelfcast.scoring.manifest import Embedding
from shelfcast.scoring.runtime import open_session
from shelfcast_exporter.backbones.sources import Backbone, find_backbone
from shelfcast_exporter.graph import build

LARGEST_FLOAT_SIDE = 640
GRAIN = 4
"""In levels out of 255. See `_with_grain`."""


@dataclass(frozen=True)
class PhotoEncoder:
    graph: onnx.ModelProto
    """From "pixels", `uint8[rows, height, width, 3]`, to "embedding", `float32[rows, width]`."""
    embedding: Embedding


def photo_encoder(backbone: str, folder: Path) -> PhotoEncoder:
    network = find_backbone(backbone, folder)
    pixels = spox.argument(spox.Tensor(np.uint8, ("rows", "height", "width", 3)))
    image = _normalised(_with_grain(_resized(pixels, network.size), network.size), network)
    # Every stage counts: the early ones see colour and fabric, which the last has learnt to ignore.
    averages = [op.flatten(op.global_average_pool(stage)) for stage in network.stages(image)]
    graph = build({"pixels": pixels}, {"embedding": op.concat(averages, axis=1)})
    for node in graph.graph.node:
        if node.op_type == "MaxPool" and not any(node.output[-1] in other.input for other in graph.graph.node):
            del node.output[1:]  # spox always asks for the indices, which rules out the runtime's fast kernel
    content = graph.SerializeToString()
    width = _tried_width(content, backbone)
    graph.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["rows", width])
    )
    digest = hashlib.sha256(content).hexdigest()
    return PhotoEncoder(graph, Embedding(name="embedding", width=width, backbone=network.name, digest=digest))


def _resized(pixels: Var, size: tuple[int, int]) -> Var:
    """The whole photo, stretched to `float32[rows, 3, *size]`: a crop would cut off hems and sleeves."""

    def resize(image: Var, sides: Var, axes: list[int]) -> Var:
        return op.resize(image, sizes=sides, axes=axes, mode="linear", antialias=1)

    # A large photo first shrinks as bytes, to spare memory. The last step is in floats, as rounding adds noise.
    smaller = resize(pixels, op.min([op.shape(pixels, start=1, end=3), op.const([LARGEST_FLOAT_SIDE] * 2)]), [1, 2])
    image = resize(op.cast(op.transpose(smaller, perm=[0, 3, 1, 2]), to=np.float32), op.const(size), [2, 3])
    return op.reshape(image, op.const([-1, 3, *size]))  # with known shapes the runtime fuses more


def _with_grain(image: Var, size: tuple[int, int]) -> Var:
    """Adds the same faint grain to every photo.

    On a smooth backdrop, a network reads the faintest noise as texture, and decoders differ by just such noise.
    """
    return op.add(image, op.const(np.random.RandomState(0).normal(0, GRAIN, (3, *size)), np.float32))


def _normalised(image: Var, network: Backbone) -> Var:
    mean, std = (255 * np.reshape(colour, (3, 1, 1)) for colour in (network.colours.mean, network.colours.std))
    return op.div(op.sub(image, op.const(mean, np.float32)), op.const(std, np.float32))


def _tried_width(graph: bytes, backbone: str) -> int:
    """Runs the graph once, so that a user's network fails here and not halfway through the catalog."""
    try:
        (embeddings,) = open_session(graph).run(None, {"pixels": np.full((2, 1, 1, 3), 128, np.uint8)})
    except Exception as error:  # the runtime's errors share no base class
        cause = " ".join(str(error).split())
        raise InputError(f'backbone "{backbone}" fails on two photos at once. Export it again. {cause}') from None
    if len(embeddings) != 2 or embeddings.dtype != np.float32 or not np.isfinite(embeddings).all():
        raise InputError(f'backbone "{backbone}" must give each photo finite float32 features. Export it again.')
    return embeddings.shape[1]
