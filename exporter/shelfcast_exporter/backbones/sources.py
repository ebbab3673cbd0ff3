"""Where a backbone comes from: Hugging Face, a timm download in a folder, or the user's own ONNX file."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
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


class Colours(BaseModel):
    """A network takes `(pixel / 255 - mean) / std`. The defaults are ImageNet's."""

    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Architecture:
    stages: Callable[[Layers, Var], Iterable[Var]]
    repository: str
    revision: str
    sha256: str
    """Of the weights at that revision."""
    side: int = 144
    """About two thirds of the side that it was trained at: under half the work, and products need no finer view."""
    colours: Colours = field(default_factory=Colours)


ARCHITECTURES = {
    "resnet18": Architecture(
        resnet18,
        "timm/resnet18.a1_in1k",
        revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
        sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    "efficientnet_b0": Architecture(
        efficientnet_b0,
        "timm/efficientnet_b0.ra_in1k",
        revision="1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
        sha256="d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
    ),
    "vgg16": Architecture(
        vgg16,
        "timm/vgg16.tv_in1k",
        revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        sha256="57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    ),
    "inception_v3": Architecture(
        inception_v3,
        "timm/inception_v3.tv_in1k",
        revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c",
        sha256="9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
        side=203,
        colours=Colours(mean=(0.5, 0.5, 0.5), std=(0.5, 0.5, 0.5)),
    ),
}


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
        config = Config(architecture=setting, pretrained_cfg=ARCHITECTURES[setting].colours)
        return _from_timm(config, _download(setting))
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


def _download(name: str) -> Path:
    """The pinned weights. Once they are in the Hugging Face cache, this needs no connection."""
    pinned = ARCHITECTURES[name]
    try:
        weights = Path(hf_hub_download(pinned.repository, WEIGHTS, revision=pinned.revision))
    except Exception as error:  # the hub's, its HTTP client's or the disk's: the remedy is the same
        raise ShelfcastError(
            f'Cannot download the backbone "{name}" from Hugging Face ({type(error).__name__}). Where there is a '
            f"connection, run `hf download {pinned.repository} {CONFIG} {WEIGHTS} --revision {pinned.revision} "
            f"--local-dir backbones/{name}`, copy that folder beside the settings file, and set backbone = "
            f'"backbones/{name}".'
        ) from None
    with weights.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != pinned.sha256:
            raise ShelfcastError(
                f'The weights of the backbone "{name}" do not have the checksum of the published ones. '
                f"Delete {weights.resolve()} to download them again."
            )
    return weights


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
