"""A photo's embedding, reduced to the ways in which this catalog's photos differ most."""

import numpy as np
import spox.opset.ai.onnx.v18 as op
from sklearn.utils.extmath import randomized_svd
from spox import Var

from shelfcast_exporter.graph import column, like, spread_rows

COMPONENTS = 256
FIT_PHOTOS = 10_000


def encode(embedding: Var, has_photo: Var, sample: np.ndarray) -> Var:
    """`float32[rows, components]` with a length of about 1, and 0 where the photo is missing."""
    present = sample[~np.isnan(sample[:, 0])]
    present = present[spread_rows(len(present), FIT_PHOTOS)] if len(present) else np.zeros_like(sample[:1])
    means, spreads = present.mean(axis=0), present.std(axis=0)
    # The floor keeps a feature that hardly varies from magnifying the noise of a decoder.
    scales = 1 / (np.maximum(spreads, 0.25 * np.median(spreads) + 1e-3) * np.sqrt(len(spreads)))
    *_, directions = randomized_svd(
        (present - means) * scales, min(COMPONENTS, *present.shape), n_iter=2, random_state=0
    )
    reduced = op.matmul(op.sub(embedding, like(embedding, means)), like(embedding, (directions * scales).T))
    return op.where(column(has_photo), reduced, like(embedding, 0))
