"""Tries the learners on rows that they have not seen."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from shelfcast.scoring.runtime import CORES
from shelfcast.settings import ModelSettings
from shelfcast_exporter.features import Features
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.linear import Ridge
from shelfcast_trainer.learners.sell_outs import fit_tobit_params
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.plan import Plan, search_space
from shelfcast_trainer.model_selection.splits import Fold, Split

TUNING_ROWS = 4000
"""Settings are compared on the first folds that hold out this many rows, three at most."""
WORTHWHILE_GAIN = 0.003
"""The share of the loss that a later setting must save."""
SIDE_BY_SIDE = min(CORES, 6)


@dataclass(frozen=True)
class Forecasts:
    """What the learners said of some of the dataset's rows."""

    rows: np.ndarray
    constant: np.ndarray
    """For each row, the average of the rows that its forecasts were learnt from."""
    has_photo: np.ndarray
    by_learner: Mapping[str, np.ndarray]

    def take(self, places: np.ndarray) -> Forecasts:
        by_learner = {name: forecast[places] for name, forecast in self.by_learner.items()}
        return Forecasts(self.rows[places], self.constant[places], self.has_photo[places], by_learner)


@dataclass(frozen=True)
class Trials:
    target: Target
    """With its Tobit parameters measured."""
    split: Split
    ridge: Ridge
    learners: Mapping[str, Learner]
    """Each with the settings that did best."""
    photo_learners: tuple[str, ...]
    held: Forecasts
    own: tuple[Forecasts, ...]
    """For each fold, of rows that it learnt from."""
    photo_alone: np.ndarray | None


class CrossValidator:
    """Fits learners fold by fold, side by side, and never the same one twice."""

    def __init__(self, features: Features, target: Target, folds: Sequence[Fold], tunes: bool = True) -> None:
        self._features, self._target, self._folds, self._tunes = features, target, folds, tunes
        held = np.cumsum([len(fold.held) for fold in folds])
        self._tuning_folds = min(int(np.searchsorted(held, TUNING_ROWS)) + 1, len(folds), 3)
        self._forecasts: dict[tuple[Learner, int], list[np.ndarray]] = {}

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
        """For the held rows of all folds."""
        return self._try([learner], len(self._folds))[0]

    def own_forecasts(self, learner: Learner, fold: int) -> np.ndarray:
        self._try([learner], fold + 1)
        return self._forecasts[learner, fold][1]

    def _try(self, candidates: Sequence[Learner], folds: int) -> list[np.ndarray]:
        def forecast(job: tuple[Learner, int]) -> list[np.ndarray]:
            learner, fold = job[0], self._folds[job[1]]
            fitted = learner.fit(self._features, self._target, fold.learn)
            return np.split(fitted.predict(self._features.take(np.r_[fold.held, fold.own])), [len(fold.held)])

        jobs = [
            (learner, n) for learner in candidates[::-1] for n in range(folds) if (learner, n) not in self._forecasts
        ]
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            self._forecasts |= zip(jobs, pool.map(forecast, jobs), strict=True)
        return [np.concatenate([self._forecasts[learner, n][0] for n in range(folds)]) for learner in candidates]


def run_trials(
    features: Features,
    has_photo: np.ndarray,
    target: Target,
    split: Split,
    plan: Plan,
    settings: ModelSettings,
    begin: Callable[[str], None],
) -> Trials:
    attributes = features.without_photo()
    begin("linear")
    for _ in range(3 if target.is_censored else 0):
        forecasts = CrossValidator(attributes, target, split.folds).forecasts(Ridge())
        target = replace(target, tobit_params=fit_tobit_params(target.take(split.held), forecasts))
    validator = CrossValidator(attributes, target, split.folds, plan.tunes)
    ridge = validator.best(validator.best(Ridge().variants("token_penalty")).variants("ramp_penalty"))
    learners: dict[str, Learner] = {"linear": ridge}
    for method in plan.learners if settings.inputs != "photo" else ():
        if method != "linear":
            begin(method)
            partner = validator.forecasts([*learners.values()][-1]) if len(plan.learners) > 1 else None
            learners[method] = validator.best(search_space(method, attributes, target, ridge, settings.seed), partner)
            validator.forecasts(learners[method])
    tried = {name: (validator, learner) for name, learner in learners.items()}

    photo_alone = None
    if features.photo is not None:
        # Only smooth learners see photos: a tree would jump at a decoder's noise.
        begin("photos")
        validator = CrossValidator(features, target, split.folds, plan.tunes)
        tried["linear with photos"] = validator, validator.best(ridge.variants("photo_penalty"))
        if settings.inputs == "photo" and {"mlp", "gru"} & set(plan.learners):
            networks = search_space("mlp", features, target, ridge, settings.seed)
            tried["mlp with photos"] = validator, validator.best(networks)
        validator = CrossValidator(features.photo_alone(), target, split.folds, plan.tunes)
        photo_alone = validator.forecasts(validator.best(Ridge().variants("photo_penalty")))

    averages = np.array([target.take(fold.learn).average() for fold in split.folds])
    constant = np.repeat(averages, [len(fold.held) for fold in split.folds], axis=0)
    held = {name: validator.forecasts(learner) for name, (validator, learner) in tried.items()}

    def own_forecasts(fold: int) -> Forecasts:
        rows = split.folds[fold].own
        by_learner = {name: validator.own_forecasts(learner, fold) for name, (validator, learner) in tried.items()}
        return Forecasts(rows, np.tile(averages[fold], (len(rows), 1)), has_photo[rows], by_learner)

    return Trials(
        target=target,
        split=split,
        ridge=ridge,
        learners={name: learner for name, (_, learner) in tried.items()},
        photo_learners=tuple(name for name in tried if name not in learners),
        held=Forecasts(split.held, constant, has_photo[split.held], held),
        own=tuple(map(own_forecasts, range(len(split.folds)))),
        photo_alone=photo_alone,
    )
