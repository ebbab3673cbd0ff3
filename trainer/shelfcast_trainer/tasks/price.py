"""The going price of a product."""

import numpy as np

from shelfcast.data.dataset import Dataset
from shelfcast_trainer.features.encoding import Encoded
from shelfcast_trainer.learners.target import Target
from shelfcast_trainer.model_selection.amounts import AmountFitter, measure
from shelfcast_trainer.model_selection.replay import TabularReplay
from shelfcast_trainer.model_selection.trials import Trials
from shelfcast_trainer.pipeline import TabularTask, make_target

OWN_MARGIN = 1.05
"""Tighter than for demand, since most of the products that a price model scores are its own rows."""


def _target(dataset: Dataset) -> Target:
    return make_target(dataset, np.log1p(dataset.target[:, None]))


def _head_fitter(dataset: Dataset, encoded: Encoded, trials: Trials) -> AmountFitter:
    return AmountFitter(
        dataset, encoded, trials, least=float(np.quantile(dataset.target, 0.001)) / 2, own_margin=OWN_MARGIN
    )


train = TabularTask(_target, _head_fitter).train
replay = TabularReplay(measure)
