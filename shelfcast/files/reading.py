"""Reads a table from a file in two passes: one to settle each column's spelling, and one to hand over the rows."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from shelfcast.errors import InputError
from shelfcast.files.exports import completed
from shelfcast.files.spellings import Hints
from shelfcast.files.survey import Kind, Reading, Survey
from shelfcast.files.table import FileTable, blaming

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON_LINES = (".jsonl", ".ndjson", ".json")


def open_file(path: Path, sheet: str | None = None) -> FileTable:
    """Find the file's columns. Each format's library is imported only for its own files."""
    suffix = path.suffix.lower()
    with blaming(path):
        if not path.is_file():
            raise InputError("there is no such file. Check the path.")
        if not path.stat().st_size:
            raise InputError("it is empty. Check the export that made it.")
        if suffix in WORKBOOKS:
            from shelfcast.files.excel import open_sheet

            return completed(open_sheet(path, sheet))
        if sheet is not None:
            raise InputError("only a workbook has sheets. Leave --sheet out.")
        if suffix in DELIMITED:
            from shelfcast.files.delimited import open_delimited

            return completed(open_delimited(path))
        if suffix in PARQUET:
            from shelfcast.files.parquet import open_parquet

            return open_parquet(path)
        if suffix in JSON_LINES:
            from shelfcast.files.json_lines import open_json_lines

            return open_json_lines(path)
        raise InputError("its ending names no format that is read. Use .csv, .tsv, .xlsx, .parquet or .jsonl.")


def typed_batches(table: FileTable, kinds: Mapping[str, Kind], hints: Hints) -> Iterator[pd.DataFrame]:
    """The named columns as their kinds, in at least one batch. The index holds the file's row numbers."""
    with blaming(table.path):
        readings = _settle(table, {name: kind for name, kind in kinds.items() if _is_spelled(table, name, kind)}, hints)

        def typed(batch: pd.DataFrame) -> pd.DataFrame:
            columns = {
                name: readings[name].apply(cells) if name in readings else cells for name, cells in batch.items()
            }
            return pd.DataFrame(columns, copy=False)

        batches = table.batches(list(kinds))
        yield typed(next(batches, pd.DataFrame(columns=list(kinds), dtype="str")))
        yield from map(typed, batches)


def _is_spelled(table: FileTable, name: str, kind: Kind) -> bool:
    if table.declared is None:
        return kind != "verbatim"
    stored = table.declared.field(name).type
    return kind in ("number", "date") and stored in (pa.string(), pa.large_string(), pa.string_view())


def _settle(table: FileTable, kinds: Mapping[str, Kind], hints: Hints) -> dict[str, Reading]:
    surveys = [Survey(table, name, kind, hints) for name, kind in kinds.items()]
    unsettled = [survey for survey in surveys if survey.trials]
    batches = table.batches([survey.name for survey in unsettled])
    while unsettled and (batch := next(batches, None)) is not None:
        for survey in unsettled:
            survey.see(batch[survey.name])
        unsettled = [survey for survey in unsettled if survey.trials]
    shown = {option for survey in surveys for option in survey.shows()}
    return {survey.name: survey.reading(shown, hints.options) for survey in surveys}
