"""Trains one model on a DataFrame, as a user would: import, settings, `shelfcast train`."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomlkit

import shelfcast as library


@dataclass(frozen=True)
class Trained:
    folder: Path
    log: str

    @property
    def version_folder(self):
        store = self.folder / "onnx_models" / "m"
        return store / (store / "CURRENT").read_text().strip()

    @property
    def model(self):
        return library.load(self.version_folder)

    @property
    def validation(self):
        return json.loads((self.version_folder / "card.json").read_text())["validation"]


def attempt(shelfcast, folder, rows, **settings):
    folder.mkdir(exist_ok=True)
    rows.assign(id=rows.get("id", np.arange(len(rows)))).to_parquet(folder / "rows.parquet")
    model = {"task": "price", "table": "rows", "id": "id", "target": "target", "method": "linear", **settings}
    (folder / "shelfcast.toml").write_text(tomlkit.dumps({"database": "sqlite:///shop.db", "models": {"m": model}}))
    assert shelfcast("import", "rows.parquet", "--table", "rows", cwd=folder).status == 0
    return shelfcast("train", cwd=folder)


def train(shelfcast, folder, rows, **settings):
    result = attempt(shelfcast, folder, rows, **settings)
    assert result.status == 0, result.out + result.err
    return Trained(folder, result.out)


def rmsle(actual, forecast):
    return np.sqrt(np.mean((np.log1p(np.asarray(actual)) - np.log1p(np.asarray(forecast))) ** 2))
