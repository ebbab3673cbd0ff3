"""Makes each row of a shop system's export stand by itself, as a table's rows must."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import pandas as pd

from shelfcast.columns import meanings
from shelfcast.columns.meanings import Meaning, pattern_of
from shelfcast.files.platforms import Family, layout_of
from shelfcast.files.table import FileTable

PARENT_COLUMN = "Parent"
"""Added where only their order tied variants to their product, since a table keeps no order."""
FIRST_ROW_ONLY = (
    (meanings.ORDER, meanings.STATUS | meanings.CANCELLED | meanings.SOLD_AT | meanings.CREATED_AT | meanings.LOCATION),
    (meanings.PARENT, meanings.PROSE | meanings.CATEGORY | meanings.BRAND | meanings.SUPPLIER),
)
"""What ties rows together, and the columns that they may leave to the first of them."""


def completed(table: FileTable) -> FileTable:
    """The table with the cells filled in that its layout leaves to another row, and no words among its amounts."""
    layout = layout_of(table.columns)
    if layout is None:
        return _with_families(table, family) if (family := _seeming_family(table)) else table
    no_amount = {name: words for each, words in layout.no_amount.items() for name in Meaning(each).among(table.columns)}

    def batches(wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        for batch in table.batches(wanted):
            words = {
                name: batch[name].str.fullmatch(no_amount[name], case=False) for name in no_amount if name in batch
            }
            yield batch.assign(**{name: batch[name].mask(found) for name, found in words.items()})

    plain = replace(table, batches=batches)
    return _with_families(plain, layout.family) if layout.family else plain


def _seeming_family(table: FileTable) -> Family | None:
    """In a layout that is not known: orders or products of several rows, whose first row alone fills a column."""
    for key_meaning, meaning in FIRST_ROW_ONLY:
        if (key := key_meaning.find(table.columns)) and (
            columns := [name for name in meaning.among(table.columns) if name != key]
        ):
            rows = next(table.batches([key, *columns]), pd.DataFrame(columns=[key, *columns])).dropna(subset=key)
            later = rows[rows[key].duplicated()]
            if shared := [
                name for name in columns if len(later) and later[name].isna().all() and rows[name].notna().any()
            ]:
                return Family("|".join(map(pattern_of, shared)), (pattern_of(key),))
    return None


def _with_families(table: FileTable, family: Family) -> FileTable:
    patterns = [family.starts[0]] if family.starts else family.keys
    keys = [name for pattern in patterns if (name := Meaning(pattern).find(table.columns))]
    shared = Meaning(family.shared).among(table.columns)
    added = [PARENT_COLUMN] if family.starts and not Meaning("parent").find(table.columns) else []

    def by_family(wanted: Sequence[str]) -> Iterator[tuple[pd.Series, pd.DataFrame]]:
        started = 0
        for batch in table.batches(list(dict.fromkeys([*keys, *wanted]))):
            if family.starts:
                families = started + (batch[keys[0]].str.strip().str.lower() == family.starts[1]).cumsum()
                started = families.max()
            else:
                families = batch[keys].bfill(axis=1).iloc[:, 0].str.removeprefix("id:")
            yield families.astype("str"), batch[list(wanted)]

    @cache
    def family_values() -> pd.DataFrame:
        return (
            pd.concat(batch.groupby(families).first() for families, batch in by_family(shared)).groupby(level=0).first()
        )

    def batches(wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        for families, batch in by_family([name for name in wanted if name not in added]):
            filled = {name: batch[name].fillna(families.map(family_values()[name])) for name in shared if name in batch}
            yield batch.assign(**filled, **dict.fromkeys(added, families))[list(wanted)]

    return replace(table, columns=[*table.columns, *added], batches=batches)
