"""Statistics of rows in which NaN marks a gap. NumPy's nanmedian is many times slower, and warns of empty rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def filled(rows: Floats) -> Integers:
    counts: Integers = np.isfinite(rows).sum(axis=1)
    return counts


def quantile(rows: Floats, share: float, round_down: bool = False) -> Floats:
    """Between two values it is their mean, or the lower. That of an empty row is NaN."""
    ordered = np.sort(rows, axis=1)
    place = share * np.maximum(filled(rows) - 1, 0)
    each = np.arange(len(rows))
    below: Floats = ordered[each, np.floor(place).astype(int)]
    above: Floats = ordered[each, np.ceil(place).astype(int)]
    return below if round_down else (below + above) / 2


def push(rows: Floats, which: Mask, values: Floats) -> None:
    """Appends to the chosen rows, which drop their oldest value."""
    rows[which, :-1] = rows[which, 1:]
    rows[which, -1] = values[which]
