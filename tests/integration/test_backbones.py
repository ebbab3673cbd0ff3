"""The pretrained backbones, and a user's own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from photo_shop import open_shop, saved
from PIL import Image
from sklearn.datasets import load_sample_image

from shelfcast import InputError, load
from shelfcast.errors import ShelfcastError
from shelfcast.scoring.runtime import open_session
from shelfcast_exporter.backbones.sources import ARCHITECTURES
from shelfcast_exporter.encoders.photo import photo_encoder

# The length of each sixth of the embedding of scikit-learn's china.jpg, computed by timm 1.0.27 on PyTorch from the
# same stages, after the same resizing and grain.
TIMM = {
    "resnet18": [28.22, 20.63, 16.55, 5.69, 5.28, 5.26],
    "efficientnet_b0": [44.21, 34.97, 13.37, 7.2, 8.01, 7.26],
    "vgg16": [34.17, 39.13, 23.38, 20.58, 12.82, 9.7],
    "inception_v3": [9.19, 3.69, 17.08, 21.58, 21.26, 19.41],
}
CHANNELS_FIRST = "(float[N,3,32,32] x) => (float[N,3] y) { p = GlobalAveragePool(x) y = Flatten(p) }"
OWN_NETWORKS = {
    "vector": CHANNELS_FIRST,
    "feature map of any size": "(float[N,3,H,W] x) => (float[N,3,H,W] y) { y = Identity(x) }",
    "channels last": "(float[N,32,48,3] x) => (float[N,32,48,3] y) { y = Identity(x) }",
    "tokens": """(float[N,32,32,3] x) => (float[N,1024,3] y) {
        shape = Constant<value = int64[3] {-1, 1024, 3}>() y = Reshape(x, shape) }""",
}
WRONG_NETWORKS = {
    "(float[1,3,32,32] x) => (float[1,3,32,32] y) { y = Identity(x) }": "for any number of rows",
    "(float[N,8] x) => (float[N,8] y) { y = Identity(x) }": "must take one input",
    "(uint8[N,3,32,32] x) => (uint8[N,3,32,32] y) { y = Identity(x) }": "must take one input",
    "(float[N,3,32,32] x) => (float y) { y = ReduceMax<keepdims = 0>(x) }": "must give features for each photo",
    "(float[N,3,32,32] x) => (float[N,3,32,32] y) { n = Sub(x, x) y = Log(n) }": "finite float32 features",
    "(float[N,3,32,32] x) => (float[N,3,32,32] y) { y = com.microsoft.Gelu(x) }": "standard operators only",
    """(float[N,3,32,32] x) => (float[1,3072] y) {
        shape = Constant<value = int64[2] {1, 3072}>() y = Reshape(x, shape) }""": "fails on two photos at once",
}


def write_network(folder, text, opset=13):
    folder.mkdir(exist_ok=True)
    imports = f'"": {opset}' + ', "com.microsoft": 1' * ("microsoft" in text)
    onnx.save(onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> own {text}"), folder / "model.onnx")


def embed(encoder, pixels, threads=1):
    return open_session(encoder.graph.SerializeToString(), threads).run(["embedding"], {"pixels": pixels})[0]


@pytest.fixture
def download(tmp_path):
    pinned = ARCHITECTURES["resnet18"]
    for file in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download(pinned.repository, file, revision=pinned.revision), tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", TIMM)
def test_a_backbone_agrees_with_timm_in_any_batch(name):
    if name in ("vgg16", "inception_v3") and not try_to_load_from_cache(
        ARCHITECTURES[name].repository, "model.safetensors", revision=ARCHITECTURES[name].revision
    ):
        pytest.skip("too large to download for a test")
    encoder = photo_encoder(name, Path())
    photo = load_sample_image("china.jpg")
    (alone,) = embed(encoder, photo[np.newaxis])
    assert [np.linalg.norm(sixth) for sixth in np.array_split(alone, 6)] == pytest.approx(TIMM[name], rel=0.005)
    in_company = embed(encoder, np.stack([255 - photo, photo, photo // 2]), threads=2)[1]
    np.testing.assert_allclose(in_company, alone, rtol=1e-5, atol=1e-6)


def test_a_downloaded_folder_is_the_same_backbone(download):
    assert photo_encoder(".", download).embedding == photo_encoder("resnet18", download).embedding


def test_a_faulty_download_is_explained(download):
    (download / "config.json").write_text('{"architecture": "vgg16"}')
    with pytest.raises(InputError, match="is damaged or is no vgg16"):
        photo_encoder(".", download)
    (download / "config.json").write_text('{"architecture": "resnet50"}')
    with pytest.raises(InputError, match=r"Export any other to model\.onnx"):
        photo_encoder(".", download)
    (download / "config.json").write_text('{"architecture": "resnet18"')
    with pytest.raises(InputError, match=r"config\.json: correct the file\. Invalid JSON"):
        photo_encoder(".", download)
    (download / "config.json").write_text('{"architecture": "resnet18"}')
    os.truncate(download / "model.safetensors", 1_000_000)
    with pytest.raises(InputError, match="is damaged"):
        photo_encoder(".", download)


def test_cached_weights_that_are_not_the_published_ones_are_refused(tmp_path, monkeypatch):
    snapshot = tmp_path / "models--timm--resnet18.a1_in1k" / "snapshots" / ARCHITECTURES["resnet18"].revision
    snapshot.mkdir(parents=True)
    (snapshot / "model.safetensors").write_bytes(b"other weights")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ShelfcastError, match=r"do not have the checksum.*Delete .*model\.safetensors"):
        photo_encoder("resnet18", tmp_path)


def test_a_misspelt_backbone_is_named(shelfcast, tmp_path):
    result = shelfcast("train", cwd=open_shop(shelfcast, tmp_path, backbone="resnet-18"))
    assert result.status == 2
    assert 'Did you mean "resnet18"?' in result.out + result.err


def test_offline_the_error_says_how_to_supply_a_folder(shelfcast, tmp_path):
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "shelfcast_cli", "train"]
    result = subprocess.run(command, cwd=open_shop(shelfcast, tmp_path), env=offline, capture_output=True, text=True)
    assert result.returncode == 1
    assert "hf download timm/resnet18.a1_in1k" in result.stderr
    assert 'backbone = "backbones/resnet18"' in result.stderr
    assert "Traceback" not in result.stderr


def test_a_users_network_travels_inside_the_model(shelfcast, tmp_path):
    write_network(tmp_path / "mean-colour", CHANNELS_FIRST)
    result = shelfcast("train", cwd=open_shop(shelfcast, tmp_path, backbone="mean-colour"))
    assert result.status == 0, result.err
    shutil.rmtree(tmp_path / "mean-colour")
    model = load(tmp_path / "onnx_models" / "price")
    orange = saved(Image.new("RGB", (50, 70), (255, 128, 0)))
    answers = model.score(
        pd.DataFrame({"photo": ["photos/0.jpg", "photos/47.jpg", orange], "large": 0}), tmp_path, True
    )
    assert answers["prediction"][:2].tolist() == pytest.approx([20, 40], rel=0.1)
    assert answers["embedding"][2] == pytest.approx(
        [(1 - 0.485) / 0.229, (0.5 - 0.456) / 0.224, -0.406 / 0.225], abs=0.02
    )


@pytest.mark.parametrize("layout", OWN_NETWORKS)
def test_a_users_network_gets_its_own_layout_and_colours(tmp_path, layout):
    write_network(tmp_path, OWN_NETWORKS[layout])
    (tmp_path / "config.json").write_text(json.dumps({"pretrained_cfg": {"mean": [0.5] * 3, "std": [0.5] * 3}}))
    orange = np.full((1, 5, 9, 3), (255, 128, 0), np.uint8)
    assert embed(photo_encoder(".", tmp_path), orange)[0] == pytest.approx([1, 0, -1], abs=0.01)


@pytest.mark.parametrize("network", WRONG_NETWORKS, ids=WRONG_NETWORKS.values())
def test_a_network_that_cannot_serve_is_refused(tmp_path, network):
    write_network(tmp_path, network)
    with pytest.raises(InputError, match=WRONG_NETWORKS[network]):
        photo_encoder(".", tmp_path)


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1"])
def test_a_file_that_is_no_network_is_refused(tmp_path, content):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(InputError, match="not an ONNX file"):
        photo_encoder(".", tmp_path)
