"""What series share, and the model knows by name: the product, the location, and the groups that move together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from spox import Var

from shelfcast.columns import values
from shelfcast.sales.series import WeeklySeries
from shelfcast.scoring.manifest import Input
from shelfcast_exporter.arrays import Array
from shelfcast_exporter.encoders import category
from shelfcast_exporter.graph import evaluate_texts, look_up, spread_rows

MOST_VALUES = 10_000
"""Of a key. Only the best sellers' are kept."""
MOST_GROUPS, MOST_TRIED = 2, 12
LEAST_CORRELATION = 0.01
SAMPLE_SERIES, SAMPLE_WEEKS = 5000, 104


@dataclass(frozen=True)
class Key:
    spec: Input | None
    """None for the location of a shop that has none."""
    hashes: np.ndarray
    codes: np.ndarray
    """For each series: its value's place among the hashes, from 1, or 0."""

    @classmethod
    def fit(cls, spec: Input | None, texts: pa.Array, series: WeeklySeries) -> Key:
        distinct = texts.dictionary_encode()
        own = evaluate_texts(category.hash_values, distinct.dictionary)[distinct.indices.to_numpy()]
        sold = pd.Series(np.nansum(series.units, axis=1)).groupby(own).sum()
        hashes = sold[sold > 0].nlargest(MOST_VALUES).index
        return cls(spec, hashes.to_numpy(), hashes.get_indexer(own) + 1)

    def fragment(self, utf8: Var) -> Array:
        found = look_up(category.hash_values(utf8), self.hashes, np.arange(1, len(self.hashes) + 1))
        return Array(found).astype(np.float64).reshape(-1, 1)


def choose_groups(inputs: Sequence[Input], products: pd.DataFrame, series: WeeklySeries) -> list[Key]:
    """The category columns within which series' weeks rise and fall together most."""
    described = products.reindex(series.keys["id"])
    columns = (_as_group(spec, products[spec.column]) for spec in inputs if not spec.key)
    plain = list(filter(None, columns))[:MOST_TRIED]
    keys = [Key.fit(spec, values.texts(described[spec.column], spec.numeric), series) for spec in plain]
    rows = spread_rows(len(series), SAMPLE_SERIES)
    roots = pd.DataFrame(np.sqrt(np.where(series.out_of_stock[rows], np.nan, series.units[rows])[:, -SAMPLE_WEEKS:]))
    moves = roots.sub(roots.mean(axis=1), axis=0).div(roots.std(axis=1) + 1e-6, axis=0)
    moves = (moves - moves.mean()).fillna(0)
    of_product = moves.groupby(series.keys["id"].to_numpy()[rows]).transform("sum")

    def correlation(key: Key) -> float:
        """With the other products of the group."""
        groups = moves.groupby(key.codes[rows])
        others = ((groups.transform("sum") - of_product) / groups.transform("count")).to_numpy()
        return float((others * moves.to_numpy()).mean() / (others.std() + 1e-6))

    scored = sorted(((correlation(key), place) for place, key in enumerate(keys) if len(key.hashes) > 1), reverse=True)
    return [keys[place] for score, place in scored[:MOST_GROUPS] if score > LEAST_CORRELATION]


def _as_group(spec: Input, column: pd.Series) -> Input | None:
    """Whole numbers that many products share may be the codes of departments."""
    if spec.kind == "number" and not np.any(values.numbers(column) % 1 > 0) and column.nunique() <= len(column) / 2:
        return Input(name=f"{spec.name} (group)", column=spec.column, kind="category", numeric=True)
    return spec if spec.kind == "category" else None
