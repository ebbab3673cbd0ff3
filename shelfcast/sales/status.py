"""Where a product stands in its life, as the predictions table shows it."""

from enum import StrEnum

import numpy as np

QUIET_WEEKS = 13
"""A product has ended once it has sold nothing for this long, and has nothing in stock or on order."""


class Status(StrEnum):
    UNLAUNCHED = "unlaunched"
    IN_WINDOW = "in its window"
    ESTABLISHED = "established"
    ENDED = "ended"


def statuses(
    unlaunched: np.ndarray, in_window: np.ndarray | bool = False, ended: np.ndarray | bool = False
) -> np.ndarray:
    """The first that applies to each product, as text."""
    applies = np.broadcast_arrays(unlaunched, in_window, ended)
    return np.select(applies, [Status.UNLAUNCHED, Status.IN_WINDOW, Status.ENDED], Status.ESTABLISHED).astype(object)
