"""What the front of the graph gives the learners, as arrays."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from exporter.bags import UNKNOWN
from exporter.front import Front
from exporter.graph import evaluate
from shelfcast.runtime import Prepared

_CHUNK_ROWS = 32_768


@dataclass(frozen=True)
class Features:
    numbers: np.ndarray
    ramps: np.ndarray
    tokens: sparse.csr_array
    """Each row's damped count of each token."""
    token_fields: np.ndarray
    """For each token, its field's place among `fields`."""
    fields: int
    novelty: np.ndarray
    sequences: tuple[np.ndarray, ...]
    """For each text column, its first words in order."""
    photo: np.ndarray | None

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def dense(self) -> np.ndarray:
        return self.ramps if self.photo is None else np.hstack([self.ramps, self.photo])

    def take(self, rows: np.ndarray) -> "Features":
        return replace(
            self,
            numbers=self.numbers[rows],
            ramps=self.ramps[rows],
            tokens=self.tokens[rows],
            novelty=self.novelty[rows],
            sequences=tuple(words[rows] for words in self.sequences),
            photo=None if self.photo is None else self.photo[rows],
        )

    def without_photo(self) -> "Features":
        return replace(self, photo=None)

    def photo_alone(self) -> "Features":
        no_tokens = sparse.csr_array(self.tokens.shape, dtype=np.float32)
        return replace(self, ramps=self.ramps[:, :0], tokens=no_tokens)


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    """The rows in parts whose features are small enough to copy."""
    return np.split(rows, range(_CHUNK_ROWS, len(rows), _CHUNK_ROWS))


def compute_features(front: Front, prepared: Prepared) -> Features:
    tokens = front.tokens
    dense = {"numbers": front.numbers, "ramps": front.ramps, "novelty": front.novelty}
    dense |= {f"words {n}": sequence for n, sequence in enumerate(front.sequences)}
    dense |= {} if front.photo is None else {"photo": front.photo}
    outputs = {"ids": tokens.ids, "lasts": tokens.lasts, "scales": tokens.scales, **dense}
    distinct, field_of_bag = np.unique(tokens.fields, return_inverse=True)
    token_fields = np.zeros(tokens.count, np.int32)
    # Arrays that grow in place: joining batches at the end would hold every feature twice.
    piles: dict[str, bytearray] = defaultdict(bytearray)
    for batch in evaluate(front.arguments, outputs, prepared):
        ids, scales = batch.pop("ids"), batch.pop("scales")
        cells = np.repeat(np.arange(scales.size), np.diff(batch.pop("lasts"), prepend=-1))
        bag, row = np.divmod(cells, scales.shape[1])
        token_fields[ids] = field_of_bag[bag]
        known = ids != UNKNOWN
        counts = sparse.csr_array(
            (scales.ravel()[cells[known]], (row[known], ids[known])), (scales.shape[1], tokens.count)
        )
        batch |= {"counts": counts.data, "tokens": counts.indices.astype(np.int32), "sizes": np.diff(counts.indptr)}
        for name, array in batch.items():
            piles[name] += array.tobytes()
    whole = {name: np.frombuffer(piles[name], last.dtype).reshape(-1, *last.shape[1:]) for name, last in batch.items()}
    starts = np.r_[0, np.cumsum(whole["sizes"])].astype(sparse.get_index_dtype(maxval=len(whole["tokens"])))
    return Features(
        whole["numbers"],
        whole["ramps"],
        sparse.csr_array((whole["counts"], whole["tokens"], starts), (len(starts) - 1, tokens.count)),
        token_fields,
        len(distinct),
        whole["novelty"],
        tuple(whole[f"words {n}"] for n in range(len(front.sequences))),
        whole.get("photo"),
    )
