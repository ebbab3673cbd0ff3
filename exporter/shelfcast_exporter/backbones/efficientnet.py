"""EfficientNet-B0 (Tan and Le, 2019), without its classifier."""

from collections.abc import Iterator

import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.backbones.layers import Layers

STAGES = ((2, 2), (2, 2), (3, 2), (3, 1), (4, 2), (1, 1))
"""After the first stage: the number of blocks in each, and the stride of its first."""


def efficientnet_b0(layers: Layers, x: Var) -> Iterator[Var]:
    x = _swish(layers.normed_conv(x, "conv_stem", "bn1", stride=2))
    x = _swish(layers.normed_conv(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1"))
    x = layers.normed_conv(_excite(layers, x, "blocks.0.0.se"), "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for stage, (blocks, stride) in enumerate(STAGES, start=1):
        x = _bottleneck(layers, x, f"blocks.{stage}.0", stride)
        for block in range(1, blocks):
            x = op.add(_bottleneck(layers, x, f"blocks.{stage}.{block}", stride=1), x)
        yield x
    yield _swish(layers.normed_conv(x, "conv_head", "bn2"))


def _bottleneck(layers: Layers, x: Var, name: str, stride: int) -> Var:
    x = _swish(layers.normed_conv(x, f"{name}.conv_pw", f"{name}.bn1"))
    x = _swish(layers.normed_conv(x, f"{name}.conv_dw", f"{name}.bn2", stride))
    return layers.normed_conv(_excite(layers, x, f"{name}.se"), f"{name}.conv_pwl", f"{name}.bn3")


def _excite(layers: Layers, x: Var, name: str) -> Var:
    squeezed = _swish(layers.conv(op.global_average_pool(x), f"{name}.conv_reduce"))
    return op.mul(x, op.sigmoid(layers.conv(squeezed, f"{name}.conv_expand")))


def _swish(x: Var) -> Var:
    return op.mul(x, op.sigmoid(x))
