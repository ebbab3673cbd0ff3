"""VGG-16 (Simonyan and Zisserman, 2014), without its classifier."""

from collections.abc import Iterator

import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.backbones.layers import Layers, max_pool

STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))
"""The place of each convolution among the network's numbered layers."""


def vgg16(layers: Layers, x: Var) -> Iterator[Var]:
    for stage in STAGES:
        for place in stage:
            x = op.relu(layers.conv(x, f"features.{place}"))
        x = max_pool(x, size=2)
        yield x
