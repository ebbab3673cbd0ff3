"""The head for ratings: the learners' chances of passing each star become calibrated chances of each rating."""

from dataclasses import dataclass

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.graph import flat, like, take
from shelfcast_exporter.heads.distribution import Signals

_SUREST = 0.999


def evidence(signals: Signals) -> Var:
    """Each of the learners' chances, its log odds, and the fields' opinions if there are any."""
    location = signals["location"]
    chances = op.clip(location, like(location, 1 - _SUREST), like(location, _SUREST))
    odds = op.log(op.div(chances, op.sub(like(location, 1), chances)))
    return op.concat([location, odds, *([signals["opinions"]] if "opinions" in signals else [])], axis=1)


@dataclass(frozen=True)
class Ratings:
    ratings: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    def answers(self, signals: Signals) -> dict[str, Var]:
        terms = op.cast(evidence(signals), to=np.float64)
        chances = op.softmax(op.gemm(terms, like(terms, self.weights), like(terms, self.intercepts)), axis=1)
        ratings = self.ratings.astype(np.float64)
        each = op.split(chances, axis=1, num_outputs=len(ratings))
        return {
            "prediction": take(ratings, op.arg_max(chances, axis=1, keepdims=0)),
            "expected": flat(op.matmul(chances, op.const(ratings[:, None]))),
            **{f"p_{rating}": flat(chance) for rating, chance in zip(self.ratings, each, strict=True)},
        }
