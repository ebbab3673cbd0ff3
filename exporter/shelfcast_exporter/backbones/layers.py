"""A network's weights, under timm's names, as ONNX layers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var


@dataclass(frozen=True)
class Layers:
    weights: Callable[[str], np.ndarray]

    def conv(self, x: Var, name: str) -> Var:
        """A convolution that has a bias of its own."""
        return _convolve(x, self.weights(f"{name}.weight"), self.weights(f"{name}.bias"))

    def normed_conv(
        self, x: Var, name: str, norm: str, stride: int = 1, padded: bool = True, epsilon: float = 1e-5
    ) -> Var:
        """A convolution with the batch normalisation that follows it folded in."""
        scale = self.weights(f"{norm}.weight") / np.sqrt(self.weights(f"{norm}.running_var") + epsilon)
        bias = self.weights(f"{norm}.bias") - self.weights(f"{norm}.running_mean") * scale
        return _convolve(x, self.weights(f"{name}.weight") * scale[:, None, None, None], bias, stride, padded)


def _convolve(x: Var, kernel: np.ndarray, bias: np.ndarray, stride: int = 1, padded: bool = True) -> Var:
    _, channels_per_group, height, width = kernel.shape
    depthwise = channels_per_group == 1
    # Half precision halves the file. The runtime widens the kernel once, as it loads.
    stored = op.cast(op.const(kernel, np.float16), to=np.float32)
    return op.conv(
        x,
        stored,
        op.const(bias, np.float32),
        group=len(kernel) if depthwise else 1,
        kernel_shape=[height, width],
        pads=[height // 2, width // 2] * 2 if padded else [0] * 4,
        strides=[stride] * 2,
    )


def max_pool(x: Var, size: int, pad: int = 0) -> Var:
    """Halves a feature map."""
    return op.max_pool(x, kernel_shape=[size] * 2, pads=[pad] * 4, strides=[2, 2])[0]
