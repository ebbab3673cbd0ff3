"""What a model learns from and what it scores: its products, their labels, and a count of the rows left out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shelfcast.columns.meanings import RETIRED_STATUS
from shelfcast.columns.values import CellError, days, numbers
from shelfcast.data.catalog import as_text, has_status, read_catalog
from shelfcast.data.launch_prices import with_launch_prices
from shelfcast.data.profile import SalesProfile
from shelfcast.data.trade_profile import profile_trade
from shelfcast.data.variants import find_variants
from shelfcast.database import connect, explained
from shelfcast.errors import InputError
from shelfcast.sales.calendar_days import day_number
from shelfcast.sales.labels import Labels, build_labels, label_columns
from shelfcast.sales.notes import notes_on
from shelfcast.sales.series import WeeklySeries
from shelfcast.sales.status import Status, statuses
from shelfcast.sales.trade import Trade
from shelfcast.sales.weekly_labels import build_weekly_labels
from shelfcast.settings import ModelSettings, Settings

FEWEST_LABELS = 20


@dataclass(frozen=True)
class Dataset:
    name: str
    settings: ModelSettings
    folder: Path
    """Where relative photo paths start."""
    id: str
    """The column that names a product: the level, where there is one."""
    products: pd.DataFrame
    """Every row to score, ordered by id."""
    rows: pd.DataFrame
    """The products with a usable label. The six arrays below are aligned with them."""
    ids: np.ndarray
    target: np.ndarray
    sold_out: np.ndarray
    times: np.ndarray | None
    groups: np.ndarray | None
    bought: np.ndarray
    """The quantity chosen before the launch, NaN where it is not known. It hints at the demand behind a sell-out."""
    candidates: tuple[str, ...]
    """The columns that may be features."""
    rows_read: int
    dropped: dict[str, int]
    notes: tuple[str, ...] = ()
    sales: SalesProfile | None = None
    trading: pd.DataFrame | None = None
    """With labels from sales, aligned with `products`: each one's stage, and its sales and stock to date."""
    deleted: pd.DataFrame | None = None
    """The `id` and labels of launches that have left the catalog, where the rest sold better than they did."""
    series: WeeklySeries | None = None
    """For a weekly model. Its target is then each product's mean units a week and location, while on sale."""
    status: np.ndarray | None = None
    """For a model of demand, aligned with `products`: the text of each one's `Status`."""

    @property
    def launch_column(self) -> str | None:
        """With labels from sales, the candidate that holds the launch date."""
        return _time_column(self.settings) if self.settings.labels_from_sales else None

    @property
    def unlaunched(self) -> np.ndarray:
        """Which of the products have not launched. With a ready target, those that have none."""
        if self.settings.target:
            return np.isnan(numbers(self.products[self.settings.target]))
        return np.asarray(self.status == Status.UNLAUNCHED)


def read_dataset(settings: Settings, name: str, trade: Trade | None = None) -> Dataset:
    try:
        return _read_dataset(settings, name, trade or Trade(settings))
    except CellError as error:
        raise InputError(f"models.{name}: {error}") from None


def _read_dataset(settings: Settings, name: str, trade: Trade) -> Dataset:
    model, place = settings.model(name), f"models.{name}"
    engine = connect(settings.database, settings.folder)
    with explained(place):
        catalog = read_catalog(engine, model, place, settings)
    build = build_weekly_labels if model.definition.by_week else build_labels
    labels = build(trade, model, catalog) if model.labels_from_sales else None

    id_column, target = model.level or model.id, model.target or "units"
    notes = list(notes_on(trade, catalog.positions.index)) if labels else []
    trading, deleted = (labels.trading, labels.deleted) if labels else (None, None)
    if deleted is not None:
        notes.append(
            f"{len(deleted):,} slow launches have sales but have left the catalog. They still count in training."
        )
    if model.level:
        notes.append(f'{len(catalog.positions):,} rows were summed into {len(catalog.products):,} by "{model.level}".')
    status: np.ndarray | None
    if labels:
        products = _with_labels(catalog.products, labels, model, place)
        unusable, status = labels.unusable, labels.status
        notes += _replaced_columns(catalog.products, model)
    else:
        products = catalog.products
        unusable = _unusable_targets(numbers(products[target]), model)
        status = statuses(unusable["no target"]) if model.definition.before_launch else None

    usable = ~np.any(list(unusable.values()), axis=0)
    candidates, rows = _candidates(products, model), products
    if trading is not None:
        unlisted = [column for column in candidates if column not in (*model.keep, *model.ignore)]
        rows, repriced = with_launch_prices(products, unlisted, trading)
        notes += repriced
    rows = rows if usable.all() else rows[usable].reset_index(drop=True)
    ids = as_text(rows[id_column]).to_numpy(object)
    if scale := model.definition.scale:
        rows = rows.assign(**{target: _whole_steps(rows[target], scale, ids, place)})
    groups = _groups(rows[model.group], ids) if model.group else None
    if groups is None and (variants := find_variants(rows, id_column, candidates, model.ignore)):
        groups, notes = variants.groups, [*notes, variants.note]
    dropped = catalog.dropped | {reason: int(found.sum()) for reason, found in unusable.items()}
    sold_out, time = "sold_out" if trading is not None else model.sold_out, _time_column(model)
    return Dataset(
        name=name,
        settings=model,
        folder=settings.folder,
        id=id_column,
        products=products,
        rows=rows,
        ids=ids,
        target=numbers(rows[target]),
        sold_out=numbers(rows[sold_out]) > 0 if sold_out else np.zeros(len(rows), bool),
        times=days(rows[time]) if time else None,
        groups=groups,
        bought=_bought(products, trading, model)[usable],
        candidates=candidates,
        rows_read=catalog.rows_read,
        dropped={reason: count for reason, count in dropped.items() if count},
        notes=tuple(notes),
        sales=profile_trade(trade, with_plans=model.definition.by_week) if labels else None,
        trading=trading,
        deleted=deleted,
        series=labels.series if labels else None,
        status=None if status is None else _with_ended(status, products, trade),
    )


