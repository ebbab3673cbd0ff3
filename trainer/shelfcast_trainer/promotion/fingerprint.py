"""A digest of everything that training reads, so that an unchanged night can skip it."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from shelfcast.columns import values
from shelfcast.data.dataset import Dataset
from shelfcast.data.profiling import hash_rows
from shelfcast.photos import decoding
from shelfcast.sales.labels import week_columns
from shelfcast.scoring.manifest import Input
from shelfcast.scoring.weekly import series_arrays


def fingerprint(dataset: Dataset, inputs: Sequence[Input], row_hashes: np.ndarray) -> str:
    """`row_hashes` covers the inputs and the target."""
    digest = hashlib.sha256(row_hashes.tobytes())
    digest.update(f"{version('shelfcast')} {dataset.settings.model_dump_json()}".encode())
    digest.update(hash_rows(list(_beside_inputs(dataset))).tobytes())
    if (series := dataset.series) is not None:
        digest.update(f"{series.first_week} {list(series.drivers)}".encode())
        digest.update(hash_rows([series.keys["id"], series.keys["location"]]).tobytes())
        for array in series_arrays(series, dataset.settings.weeks).values():
            digest.update(np.ascontiguousarray(array).data)
    for each in inputs:
        digest.update(each.model_dump_json().encode())
        if each.kind == "photo":
            digest.update(_photo_files(dataset, dataset.rows[each.column]))
    return digest.hexdigest()


def _beside_inputs(dataset: Dataset) -> Iterator[pd.Series]:
    for aligned in (dataset.ids, dataset.sold_out, dataset.bought, dataset.times, dataset.groups):
        if aligned is not None:
            yield pd.Series(aligned)
    for column in (dataset.settings.compare_within, *week_columns(dataset.settings)):
        if column in dataset.rows:
            yield pd.Series(values.texts(dataset.rows[column]), dtype="str")


def _photo_files(dataset: Dataset, cells: pd.Series) -> bytes:
    """The photos' contents, and the weights of a backbone that is the user's own."""
    weights = sorted(path for path in (dataset.folder / dataset.settings.backbone).glob("*") if path.is_file())
    with ThreadPoolExecutor(4) as pool:
        contents = pool.map(lambda cell: _photo_digest(cell, dataset.folder), cells)
        return b"".join([*contents, *map(_file_digest, weights)])


def _photo_digest(cell: object, folder: Path) -> bytes:
    try:
        return hashlib.sha256(decoding.read(cell, folder)).digest()
    except decoding.UnusablePhoto:
        return b"-"


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
