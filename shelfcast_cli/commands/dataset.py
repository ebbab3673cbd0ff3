"""`shelfcast dataset`: the rows and labels that a model would train on."""

from pathlib import Path

import typer

from shelfcast.data.dataset import read_dataset
from shelfcast.files import write_file
from shelfcast.settings import Settings


def write_dataset(settings: Settings, model: str, out: Path) -> None:
    dataset = read_dataset(settings, model)
    launch_dates = dict.fromkeys(("launched_on", dataset.launch_column), "date32[pyarrow]")
    write_file(out, [dataset.rows.astype(launch_dates) if dataset.launch_column else dataset.rows])
    typer.echo(f"{model}: wrote {len(dataset.rows):,} of {dataset.rows_read:,} rows to {out}.")
    for reason, count in dataset.dropped.items():
        typer.echo(f"  Left out {count:,}: {reason}.")
    for note in dataset.notes:
        typer.echo(f"  {note}")