def _time_column(model: ModelSettings) -> str | None:
    return model.time or ("launched_on" if model.labels_from_sales and not model.definition.by_week else None)


def _with_ended(status: np.ndarray, products: pd.DataFrame, trade: Trade) -> np.ndarray:
    """A product has also ended if the catalog says so: by its status, or by its date in `ends` of [report]."""
    has_ended = has_status(products, RETIRED_STATUS)
    if (ends := trade.settings.report.ends) in products:
        has_ended = has_ended | (days(products[ends]) < day_number(trade.now))
    return np.where(has_ended, Status.ENDED.value, status)


def _bought(products: pd.DataFrame, trading: pd.DataFrame | None, model: ModelSettings) -> np.ndarray:
    planned = numbers(products[model.buy]) if model.buy else np.full(len(products), np.nan)
    bought = np.where(planned > 0, planned, np.nan if trading is None else trading["opening"])
    return np.where(bought > 0, bought, np.nan)


def _unusable_targets(target: np.ndarray, model: ModelSettings) -> dict[str, np.ndarray]:
    found = {"no target": np.isnan(target)}
    if rule := model.definition.unusable:
        found[rule[0]] = target <= rule[1]
    return found


def _whole_steps(ratings: pd.Series, scale: tuple[int, int], ids: np.ndarray, place: str) -> np.ndarray:
    given = numbers(ratings)
    if len(outside := np.flatnonzero((given < scale[0]) | (given > scale[1]))):
        raise InputError(
            f'{place}: column "{ratings.name}" must hold ratings from {scale[0]} to {scale[1]}, but id '
            f"{ids[outside[0]]!r} has {given[outside[0]]:g}. Correct it, or rescale the column in a query."
        )
    return np.floor(given + 0.5).astype(int)


def _with_labels(products: pd.DataFrame, labels: Labels, model: ModelSettings, place: str) -> pd.DataFrame:
    roles = {model.id, model.level, model.group, model.buy, model.compare_within}
    if taken := [column for column in label_columns(model) if column in roles]:
        raise InputError(f'{place}: column "{taken[0]}" has the name of a label. Rename it in a query.')
    if model.time:
        products = products.assign(**{model.time: labels.columns["launched_on"]})
    return pd.concat([products.drop(columns=labels.columns.columns, errors="ignore"), labels.columns], axis=1)


def _replaced_columns(products: pd.DataFrame, model: ModelSettings) -> list[str]:
    return [
        f'The column "{column}" gave way to the label of that name.'
        + ' To launch products on its dates, set time = "launched_on".' * (column == "launched_on" and not model.time)
        for column in label_columns(model)
        if column in products and column != model.time
    ]


def _groups(column: pd.Series, ids: np.ndarray) -> np.ndarray:
    """A row without a group is a group of its own."""
    groups = as_text(column).to_numpy(object)
    return np.where(groups == "", ids, groups)


def _candidates(products: pd.DataFrame, model: ModelSettings) -> tuple[str, ...]:
    taken = {model.id, model.level, model.target, model.group, model.buy, model.sold_out, model.replaces}
    if model.labels_from_sales:
        taken |= set(label_columns(model)) - {_time_column(model)}
    return tuple(column for column in products.columns if column not in taken)
