"""The words, pairs of words and categories that recur, numbered from the commonest so that they share the cache."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from shelfcast_exporter.graph import look_up, part

UNKNOWN = 0
MAX_TOKENS = 2**19
_MANY_TOKENS = 150_000


@dataclass(frozen=True)
class Vocabulary:
    """Token 0 is the unknown one."""

    keys: np.ndarray
    last_words: np.ndarray
    """For each token that is a pair, its second word's token. For the rest, 0."""

    @classmethod
    def fit(cls, batches: Iterable[Mapping[str, np.ndarray]]) -> Vocabulary:
        """A batch has "keys", and may have "pairs" for the first of them."""

        def occurrences(batch: Mapping[str, np.ndarray]) -> pa.Table:
            keys, pairs = batch["keys"], batch.get("pairs", batch["keys"][:0])
            return pa.table({"key": np.r_[keys, pairs], "word": np.r_[keys, keys[: len(pairs)]]})

        counted = pa.concat_tables(map(occurrences, batches)).group_by("key", use_threads=False)
        table = counted.aggregate([("word", "min"), ([], "count_all")])
        keys, words, counts = (table[name].to_numpy() for name in ("key", "word_min", "count_all"))
        fewest = 2 if np.sum(counts >= 2) <= _MANY_TOKENS else 3
        kept = np.flatnonzero(counts >= min(fewest, counts.max()))
        # A word is at least as common as its pairs, and comes before them.
        kept = kept[np.lexsort((keys[kept], keys[kept] != words[kept], -counts[kept]))][: MAX_TOKENS - 1]
        places = pc.index_in(words[kept], pa.array(keys[kept])).fill_null(-1).to_numpy()
        return cls(np.r_[0, keys[kept]], np.r_[0, np.where(keys[kept] != words[kept], places + 1, 0)])

    def ids(self, keys: Var) -> Var:
        return self._look_up(keys, self.last_words == 0)

    def with_pairs(self, ids: Var, pairs: Var) -> Var:
        """A known pair takes its second word's place and stands for both, which halves the work of summing."""
        if not self.last_words.any():
            return ids
        count = op.shape(pairs)
        longest = op.max([part(ids, stop=count), self._look_up(pairs, self.last_words > 0)])
        return op.concat([longest, part(ids, count)], axis=0)

    @property
    def meanings(self) -> sparse.csr_array:
        """For each id, the tokens that it stands for."""
        known, pairs = np.arange(1, len(self.keys)), np.flatnonzero(self.last_words)
        places = np.r_[known, pairs], np.r_[known, self.last_words[pairs]]
        return sparse.csr_array((np.ones(len(places[0]), np.int8), places), (len(self.keys),) * 2)

    def _look_up(self, keys: Var, among: np.ndarray) -> Var:
        tokens = np.flatnonzero(among[1:]) + 1
        return look_up(keys, self.keys[tokens], tokens, UNKNOWN)
