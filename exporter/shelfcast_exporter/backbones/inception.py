"""Inception v3 (Szegedy and others, 2015), without its classifier."""

from collections.abc import Iterator
from dataclasses import dataclass

import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.backbones.layers import Layers, max_pool


def inception_v3(layers: Layers, x: Var) -> Iterator[Var]:
    stem = _Block(layers, "Conv2d_")
    x = stem.conv(stem.halving_conv(x, "1a_3x3"), "2a_3x3", padded=False)
    x = max_pool(stem.conv(x, "2b_3x3"), size=3)
    x = max_pool(stem.conv(stem.conv(x, "3b_1x1"), "4a_3x3", padded=False), size=3)
    for stage in (
        dict.fromkeys(("5b", "5c", "5d"), _square_branches),
        {"6a": _first_halving, **dict.fromkeys(("6b", "6c", "6d", "6e"), _long_branches)},
        {"7a": _second_halving, **dict.fromkeys(("7b", "7c"), _forked_branches)},
    ):
        for name, branches in stage.items():
            x = op.concat(branches(_Block(layers, f"Mixed_{name}.branch"), x), axis=1)
        yield x


@dataclass(frozen=True)
class _Block:
    """The convolutions whose names start with one prefix."""

    layers: Layers
    prefix: str

    def conv(self, x: Var, name: str, stride: int = 1, padded: bool = True) -> Var:
        unit = self.prefix + name
        return op.relu(self.layers.normed_conv(x, f"{unit}.conv", f"{unit}.bn", stride, padded, epsilon=1e-3))

    def halving_conv(self, x: Var, name: str) -> Var:
        return self.conv(x, name, stride=2, padded=False)

    def chain(self, x: Var, name: str, length: int) -> Var:
        for step in range(1, length + 1):
            x = self.conv(x, f"{name}_{step}")
        return x

    def fork(self, x: Var, name: str) -> list[Var]:
        return [self.conv(x, f"{name}a"), self.conv(x, f"{name}b")]

    def smoothed(self, x: Var) -> Var:
        return self.conv(op.average_pool(x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1), "_pool")


def _square_branches(block: _Block, x: Var) -> list[Var]:
    return [block.conv(x, "1x1"), block.chain(x, "5x5", 2), block.chain(x, "3x3dbl", 3), block.smoothed(x)]


def _first_halving(block: _Block, x: Var) -> list[Var]:
    deep = block.halving_conv(block.chain(x, "3x3dbl", 2), "3x3dbl_3")
    return [block.halving_conv(x, "3x3"), deep, max_pool(x, size=3)]


def _long_branches(block: _Block, x: Var) -> list[Var]:
    return [block.conv(x, "1x1"), block.chain(x, "7x7", 3), block.chain(x, "7x7dbl", 5), block.smoothed(x)]


def _second_halving(block: _Block, x: Var) -> list[Var]:
    shallow = block.halving_conv(block.chain(x, "3x3", 1), "3x3_2")
    deep = block.halving_conv(block.chain(x, "7x7x3", 3), "7x7x3_4")
    return [shallow, deep, max_pool(x, size=3)]


def _forked_branches(block: _Block, x: Var) -> list[Var]:
    shallow = block.fork(block.chain(x, "3x3", 1), "3x3_2")
    deep = block.fork(block.chain(x, "3x3dbl", 2), "3x3dbl_3")
    return [block.conv(x, "1x1"), *shallow, *deep, block.smoothed(x)]
