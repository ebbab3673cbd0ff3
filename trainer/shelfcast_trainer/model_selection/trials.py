"""Tries the learners on rows that they have not seen."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from shelfcast.scoring.runtime import CORES
from shelfcast.settings import ModelSettings
from shelfcast_exporter.features import Features
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.sell_outs import with_tobit_params
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.plan import Plan, search_space
from shelfcast_trainer.model_selection.splits import Fold, Split

TUNING_ROWS = 4000
"""Settings are compared on the first folds that hold out this many rows, three at most."""
WORTHWHILE_GAIN = 0.003
"""The share of the loss that a later setting must save."""
SIDE_BY_SIDE = min(CORES, 6)


@dataclass(frozen=True)
class Candidate:
    learner: Learner
    sees_photo: bool
    forecasts: np.ndarray
    """For the split's held rows."""


@dataclass(frozen=True)
class Trials:
    target: Target
    """With its Tobit parameters measured."""
    constant: np.ndarray
    """For each held row, the average of the rows that its fold learnt from."""
    ridge: Ridge
    candidates: dict[str, Candidate]
    photo_alone: np.ndarray | None

    @property
    def forecasts(self) -> dict[str, np.ndarray]:
        return {name: candidate.forecasts for name, candidate in self.candidates.items()}


class CrossValidator:
    """Fits learners fold by fold, side by side, and never the same one twice."""

    def __init__(self, features: Features, target: Target, folds: Sequence[Fold], tunes: bool = True) -> None:
        self._features, self._target, self._folds, self._tunes = features, target, folds, tunes
        held = np.cumsum([len(fold.held) for fold in folds])
        self._tuning_folds = min(int(np.searchsorted(held, TUNING_ROWS)) + 1, len(folds), 3)
        self._forecasts: dict[tuple[Learner, int], np.ndarray] = {}

    def best[L: Learner](self, candidates: Sequence[L], partner: np.ndarray | None = None) -> L:
        """Judged alone, or mixed with the held-out forecasts of the `partner` that it will be blended with."""
        if not self._tunes or len(candidates) == 1:
            return candidates[0]
        tuning = self._target.take(np.concatenate([fold.held for fold in self._folds[: self._tuning_folds]]))
        best, least = candidates[0], np.inf
        for learner, own in zip(candidates, self._try(candidates, self._tuning_folds), strict=True):
            blended = own if partner is None else (2 * own + partner[: len(own)]) / 3
            if (loss := tuning.losses(blended).mean() * (1 + learner.scoring_penalty)) < least * (1 - WORTHWHILE_GAIN):
                best, least = learner, loss
        return best

    def forecasts(self, learner: Learner) -> np.ndarray:
        return self._try([learner], len(self._folds))[0]

    def _try(self, candidates: Sequence[Learner], folds: int) -> list[np.ndarray]:
        def forecast(job: tuple[Learner, int]) -> np.ndarray:
            learner, fold = job[0], self._folds[job[1]]
            return learner.fit(self._features, self._target, fold.learn).predict(self._features.take(fold.held))

        jobs = [
            (learner, n) for learner in candidates[::-1] for n in range(folds) if (learner, n) not in self._forecasts
        ]
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            self._forecasts |= zip(jobs, pool.map(forecast, jobs), strict=True)
        return [np.concatenate([self._forecasts[learner, n] for n in range(folds)]) for learner in candidates]


def run_trials(
    features: Features, target: Target, split: Split, plan: Plan, settings: ModelSettings, begin: Callable[[str], None]
) -> Trials:
    attributes = features.without_photo()
    begin("linear")
    for _ in range(3 if target.is_censored else 0):
        forecasts = CrossValidator(attributes, target, split.folds).forecasts(Ridge())
        target = replace(target, tobit_params=with_tobit_params(target.take(split.held), forecasts).tobit_params)
    validator = CrossValidator(attributes, target, split.folds, plan.tunes)
    ridge = validator.best(validator.best(Ridge().variants("token_penalty")).variants("ramp_penalty"))
    candidates = {"linear": Candidate(ridge, False, validator.forecasts(ridge))}
    for method in plan.learners if settings.inputs != "photo" else ():
        if method != "linear":
            begin(method)
            partner = [*candidates.values()][-1].forecasts if len(plan.learners) > 1 else None
            learner = validator.best(search_space(method, attributes, target, ridge, settings.seed), partner)
            candidates[method] = Candidate(learner, False, validator.forecasts(learner))

    photo_alone = None
    if features.photo is not None:
        # Only smooth learners see photos: a tree would jump at a decoder's noise.
        begin("photos")
        validator = CrossValidator(features, target, split.folds, plan.tunes)
        with_photo: dict[str, Learner] = {"linear": validator.best(ridge.variants("photo_penalty"))}
        if settings.inputs == "photo" and {"mlp", "gru"} & set(plan.learners):
            with_photo["mlp"] = validator.best(search_space("mlp", features, target, ridge, settings.seed))
        candidates |= {
            f"{name} with photos": Candidate(own, True, validator.forecasts(own)) for name, own in with_photo.items()
        }
        validator = CrossValidator(features.photo_alone(), target, split.folds, plan.tunes)
        photo_alone = validator.forecasts(validator.best(Ridge().variants("photo_penalty")))

    constant = [np.tile(target.take(fold.learn).average(), (len(fold.held), 1)) for fold in split.folds]
    return Trials(target, np.concatenate(constant), ridge, candidates, photo_alone)
