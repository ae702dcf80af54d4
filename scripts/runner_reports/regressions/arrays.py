"""Statistics of rows in which NaN marks a gap. NumPy's nanmedian is many times slower, and warns of empty rows."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def filled(rows: Floats) -> Integers:
    """How many values each row has."""
    counts: Integers = np.isfinite(rows).sum(axis=1)
    return counts


def inner_ends(rows: Floats, below: Integers, above: Integers) -> tuple[Floats, Floats]:
    """Each row's lowest and highest value, after leaving out so many at each end. Both are NaN for an empty row."""
    ordered, each = np.sort(rows, axis=1), np.arange(len(rows))
    return ordered[each, below], ordered[each, filled(rows) - 1 - above]


def median(rows: Floats) -> Floats:
    half = np.maximum(filled(rows) - 1, 0) // 2
    low, high = inner_ends(rows, half, half)
    return (low + high) / 2


def spread(rows: Floats) -> Floats:
    """The range of each row, without a tenth of its values at each end.

    A disturbed measurement is nearly always a slow one, so the count is rounded at the top, and rounded down at the
    bottom. Of five values, only the highest is left out.
    """
    low, high = inner_ends(rows, filled(rows) // 10, (filled(rows) + 5) // 10)
    return high - low


def push(rows: Floats, which: Mask | int, values: Floats | float) -> None:
    """Appends one value to each of the chosen rows, which drop their oldest."""
    rows[which, :-1] = rows[which, 1:]
    rows[which, -1] = values
