"""How far tonight's products have moved from the rows that a model learnt from."""

import numpy as np
import pandas as pd

from shelfcast.data.profile import ColumnProfile, Profile
from shelfcast.data.profiling import Cells, bin_shares, filled_cells


def measure_drift(normal: Profile, cells: Cells) -> pd.DataFrame:
    """A row for each input that the profile knows, with the columns of `shelfcast_drift`."""
    measured = []
    for each, column in cells.items():
        before = normal.column(each.label)
        if before is not None and before.kind == each.kind and each.kind != "date" and len(column):
            filled = filled_cells(column)
            shift = _shift(before, normal.rows, filled) if before.shares and len(filled) else np.nan
            measured.append((each.label, len(column), shift, before.filled, len(filled) / len(column)))
    return pd.DataFrame(measured, columns=["input", "products", "shift", "filled_before", "filled_now"])


def _shift(before: ColumnProfile, rows_before: int, filled: pd.Series) -> float:
    """The population stability index, less what sampling alone could give: its mean and two deviations."""
    then, now = np.array(before.shares), bin_shares(before, filled)
    half_a_row = 0.5 / len(filled)
    index = np.sum((now - then) * np.log((now + half_a_row) / (then + half_a_row)))
    freedom = np.count_nonzero(then) - 1
    by_chance = (freedom + 2 * np.sqrt(2 * freedom)) * (1 / len(filled) + 1 / (rows_before * before.filled))
    return max(float(index - by_chance), 0.0)
