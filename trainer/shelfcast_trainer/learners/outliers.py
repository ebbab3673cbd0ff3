"""Tames the few wild values, such as a fee among prices or one giant order, that would move every forecast."""

import numpy as np

MOST_WILD = 5
"""At each end. More than that are a kind of product, which a model should learn."""
CHANCE = 0.02
"""How seldom a tail like the rest of the values would reach as far as a wild one."""
LEAST_GAP = np.log(5)


def winsorise(logs: np.ndarray) -> np.ndarray:
    """A value that lies far beyond where the tail should end is moved to that end."""
    return -_winsorise_top(-_winsorise_top(logs))


def _winsorise_top(logs: np.ndarray) -> np.ndarray:
    rank = min(MOST_WILD, len(logs) // 20) + 1
    if rank < 2:
        return logs
    falling = np.sort(logs)[::-1]
    # In an exponential tail, the values of ranks k and m lie `scale * log(m / k)` apart.
    lower_rank = max(5 * rank, len(logs) // 20)
    start, scale = falling[rank - 1], (falling[rank - 1] - falling[lower_rank - 1]) / np.log(lower_rank / rank)
    fence = start + max(scale * np.log(rank / CHANCE), LEAST_GAP)
    return np.where(logs > fence, start + scale * np.log(rank), logs)
