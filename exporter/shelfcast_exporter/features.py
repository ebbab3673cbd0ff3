"""What the preprocessor gives the learners, as arrays."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from shelfcast.scoring.runtime import Prepared
from shelfcast_exporter.encoders.text.tokens import Table
from shelfcast_exporter.graph import evaluate, spread_rows
from shelfcast_exporter.preprocessor import Preprocessor

_CHUNK_ROWS = 32_768


@dataclass(frozen=True)
class Features:
    numbers: np.ndarray
    ramps: np.ndarray
    column_ramps: np.ndarray
    tokens: sparse.csr_array
    """Each row's damped count of each token."""
    vocabulary: int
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

    @property
    def columns(self) -> int:
        """How many of the numbers are columns, and not derived from dates or text."""
        return self.column_ramps.shape[1]

    @property
    def is_wordy(self) -> bool:
        """Whether a row has many words and categories."""
        return bool(self.tokens[spread_rows(len(self), 1000), : self.vocabulary].nnz >= 10 * min(len(self), 1000))

    def sum_fields(self, table: Table) -> np.ndarray:
        """`float64[rows, width * fields]`: each column of the table, summed within each field."""
        places = (np.arange(len(self.token_fields)), self.token_fields)
        shape, tokens = (len(self.token_fields), self.fields), self.tokens.astype(np.float64)
        lanes = zip(table.whole.T, table.step.astype(np.float64), strict=True)
        return np.hstack([(tokens @ sparse.csr_array((lane * step, places), shape)).toarray() for lane, step in lanes])

    def take(self, rows: np.ndarray) -> Features:
        return replace(
            self,
            numbers=self.numbers[rows],
            ramps=self.ramps[rows],
            tokens=self.tokens[rows],
            novelty=self.novelty[rows],
            sequences=tuple(words[rows] for words in self.sequences),
            photo=None if self.photo is None else self.photo[rows],
        )

    def without_photo(self) -> Features:
        return replace(self, photo=None)

    def tokens_alone(self) -> Features:
        return replace(self, ramps=self.ramps[:, :0], photo=None)

    def photo_alone(self) -> Features:
        no_tokens = sparse.csr_array(self.tokens.shape, dtype=np.float32)
        return replace(self, ramps=self.ramps[:, :0], tokens=no_tokens)


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    """The rows in parts whose features are small enough to copy."""
    return np.split(rows, range(_CHUNK_ROWS, len(rows), _CHUNK_ROWS))


def compute_features(preprocessor: Preprocessor, prepared: Prepared) -> Features:
    tokens = preprocessor.tokens
    dense = {"numbers": preprocessor.numbers, "ramps": preprocessor.ramps, "novelty": preprocessor.novelty}
    dense |= {f"words {n}": sequence for n, sequence in enumerate(preprocessor.sequences)}
    dense |= {} if preprocessor.photo is None else {"photo": preprocessor.photo}
    outputs = {"ids": tokens.ids, "lasts": tokens.lasts, "scales": tokens.scales, **dense}
    meanings = tokens.meanings.astype(np.float32)
    id_fields = np.zeros(meanings.shape[0], np.int32)
    # Arrays that grow in place: joining batches at the end would hold every feature twice.
    piles: dict[str, bytearray] = defaultdict(bytearray)
    for batch in evaluate(preprocessor.arguments, outputs, prepared):
        ids, scales = batch.pop("ids"), batch.pop("scales")
        cells = np.repeat(np.arange(scales.size), np.diff(batch.pop("lasts"), prepend=-1))
        bag, row = np.divmod(cells, scales.shape[1])
        id_fields[ids] = tokens.fields[bag]
        counts = sparse.csr_array((scales.ravel()[cells], (row, ids)), (scales.shape[1], len(id_fields))) @ meanings
        counts.sort_indices()
        batch |= {"counts": counts.data, "tokens": counts.indices.astype(np.int32), "sizes": np.diff(counts.indptr)}
        for name, array in batch.items():
            piles[name] += array.tobytes()
    whole = {name: np.frombuffer(piles[name], last.dtype).reshape(-1, *last.shape[1:]) for name, last in batch.items()}
    starts = np.r_[0, np.cumsum(whole["sizes"])].astype(sparse.get_index_dtype(maxval=len(whole["tokens"])))
    return Features(
        whole["numbers"],
        whole["ramps"],
        preprocessor.column_ramps,
        sparse.csr_array((whole["counts"], whole["tokens"], starts), (len(starts) - 1, meanings.shape[1])),
        preprocessor.vocabulary,
        (tokens.meanings * id_fields[:, None]).max(axis=0).toarray().ravel(),
        int(tokens.fields.max()) + 1,
        whole["novelty"],
        tuple(whole[f"words {n}"] for n in range(len(preprocessor.sequences))),
        whole.get("photo"),
    )
