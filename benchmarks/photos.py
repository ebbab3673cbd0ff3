"""Scoring photo files from an empty cache, beside Keras `predict` on the same backbone. Decoding counts for both."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import keras
import pandas as pd
import tensorflow as tf
from PIL import Image

import shelfcast
from shelfcast_exporter.backbones.sources import ARCHITECTURES

APPAREL = Path(__file__).resolve().parents[2] / "shared" / "data" / "apparel"
TRAINING_ROWS = 64
SETTINGS = """
database = "sqlite:///shop.db"

[models.units]
task = "sell_through"
table = "catalog"
id = "id"
target = "units"
inputs = "photo"
method = "linear"
backbone = "{backbone}"
"""


def keras_resnet18(input_shape: tuple[int, int, int], **_: object) -> keras.Model:
    """`keras.applications` has no ResNet-18."""

    def conv(x: keras.KerasTensor, channels: int, size: int, stride: int = 1) -> keras.KerasTensor:
        return keras.layers.BatchNormalization()(keras.layers.Conv2D(channels, size, stride, "same", use_bias=False)(x))

    image = keras.Input(input_shape)
    x = keras.layers.MaxPool2D(3, 2, "same")(keras.ops.relu(conv(image, 64, 7, 2)))
    for channels, stride in ((64, 1), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), (512, 1)):
        change = conv(keras.ops.relu(conv(x, channels, 3, stride)), channels, 3)
        x = keras.ops.relu(change + (conv(x, channels, 1, stride) if stride > 1 else x))
    return keras.Model(image, keras.layers.GlobalAveragePooling2D()(x))


KERAS = {
    "resnet18": (keras_resnet18, 224),
    "efficientnet_b0": (keras.applications.EfficientNetB0, 224),
    "vgg16": (keras.applications.VGG16, 224),
    "inception_v3": (keras.applications.InceptionV3, 299),
}


def rate(score: Callable[[list[str]], object], paths: list[str]) -> float:
    """Photos a second, after a first batch to warm up."""
    score(paths[:32])
    start = time.perf_counter()
    score(paths[32:])
    return len(paths[32:]) / (time.perf_counter() - start)


def keras_rate(backbone: str, side: int, paths: list[str]) -> float:
    # Random weights do the same arithmetic as trained ones.
    network = KERAS[backbone][0](input_shape=(side, side, 3), weights=None, include_top=False, pooling="avg")

    def load(path: tf.Tensor) -> tf.Tensor:
        return tf.image.resize(tf.io.decode_jpeg(tf.io.read_file(path), channels=3), (side, side)) / 255

    def score(files: list[str]) -> object:
        images = tf.data.Dataset.from_tensor_slices(files).map(load, num_parallel_calls=tf.data.AUTOTUNE)
        return network.predict(images.batch(32).prefetch(tf.data.AUTOTUNE), verbose=0)

    return rate(score, paths)


def shelfcast_rate(backbone: str, catalog: pd.DataFrame, paths: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SHELFCAST_CACHE"] = str(folder / "cache")
        catalog.to_parquet(folder / "catalog.parquet")
        (folder / "shelfcast.toml").write_text(SETTINGS.format(backbone=backbone))
        for command in (["import", "catalog.parquet", "--table", "catalog"], ["train"]):
            subprocess.run([sys.executable, "-m", "shelfcast_cli", *command], cwd=folder, check=True, stdout=sys.stderr)
        model = shelfcast.load(folder / "onnx_models" / "units")
        if model.manifest.embedding is None:
            raise SystemExit(f"The {backbone} model does not use the photos, so there is nothing to time.")
        return rate(lambda files: model.score(pd.DataFrame({"photo": files})), paths)


def enlarged(paths: list[str], folder: Path) -> list[str]:
    for path in paths:
        Image.open(path).resize((1200, 1800)).save(folder / Path(path).name, quality=90)
    return [str(folder / Path(path).name) for path in paths]


def compare(backbone: str, catalog: pd.DataFrame, paths: list[str]) -> None:
    ours = shelfcast_rate(backbone, catalog, paths)
    usual, same = (keras_rate(backbone, side, paths) for side in (KERAS[backbone][1], ARCHITECTURES[backbone].side))
    size = "{} x {}".format(*Image.open(paths[0]).size)
    print(f"| `{backbone}` | {size} | {ours:.0f} | {usual:.0f} | {ours / usual:.1f} | {same:.0f} | {ours / same:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=256, help="how many to time; best a multiple of 32")
    parser.add_argument("--backbones", nargs="+", choices=KERAS, default=list(KERAS))
    arguments = parser.parse_args()

    rows = pd.read_parquet(APPAREL / "train.parquet").sample(frac=1, random_state=0)
    rows["photo"] = [str(APPAREL / photo) for photo in rows["photo"]]
    # A made-up target that photos reveal, so that a few rows give a model that uses them.
    catalog = rows[["id", "photo"]].assign(units=5 + 50 * (rows["colour_group_name"] == "Black")).head(TRAINING_ROWS)
    paths = rows["photo"].tail(32 + arguments.photos).tolist()

    print("| Backbone | Files | Shelfcast, photos/s | Keras, usual input | Ratio | Keras, Shelfcast's input | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for backbone in arguments.backbones:
        compare(backbone, catalog, paths)
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments.backbones[0], catalog, enlarged(paths, Path(scratch)))


if __name__ == "__main__":
    main()
