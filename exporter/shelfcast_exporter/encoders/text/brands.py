"""Fills in a blank brand from the title, by the words that go with one brand where it is filled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from scipy import sparse
from spox import Var

from shelfcast_exporter.encoders.text.bags import SALTS, Bags
from shelfcast_exporter.encoders.text.vocabulary import MAX_TOKENS, UNKNOWN, Vocabulary
from shelfcast_exporter.encoders.text.words import Words
from shelfcast_exporter.graph import part, running_total, take

SURE_ENOUGH = 0.6
"""Of the branded rows whose title has a word, the share that must have the same brand."""
_DOUBTERS = 2


@dataclass(frozen=True)
class Clues:
    ids: Var
    words: Var
    """The ids of the titles' words."""
    rows: Var
    """For each of those, its row."""
    places: Var
    """For each row, where its brand lies in `ids`."""

    @property
    def for_fitting(self) -> dict[str, Var]:
        return {"words": self.words, "rows": self.rows, "brands": take(self.ids, self.places)}


def find_clues(known: Bags, words: Words, titles: int, bag: int, rows: Var) -> Clues:
    """The titles are the first bags, and the brand is that `bag`."""
    ends = running_total(known.sizes)
    stop = take(ends, op.sub(op.mul(rows, op.const(titles)), op.const(1)))
    places = op.sub(part(ends, op.mul(rows, op.const(bag)), op.mul(rows, op.const(bag + 1))), op.const(1))
    return Clues(known.keys, part(known.keys, stop=stop), op.mod(part(words.cells, stop=stop), rows), places)


def recover(clues: Clues, seen: Iterable[Mapping[str, np.ndarray]], field: int, vocabulary: Vocabulary) -> Var:
    """The ids, with each blank brand filled in by its title's surest word. `seen` holds batches of `for_fitting`."""
    blank, meanings = vocabulary.id_of(SALTS[field]), vocabulary.meanings
    if blank == UNKNOWN:  # it could not be told from a new brand
        return clues.ids
    titles, brands = zip(*((_titles(batch, meanings), batch["brands"]) for batch in seen), strict=True)
    votes = _votes(sparse.vstack(titles, format="csr"), np.concatenate(brands), blank)
    of_words = take((meanings * votes).max(axis=1).toarray(), clues.words)

    given = take(clues.ids, clues.places)
    surest = op.scatter_elements(op.mul(given, op.const(0)), clues.rows, of_words, reduction="max")
    found = op.mod(surest, op.const(MAX_TOKENS))
    is_filled = op.and_(op.equal(given, op.const(blank)), op.greater(found, op.const(UNKNOWN)))
    return op.scatter_elements(clues.ids, clues.places, op.where(is_filled, found, given))


def _titles(batch: Mapping[str, np.ndarray], meanings: sparse.csr_array) -> sparse.csr_array:
    """`[rows, tokens]`, 1 where a title has the token."""
    ones, shape = np.ones(len(batch["words"]), np.int32), (len(batch["brands"]), meanings.shape[0])
    return (sparse.csr_array((ones, (batch["rows"], batch["words"])), shape) @ meanings).sign()


def _votes(titles: sparse.csr_array, brands: np.ndarray, blank: int) -> np.ndarray:
    """For each token, how sure it is of a brand and then that brand's id, as one number. 0 if it is sure of none."""
    rows = np.flatnonzero(brands != blank)
    together = titles.T @ sparse.csr_array((np.ones(len(rows)), (rows, brands[rows])), titles.shape)
    shares = together.max(axis=1).toarray() / (together.sum(axis=1) + _DOUBTERS)
    return np.where(shares >= SURE_ENOUGH, (1000 * shares).astype(np.int64) * MAX_TOKENS + together.argmax(axis=1), 0)
