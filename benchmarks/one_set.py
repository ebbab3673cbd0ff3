"""Trains Shelfcast on one data set and prints a JSON line of its figures, measured as the peers measure theirs.

python benchmarks/one_set.py DATA_FOLDER ['{"time_limit": 20}']

The folder holds train.parquet, test.parquet and job.json. Shelfcast gets the peers' columns and infers their kinds.
Training is all of `shelfcast train`, from the database to the published version, less imports and photo embedding.
"""

import contextlib
import importlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit
from sklearn.metrics import f1_score

import shelfcast
from shelfcast.database import connect, write_table
from shelfcast.photos.embeddings import Embedder
from shelfcast.settings import read_settings
from shelfcast_cli.commands.night import train_models
from shelfcast_exporter.encoders.photo import photo_encoder

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
GIFT_SALES = {
    "table": "sales",
    "product": "StockCode",
    "time": "InvoiceDate",
    "units": "Quantity",
    "price": "UnitPrice",
}


def gift_shop():
    return {name: pd.read_parquet(DATA / "gift_shop" / f"{name}.parquet") for name in ("catalog", "sales")}


def timed(call, *arguments):
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def set_up(folder, tables, settings):
    for name, rows in tables.items():
        write_table(connect("sqlite:///shop.db", folder, create=True), name, [rows], "replace")
    (folder / "shelfcast.toml").write_text(tomlkit.dumps({"database": "sqlite:///shop.db", **settings}))


def train(folder, tables, settings):
    """Seconds to train the one model in `settings` on those tables, and its file."""
    set_up(folder, tables, settings)
    with contextlib.redirect_stdout(sys.stderr):
        seconds, status = timed(train_models, read_settings(folder / "shelfcast.toml"), [])
    if status:
        sys.exit(status)
    return seconds, max(folder.glob("onnx_models/*/*/model.onnx"))


def read_rows(data, part, job):
    columns = [name for kind in ("text", "category", "number") for name in job.get(kind, [])]
    columns += [job[role] for role in ("target", "group", "photo") if role in job]
    rows = pd.read_parquet(data / f"{part}.parquet", columns=["id", *columns])
    if "photo" in job:
        rows[job["photo"]] = f"{data}/" + rows[job["photo"]]
    return rows[rows[job["target"]] > 0] if job["task"] == "price" and part == "test" else rows


def accuracy(task, actual, answers):
    if task == "rating":
        given = answers["prediction"].astype(int)
        return {"accuracy": (actual == given).mean(), "macro_f1": f1_score(actual, given, average="macro")}
    return {
        "rmsle": np.sqrt(np.mean((np.log1p(actual) - np.log1p(answers["prediction"])) ** 2)),
        "inside": actual.between(answers["low"], answers["high"]).mean(),
        "total": answers["expected"].sum() / actual.sum(),
    }


def measure(data, changes, folder):
    job = json.loads((data / "job.json").read_text())
    past, new = read_rows(data, "train", job), read_rows(data, "test", job)
    model = {"table": "rows", "id": "id", **{key: job[key] for key in ("task", "target", "group") if key in job}}
    importlib.import_module("shelfcast_trainer.pipeline"), importlib.import_module("shelfcast_trainer.learners.mlp")
    if "photo" in job:
        encoder = photo_encoder("resnet18", folder)
        Embedder(encoder.graph.SerializeToString(), encoder.embedding).embed(past[job["photo"]], folder)
    fit_s, file = train(folder, {"rows": past}, {"models": {data.name: model | changes}})

    scorer, rows = shelfcast.load(file), new.drop(columns=["id", job["target"]])
    figures = accuracy(job["task"], new[job["target"]], scorer.score(rows))
    batch_s, _ = timed(scorer.score, rows)
    row_s = np.median([timed(scorer.score, rows.iloc[[row]])[0] for row in range(30)])
    speeds = {"fit_s": fit_s, "rows_per_s": len(rows) / batch_s, "one_row_ms": row_s * 1000}
    return figures | speeds | {"file_mb": file.stat().st_size / 1e6}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = measure(Path(sys.argv[1]).resolve(), json.loads(sys.argv[2] if sys.argv[2:] else "{}"), Path(scratch))
    print(json.dumps({name: float(figure) for name, figure in found.items()}))
