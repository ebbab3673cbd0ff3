"""Dates: the day itself, for trends, and its place in the year, for seasons."""

from typing import Literal

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

YEAR = 365.2425
_CIRCLE_STEPS = 4096.0

Use = Literal["nothing", "trend", "season"]
"""What the learners get of a date. A season comes with the trend."""


def seasons(days: Var) -> Var:
    """`float64[3, rows]`: the year as a circle, and the day of the year."""
    years = op.unsqueeze(op.div(days, op.const(YEAR)), op.const([0]))
    into_year = op.sub(years, op.floor(years))
    circle = op.sin(op.add(op.mul(into_year, op.const(2 * np.pi)), op.const([[0.0], [np.pi / 2]])))
    # The last bit of a sine may depend on the processor and on the row's place in its batch, and a tree could tell.
    circle = op.div(op.round(op.mul(circle, op.const(_CIRCLE_STEPS))), op.const(_CIRCLE_STEPS))
    return op.concat([circle, into_year], axis=0)
