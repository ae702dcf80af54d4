"""Finds the night on which a change began, which can be earlier than the one on which it passed the margin."""

import numpy as np

from .arrays import Floats

# With fewer nights, noise before a step would pass for a gradual rise.
FEWEST_NIGHTS_OF_DRIFT = 4


def start_of_change(rises: Floats, size: float) -> tuple[int, bool]:
    """Gives the index at which a change of this size began, and whether it is a step and not a gradual drift.

    `rises` are the nights' distances from the old level, up to the first night beyond the margin.
    """
    nights = np.flatnonzero(np.isfinite(rises))[::-1]
    # One wild night would decide a least-squares fit, so each is limited.
    shares = np.clip(rises[nights] / size, -0.5, 2)
    length = max(int(np.cumprod(shares >= 0.5).sum()), 1)
    if length < FEWEST_NIGHTS_OF_DRIFT:
        return int(nights[length - 1]), True
    # How well a step, and a ramp, that starts on each night would fit.
    lengths, sums = np.arange(1, len(nights) + 1), np.cumsum(shares)
    steps, ramps = sums / np.sqrt(lengths), np.cumsum(sums) / np.sqrt(np.cumsum(lengths**2))
    is_step = bool(steps.max() >= ramps.max())
    return int(nights[np.argmax(steps if is_step else ramps)]), is_step
