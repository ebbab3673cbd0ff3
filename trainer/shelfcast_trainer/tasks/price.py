"""The going price of a product."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from shelfcast.data.dataset import Dataset
from shelfcast_exporter.heads.distribution import Distribution
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection import amounts, calibration
from shelfcast_trainer.model_selection.blend import Weights
from shelfcast_trainer.model_selection.holdout import Evaluation, Holdout
from shelfcast_trainer.model_selection.replay import TabularReplay
from shelfcast_trainer.model_selection.trials import Trials
from shelfcast_trainer.pipeline import TabularTask, make_target


def _target(dataset: Dataset) -> Target:
    return make_target(dataset, np.log1p(dataset.target[:, None]))


def _evaluate(
    dataset: Dataset,
    encoded: Encoded,
    trials: Trials,
    weights: Weights,
    held: Holdout,
    rivals: Mapping[str, np.ndarray],
) -> Evaluation:
    return amounts.evaluate(dataset, encoded, trials.target, held, rivals, partial(_price_head, dataset))


def _price_head(dataset: Dataset, held: Holdout) -> Distribution:
    least = float(np.quantile(dataset.target, 0.001)) / 2
    return calibration.fit_distribution([(held.signals, held.target)], least, dataset.settings.service_level)


train = TabularTask(_target, _evaluate).train
replay = TabularReplay(amounts.measure)
