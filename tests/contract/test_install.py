"""Shelfcast installed from a wheel, outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from shelfcast_cli.demo.shop import SMALL_SHOP, write_shop

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("shelfcast", "exporter", "trainer", "bi_reports", "shelfcast_cli", "sql")


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "-q", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    uv("build", "--wheel", source)
    return next((source / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file(wheel):
    files = (path for name in SOURCES for path in (ROOT / name).rglob("*.*") if "__pycache__" not in path.parts)
    wanted = {re.sub(r"^\w+/(?=shelfcast_)", "", path.relative_to(ROOT).as_posix()) for path in files}
    names = set(zipfile.ZipFile(wheel).namelist())
    assert wanted <= names
    assert all(name.startswith("shelfcast") for name in names)


def test_scoring_and_reports_install_without_tensorflow(shelfcast, wheel, tmp_path):
    folder = write_shop(tmp_path / "shop", products=SMALL_SHOP, method="linear", photos=False).parent
    assert shelfcast("train", "price", cwd=folder).status == 0
    uv("venv", "--python", sys.executable, tmp_path / "plain")
    uv("pip", "install", "--python", tmp_path / "plain", "-c", ROOT / "constraints.txt", wheel)
    assert not list((tmp_path / "plain").glob("lib/*/site-packages/tensorflow*"))

    def run(*arguments):
        command, environment = tmp_path / "plain/bin/shelfcast", {**os.environ, "PYTHONPATH": ""}
        return subprocess.run([command, *arguments], cwd=folder, env=environment, capture_output=True, text=True)

    assert run("score", "price", "--table", "catalog", "--out", "prices.csv").returncode == 0
    assert (folder / "prices.csv").read_text().startswith("sku,prediction,")
    assert run("report").returncode == 0
    assert "Pricing" in (folder / "reports" / "index.html").read_text()
    refused = run("train", "rating")
    assert (refused.returncode, "shelfcast[train]" in refused.stderr) == (2, True)


def test_an_install_without_constraints_trains_a_network(wheel, tmp_path):
    folder = write_shop(tmp_path / "shop", products=SMALL_SHOP, method="mlp", photos=False).parent
    uv("venv", "--python", sys.executable, tmp_path / "latest")
    uv("pip", "install", "--python", tmp_path / "latest", f"{wheel}[train]")
    command = [tmp_path / "latest/bin/shelfcast", "train", "price"]
    trained = subprocess.run(command, cwd=folder, env={**os.environ, "PYTHONPATH": ""}, capture_output=True, text=True)
    assert trained.returncode == 0, trained.stderr
    assert "mlp" in trained.stdout
