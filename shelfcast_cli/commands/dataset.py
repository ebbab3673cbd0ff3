"""`shelfcast dataset`: the rows and labels, or the series, that a model would train on."""

from pathlib import Path

import typer

from shelfcast.data.dataset import read_dataset
from shelfcast.files import write_file
from shelfcast.scoring.weekly import CHUNK_SERIES, products_by_id, series_rows
from shelfcast.settings import Settings


def write_dataset(settings: Settings, model: str, out: Path) -> None:
    dataset = read_dataset(settings, model)
    if (series := dataset.series) is not None:
        products = products_by_id(dataset)[list(dataset.candidates)]
        chunks = (series.take(slice(start, start + CHUNK_SERIES)) for start in range(0, len(series) or 1, CHUNK_SERIES))
        write_file(out, (series_rows(chunk, dataset.settings.weeks, products, dataset.id) for chunk in chunks))
        typer.echo(f"{model}: wrote {len(series):,} series, as they stand before {series.first_week}, to {out}.")
    else:
        launch_dates = dict.fromkeys(("launched_on", dataset.launch_column), "date32[pyarrow]")
        write_file(out, [dataset.rows.astype(launch_dates) if dataset.launch_column else dataset.rows])
        typer.echo(f"{model}: wrote {len(dataset.rows):,} of {dataset.rows_read:,} rows to {out}.")
        for reason, count in dataset.dropped.items():
            typer.echo(f"  Left out {count:,}: {reason}.")
    for note in dataset.notes:
        typer.echo(f"  {note}")
