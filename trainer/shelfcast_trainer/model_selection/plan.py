"""Decides what fits in `time_limit`. From estimates and not the clock, so the same data gives the same model."""

from collections.abc import Sequence
from dataclasses import dataclass

from shelfcast.settings import Method, ModelSettings
from shelfcast_exporter.features import Features
from shelfcast_trainer.learners import trees
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.target import Target

ROWS_FOR_ONE_FOLD = 5000
"""A fifth of fewer rows is too few to set the ranges by."""
RIDGE_TRIALS = 8
PLANNED_CORES = 2
PLANNED_SHARE = 0.6
"""Of the limit. The rest is for encoding and export, and for slower machines."""


@dataclass(frozen=True)
class Plan:
    folds: int
    tunes: bool
    learners: tuple[Method, ...]
    """Those that may enter the blend."""


def make_plan(features: Features, target: Target, settings: ModelSettings) -> Plan:
    """The most thorough plan that fits, or else the quickest."""
    wanted: tuple[Method, ...] = ("linear", "mlp", "trees") if settings.method == "auto" else (settings.method,)
    fewest = 1 if len(features) >= ROWS_FOR_ONE_FOLD else 3
    plans = [Plan(folds, tunes, wanted) for folds, tunes in ((5, True), (3, True), (3, False), (fewest, False))]
    if settings.method == "auto":
        plans += [Plan(fewest, False, ("linear", "mlp")), Plan(fewest, False, ("linear",))]
    seconds: dict[str, list[float]] = {
        method: [
            learner.seconds(features, target) for learner in search_space(method, features, target, Ridge(), seed=0)
        ]
        for method in wanted
        if method != "linear"
    }
    seconds["linear"] = [Ridge().seconds(features, target)] * RIDGE_TRIALS

    def cost(plan: Plan) -> float:
        each = [seconds[method] for method in {"linear", *plan.learners}]
        work = sum(sum(own) + plan.folds * max(own) if plan.tunes else (plan.folds + 1) * own[0] for own in each)
        return work / PLANNED_CORES

    return next((plan for plan in plans if cost(plan) <= PLANNED_SHARE * settings.time_limit), plans[-1])


def search_space(method: Method, features: Features, target: Target, ridge: Ridge, seed: int) -> Sequence[Learner]:
    """For a learner other than ridge, the settings worth trying, the usual one first."""
    if method == "trees":
        return trees.search_space(features, target, ridge, seed)
    from shelfcast_trainer.learners import mlp

    return mlp.search_space(features, ridge, seed)[: 1 if method == "gru" else None]
