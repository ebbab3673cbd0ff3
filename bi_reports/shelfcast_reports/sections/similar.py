"""The past products that new ones most resemble, judged on the inputs that move the forecast."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from shelfcast.scoring import reasons
from shelfcast.scoring.manifest import InputKind
from shelfcast.scoring.model import Model

LOOKALIKES = 3
LATEST_PRODUCTS = 10_000
WEIGHED_ROWS = 200
COMPARED_INPUTS = 8


def most_similar(model: Model, new: dict[str, Any], past: dict[str, Any]) -> list[np.ndarray]:
    """For each new product, the positions of its nearest past ones. Both come as the model prepares them."""
    sample = {name: values[:WEIGHED_ROWS] for name, values in new.items()}
    sway = reasons.effects(model, sample).abs().mean()
    traits = [source for source in model.manifest.inputs if not source.optional and source.kind != "date"]
    traits.sort(key=lambda source: -sway[source.label])
    likeness = np.zeros((len(next(iter(new.values()))), len(next(iter(past.values())))), np.float32)
    for source in traits[:COMPARED_INPUTS]:
        # A trait that moves no forecast still makes two products alike to a buyer.
        weight = sway[source.label] + sway.mean() + 1e-3
        likeness += np.float32(weight) * _likeness(source.kind, new[source.name], past[source.name])
    nearest = np.argpartition(-likeness, min(LOOKALIKES, likeness.shape[1]) - 1, axis=1)[:, :LOOKALIKES]
    ranked = (row[np.argsort(-alike[row], kind="stable")] for row, alike in zip(nearest, likeness, strict=True))
    return [row[alike[row] > 0] for row, alike in zip(ranked, likeness, strict=True)]


def _likeness(kind: InputKind, new: Any, past: Any) -> np.ndarray:
    """From 0, for nothing in common or nothing known, to 1."""
    if kind == "photo":
        known = past[reasons.present(past)]
        centre = known.mean(axis=0) if len(known) else 0
        return (_directions(new - centre) @ _directions(past - centre).T).clip(0)
    if kind == "number":
        ranks = pd.Series(np.concatenate([new, past])).rank(pct=True).to_numpy(np.float32)
        return np.fmax(1 - 2 * np.abs(ranks[: len(new), None] - ranks[len(new) :]), 0)
    both = pa.concat_arrays([new, past])
    if kind == "category":
        codes = np.asarray(both.dictionary_encode().indices)
        return (codes[: len(new), None] == codes[len(new) :]) & reasons.present(past)
    counts = HashingVectorizer(binary=True, norm=None, alternate_sign=False, dtype=np.float32).transform(
        both.to_pylist()
    )
    words = TfidfTransformer().fit_transform(counts)
    return (words[: len(new)] @ words[len(new) :].T).toarray()


def _directions(vectors: np.ndarray) -> np.ndarray:
    return np.nan_to_num(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))
