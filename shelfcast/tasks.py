"""The tasks, one row each. Code that differs by task reads a field here, and never asks for a task by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

type Unit = Literal["money", "units", "stars"]


@dataclass(frozen=True)
class Metric:
    """A field of `Scores`, as a leaderboard shows it."""

    field: str
    title: str
    form: str


@dataclass(frozen=True)
class Task:
    name: str
    """Also the name of its module in the trainer's `tasks`."""
    unit: Unit
    outputs: tuple[str, ...]
    """The answers that every model of the task gives. Its head may add more."""
    metrics: tuple[Metric, ...]
    """Models are ranked by the first."""
    point: str = "prediction"
    """The output whose errors are compared, and whose changes `--explain` reports."""
    log_floor: float | None = None
    """Where errors and effects are ratios, the least answer that has percentages. Otherwise they are differences."""
    settings: frozenset[str] = frozenset()
    """Those that only some tasks take."""
    from_sales: bool = False
    """Without a `target`, its labels come from [sales]."""
    before_launch: bool = False
    """It forecasts products before they launch, so what is written afterwards is a leak."""
    by_week: bool = False
    """It forecasts weekly series, and each answer is a list with a figure for each coming week."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """For the settings whose default is not the usual one."""
    unusable: tuple[str, float] | None = None
    """Why a target cannot be learnt from, and the greatest such value."""
    scale: tuple[int, int] | None = None
    """Where targets are rounded to whole steps, the least and the greatest that are allowed."""


RANGE = ("prediction", "expected", "low", "high")
RATIO_METRICS = (Metric("error", "RMSLE", ".3f"), Metric("r2", "R²", "z.3f"), Metric("wape", "WAPE", ".1%"))

SELL_THROUGH = Task(
    name="sell_through",
    unit="units",
    outputs=(*RANGE, "p_flop", "p_hit", "recommended_buy", "sell_through", "p_sell_out"),
    metrics=RATIO_METRICS,
    log_floor=0.5,
    settings=frozenset(
        {"level", "weeks", "quiet_weeks", "known_weeks", "compare_within", "buy", "service_level", "sold_out"}
    ),
    from_sales=True,
    before_launch=True,
    unusable=("negative units", -1e-300),
)
PRICE = Task(
    name="price",
    unit="money",
    outputs=RANGE,
    metrics=RATIO_METRICS,
    log_floor=0.01,
    unusable=("a price of 0 or less", 0),
)
RATING = Task(
    name="rating",
    unit="stars",
    outputs=("prediction", "expected"),
    metrics=(
        Metric("error", "log loss", ".3f"),
        Metric("accuracy", "accuracy", ".1%"),
        Metric("macro_f1", "macro-F1", ".3f"),
    ),
    point="expected",
    scale=(0, 10),
)
WEEKLY = Task(
    name="weekly",
    unit="units",
    outputs=RANGE,
    metrics=(Metric("error", "quantile loss", ".3f"), Metric("wape", "WAPE", ".1%")),
    log_floor=0.5,
    settings=frozenset({"weeks", "service_level", "country", "replaces"}),
    from_sales=True,
    by_week=True,
    defaults={"weeks": 13, "service_level": 0.9},
)

TASKS = {task.name: task for task in (SELL_THROUGH, PRICE, RATING, WEEKLY)}
