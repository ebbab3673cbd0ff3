"""Dates: the day itself, for trends, and its place in the year, for seasons."""

from typing import Literal

import numpy as np
import spox.opset.ai.onnx.v18 as op
from spox import Var

from shelfcast_exporter.graph import constant

YEAR = 365.2425
_CIRCLE_STEPS = 4096.0

Use = Literal["nothing", "trend", "season"]
"""What the learners get of a date. A season comes with the trend."""


def seasons(days: Var) -> Var:
    """`float64[3, rows]`: the year as a circle, and the day of the year."""
    years = op.unsqueeze(op.div(days, constant(YEAR)), constant([0]))
    into_year = op.sub(years, op.floor(years))
    circle = op.sin(op.add(op.mul(into_year, constant(2 * np.pi)), constant([[0.0], [np.pi / 2]])))
    # The last bit of a sine may depend on the processor and on the row's place in its batch, and a tree could tell.
    circle = op.div(op.round(op.mul(circle, constant(_CIRCLE_STEPS))), constant(_CIRCLE_STEPS))
    return op.concat([circle, into_year], axis=0)
