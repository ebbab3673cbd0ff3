"""Tries the learners on rows that they have not seen."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from exporter.features import Features
from shelfcast.runtime import CORES
from shelfcast.settings import ModelSettings
from trainer.learner import Recipe
from trainer.linear import Ridge
from trainer.plan import Plan, recipes
from trainer.sell_outs import with_surprise
from trainer.splits import Fold, Split
from trainer.target import Target

TUNING_ROWS = 4000
"""Settings are compared on the first folds that hold out this many rows, three at most."""
WORTHWHILE_GAIN = 0.003
"""The share of the loss that a later setting must save."""
SIDE_BY_SIDE = min(CORES, 6)

SomeRecipe = TypeVar("SomeRecipe", bound=Recipe)


@dataclass(frozen=True)
class Entrant:
    recipe: Recipe
    sees_photo: bool
    forecasts: np.ndarray
    """For the split's held rows."""


@dataclass(frozen=True)
class Trials:
    target: Target
    """With its surprise measured."""
    constant: np.ndarray
    """For each held row, the average of the rows that its fold learnt from."""
    ridge: Ridge
    entrants: dict[str, Entrant]
    photo_alone: np.ndarray | None

    @property
    def forecasts(self) -> dict[str, np.ndarray]:
        return {name: entrant.forecasts for name, entrant in self.entrants.items()}


class Bench:
    """Fits recipes fold by fold, side by side, and never the same one twice."""

    def __init__(self, features: Features, target: Target, folds: Sequence[Fold], tunes: bool = True) -> None:
        self._features, self._target, self._folds, self._tunes = features, target, folds, tunes
        held = np.cumsum([len(fold.held) for fold in folds])
        self._tuning_folds = min(int(np.searchsorted(held, TUNING_ROWS)) + 1, len(folds), 3)
        self._forecasts: dict[tuple[Recipe, int], np.ndarray] = {}

    def best(self, candidates: Sequence[SomeRecipe], partner: np.ndarray | None = None) -> SomeRecipe:
        """Judged alone, or mixed with the held-out forecasts of the `partner` that it will be blended with."""
        if not self._tunes or len(candidates) == 1:
            return candidates[0]
        tuning = self._target.take(np.concatenate([fold.held for fold in self._folds[: self._tuning_folds]]))
        best, least = candidates[0], np.inf
        for recipe, own in zip(candidates, self._try(candidates, self._tuning_folds), strict=True):
            blended = own if partner is None else (2 * own + partner[: len(own)]) / 3
            if (loss := tuning.losses(blended).mean() * (1 + recipe.toll)) < least * (1 - WORTHWHILE_GAIN):
                best, least = recipe, loss
        return best

    def forecasts(self, recipe: Recipe) -> np.ndarray:
        return self._try([recipe], len(self._folds))[0]

    def _try(self, candidates: Sequence[Recipe], folds: int) -> list[np.ndarray]:
        def forecast(job: tuple[Recipe, int]) -> np.ndarray:
            recipe, fold = job[0], self._folds[job[1]]
            return recipe.fit(self._features, self._target, fold.learn).predict(self._features.take(fold.held))

        jobs = [(recipe, n) for recipe in candidates[::-1] for n in range(folds) if (recipe, n) not in self._forecasts]
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            self._forecasts |= zip(jobs, pool.map(forecast, jobs), strict=True)
        return [np.concatenate([self._forecasts[recipe, n] for n in range(folds)]) for recipe in candidates]


def hold_trials(
    features: Features, target: Target, split: Split, plan: Plan, settings: ModelSettings, begin: Callable[[str], None]
) -> Trials:
    attributes = features.without_photo()
    begin("linear")
    for _ in range(3 if target.is_censored else 0):
        forecasts = Bench(attributes, target, split.folds).forecasts(Ridge())
        target = replace(target, surprise=with_surprise(target.take(split.held), forecasts).surprise)
    bench = Bench(attributes, target, split.folds, plan.tunes)
    ridge = bench.best(bench.best(Ridge().variants("token_penalty")).variants("ramp_penalty"))
    entrants = {"linear": Entrant(ridge, False, bench.forecasts(ridge))}
    for learner in plan.learners if settings.inputs != "photo" else ():
        if learner != "linear":
            begin(learner)
            partner = [*entrants.values()][-1].forecasts if len(plan.learners) > 1 else None
            recipe = bench.best(recipes(learner, attributes, target, ridge, settings.seed), partner)
            entrants[learner] = Entrant(recipe, False, bench.forecasts(recipe))

    photo_alone = None
    if features.photo is not None:
        # Only smooth learners see photos: a tree would jump at a decoder's noise.
        begin("photos")
        bench = Bench(features, target, split.folds, plan.tunes)
        with_photo: dict[str, Recipe] = {"linear": bench.best(ridge.variants("photo_penalty"))}
        if settings.inputs == "photo" and {"mlp", "gru"} & set(plan.learners):
            with_photo["mlp"] = bench.best(recipes("mlp", features, target, ridge, settings.seed))
        entrants |= {
            f"{name} with photos": Entrant(own, True, bench.forecasts(own)) for name, own in with_photo.items()
        }
        bench = Bench(features.photo_alone(), target, split.folds, plan.tunes)
        photo_alone = bench.forecasts(bench.best(Ridge().variants("photo_penalty")))

    constant = [np.tile(target.take(fold.learn).average(), (len(fold.held), 1)) for fold in split.folds]
    return Trials(target, np.concatenate(constant), ridge, entrants, photo_alone)
