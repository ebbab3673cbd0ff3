"""Where a backbone comes from: Hugging Face, a timm download in a folder, or the user's own ONNX file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from pydantic import BaseModel, PositiveFloat, ValidationError
from safetensors import SafetensorError, safe_open
from spox import Var

from shelfcast.errors import InputError, ShelfcastError, suggestion
from shelfcast_exporter.backbones.efficientnet import efficientnet_b0
from shelfcast_exporter.backbones.inception import inception_v3
from shelfcast_exporter.backbones.layers import Layers
from shelfcast_exporter.backbones.own_network import read_own_network
from shelfcast_exporter.backbones.resnet import resnet18
from shelfcast_exporter.backbones.vgg import vgg16

CONFIG, WEIGHTS, NETWORK = "config.json", "model.safetensors", "model.onnx"


@dataclass(frozen=True)
class Architecture:
    stages: Callable[[Layers, Var], Iterable[Var]]
    repository: str
    side: int
    """About two thirds of the side that it was trained at: under half the work, and products need no finer view."""


ARCHITECTURES = {
    "resnet18": Architecture(resnet18, "timm/resnet18.a1_in1k", side=144),
    "efficientnet_b0": Architecture(efficientnet_b0, "timm/efficientnet_b0.ra_in1k", side=144),
    "vgg16": Architecture(vgg16, "timm/vgg16.tv_in1k", side=144),
    "inception_v3": Architecture(inception_v3, "timm/inception_v3.tv_in1k", side=203),
}


class Colours(BaseModel):
    """A network takes `(pixel / 255 - mean) / std`. The defaults are ImageNet's."""

    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.229, 0.224, 0.225)


class Config(BaseModel):
    """What matters here of timm's `config.json`."""

    architecture: str = ""
    pretrained_cfg: Colours = Colours()


@dataclass(frozen=True)
class Backbone:
    name: str
    size: tuple[int, int]
    colours: Colours
    stages: Callable[[Var], Iterable[Var]]
    """From `float32[rows, 3, *size]` to feature maps, each `float32[rows, channels, height, width]`."""


def find_backbone(setting: str, folder: Path) -> Backbone:
    """The backbone that the `backbone` setting names. A relative path starts from `folder`."""
    if setting in ARCHITECTURES:
        return _from_timm(_read_config(_download(setting, CONFIG)), _download(setting, WEIGHTS))
    source = folder / Path(setting).expanduser()
    if (source / NETWORK).is_file():
        size, stages = read_own_network(source / NETWORK)
        config = _read_config(source / CONFIG) if (source / CONFIG).is_file() else Config()
        return Backbone("custom", size, config.pretrained_cfg, stages)
    if (source / WEIGHTS).is_file() and (source / CONFIG).is_file():
        return _from_timm(_read_config(source / CONFIG), source / WEIGHTS)
    raise InputError(
        f'backbone "{setting}" is neither a known name nor a folder that holds {NETWORK}, or {WEIGHTS} and {CONFIG}. '
        + suggestion(setting, ARCHITECTURES)
    )


def _download(name: str, file: str) -> Path:
    repository = ARCHITECTURES[name].repository
    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # the hub's, its HTTP client's or the disk's: the remedy is the same
        raise ShelfcastError(
            f'Cannot download the backbone "{name}" from Hugging Face ({type(error).__name__}). Where there is a '
            f"connection, run `hf download {repository} {CONFIG} {WEIGHTS} --local-dir backbones/{name}`, "
            f'copy that folder beside the settings file, and set backbone = "backbones/{name}".'
        ) from None


def _read_config(path: Path) -> Config:
    try:
        return Config.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the file"
        raise InputError(f"{path}: correct {place}. {problem['msg']}.") from None


def _from_timm(config: Config, weights: Path) -> Backbone:
    name = config.architecture
    if name not in ARCHITECTURES:
        raise InputError(
            f'{weights.with_name(CONFIG)} names the architecture "{name}". Shelfcast builds '
            f"{', '.join(ARCHITECTURES)}. Export any other to {NETWORK} in that folder."
        )
    architecture = ARCHITECTURES[name]

    def stages(image: Var) -> list[Var]:
        try:
            with safe_open(weights, "numpy") as stored:
                return list(architecture.stages(Layers(lambda key: stored.get_tensor(key).astype(np.float32)), image))
        except SafetensorError as error:
            raise InputError(f"{weights} is damaged or is no {name} ({error}). Delete it and fetch it again.") from None

    return Backbone(name, (architecture.side, architecture.side), config.pretrained_cfg, stages)
