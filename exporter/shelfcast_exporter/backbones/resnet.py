"""ResNet-18 (He and others, 2015), without its classifier."""

from collections.abc import Iterator

import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.backbones.layers import Layers, max_pool


def resnet18(layers: Layers, x: Var) -> Iterator[Var]:
    x = max_pool(op.relu(layers.normed_conv(x, "conv1", "bn1", stride=2)), size=3, pad=1)
    for stage, stride in enumerate((1, 2, 2, 2), start=1):
        x = _residual_block(layers, x, f"layer{stage}.0", stride)
        x = _residual_block(layers, x, f"layer{stage}.1", stride=1)
        yield x


def _residual_block(layers: Layers, x: Var, name: str, stride: int) -> Var:
    change = op.relu(layers.normed_conv(x, f"{name}.conv1", f"{name}.bn1", stride))
    change = layers.normed_conv(change, f"{name}.conv2", f"{name}.bn2")
    if stride > 1:
        x = layers.normed_conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return op.relu(op.add(change, x))
