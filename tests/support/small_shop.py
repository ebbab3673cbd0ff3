"""Small shops for the tests of labels and leaks: tables from frames, and settings from keywords."""

import pandas as pd
import tomlkit

from shelfcast.database import connect, write_table
from shelfcast.settings import read_settings

SOURCES = {
    "sales": {"product": "sku", "time": "sold_at", "units": "quantity", "price": "unit_price"},
    "receipts": {"product": "sku", "time": "received_on", "units": "quantity"},
    "stock": {"product": "sku", "time": "counted_on", "units": "on_hand", "location": "location"},
}


def set_up(folder, url, tables, sources=None, **model):
    """Load the tables and write settings with one model, "m", on the table "catalog"."""
    engine = connect(url, folder, create=True)
    for name, frame in tables.items():
        write_table(engine, name, [frame], "replace")
    sections = {name: {"table": name, **SOURCES[name]} for name in SOURCES if name in tables} | (sources or {})
    models = {"m": {"task": "sell_through", "table": "catalog", "id": "sku", **model}}
    (folder / "shelfcast.toml").write_text(tomlkit.dumps({"database": url, "models": models, **sections}))
    return read_settings(folder / "shelfcast.toml")


def lines(columns, *rows):
    """A frame from rows. Its second column holds times."""
    frame = pd.DataFrame(rows, columns=columns.split())
    return frame.assign(**{frame.columns[1]: pd.to_datetime(frame.iloc[:, 1], format="ISO8601")})


def sales(*rows):
    """Order lines, in a history that postage stretches from 1 January to 30 June 2024."""
    postage = [("POST", "2024-01-01", 1, 3.0), ("POST", "2024-06-30", 1, 3.0)]
    return lines("sku sold_at quantity unit_price", *postage, *((*row, 10.0)[:4] for row in rows))


def receipts(*rows):
    return lines("sku received_on quantity", *rows)


def stock(*rows):
    return lines("sku counted_on on_hand location", *rows)


def by_id(frame, *columns):
    """{id: (values...)} with dates as text and None for what is missing."""
    shown = frame.assign(**{name: frame[name].dt.strftime("%Y-%m-%d") for name in frame.select_dtypes("datetime")})
    values = shown[list(columns)].astype(object)
    return dict(
        zip(frame.iloc[:, 0], values.where(values.notna(), None).itertuples(index=False, name=None), strict=True)
    )
