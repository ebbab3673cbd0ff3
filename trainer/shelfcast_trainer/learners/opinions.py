"""What each text and category says of a rating by itself. The head weighs titles and bodies star by star."""

from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.encoders.text.tokens import Table
from shelfcast_exporter.features import Features
from shelfcast_exporter.preprocessor import Preprocessor
from shelfcast_trainer.learners.learner import Learner
from shelfcast_trainer.learners.linear import Ridge, token_means
from shelfcast_trainer.learners.target import Target


@dataclass(frozen=True)
class Opinions:
    table: Table

    def predict(self, features: Features) -> np.ndarray:
        return features.sum_fields(self.table).astype(np.float32)

    def fragment(self, preprocessor: Preprocessor) -> Var:
        return op.cast(preprocessor.tokens.sum_fields(self.table), to=np.float32)


@dataclass(frozen=True)
class Polling(Learner):
    """For each field and each step between two ratings: its ridge effect, and its tokens' mean."""

    ridge: Ridge

    def seconds(self, features: Features, target: Target) -> float:
        return self.ridge.seconds(features, target)

    def fit(self, features: Features, target: Target, rows: np.ndarray) -> Opinions:
        effects, means = self.ridge.fit(features, target, rows).tokens, token_means(features, target, rows)[1]
        return Opinions(Table.beside(effects, Table.quantise(means)))
