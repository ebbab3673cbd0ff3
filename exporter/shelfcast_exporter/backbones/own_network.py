"""A user's own image network, from an ONNX file, in the shape of a backbone."""

from collections.abc import Callable
from pathlib import Path

import onnx
import spox
import spox.opset.ai.onnx.v18 as op
from google.protobuf.message import DecodeError
from onnx import inliner, version_converter
from spox import Var

from shelfcast.errors import InputError

OPSET = 18
USUAL_SIDE = 224


def read_own_network(path: Path) -> tuple[tuple[int, int], Callable[[Var], list[Var]]]:
    """The height and width that the network takes, and its first output as a feature map."""
    network = _read(path)
    shape = _image_shape(network, path)
    channels_last = shape[3] == 3
    height, width = shape[1:3] if channels_last else shape[2:]

    def stages(image: Var) -> list[Var]:
        features, *_ = spox.inline(network)(op.transpose(image, perm=[0, 2, 3, 1]) if channels_last else image).values()
        match len(features.unwrap_tensor().shape or ()):
            case 2:
                return [op.unsqueeze(features, op.const([2, 3]))]
            case 3:  # a transformer's tokens
                return [op.unsqueeze(op.transpose(features, perm=[0, 2, 1]), op.const([3]))]
            case 4:
                return [op.transpose(features, perm=[0, 3, 1, 2]) if channels_last else features]
        raise InputError(f"{path} must give features for each photo as its first output, such as float32[rows, 512].")

    return (height or USUAL_SIDE, width or USUAL_SIDE), stages


def _read(path: Path) -> onnx.ModelProto:
    try:
        network = inliner.inline_local_functions(onnx.load(path))
        onnx.checker.check_model(network)
    except DecodeError, onnx.checker.ValidationError, OSError:
        raise InputError(f"{path} is damaged, incomplete or not an ONNX file. Export it again.") from None
    if foreign := next((node for node in network.graph.node if node.domain not in ("", "ai.onnx")), None):
        raise InputError(f"{path} uses {foreign.domain}.{foreign.op_type}. Export it with standard operators only.")
    try:
        return version_converter.convert_version(network, OPSET)
    except RuntimeError, version_converter.ConvertError:
        raise InputError(f"{path} cannot be converted to opset {OPSET}. Export it at that opset.") from None


def _image_shape(network: onnx.ModelProto, path: Path) -> list[int]:
    """The input's shape, with 0 for a free dimension."""
    weights = {weight.name for weight in network.graph.initializer}
    inputs = [given.type.tensor_type for given in network.graph.input if given.name not in weights]
    shape = [max(dimension.dim_value, 0) for given in inputs for dimension in given.shape.dim]
    is_image = len(inputs) == 1 and inputs[0].elem_type == onnx.TensorProto.FLOAT and len(shape) == 4
    if not is_image or shape[0] or (shape[1] not in (0, 3) and shape[3] != 3):
        raise InputError(
            f"{path} must take one input, float32[rows, 3, height, width] or float32[rows, height, width, 3], "
            f"for any number of rows. It takes {[side or 'any' for side in shape]}. Export it again."
        )
    return shape
