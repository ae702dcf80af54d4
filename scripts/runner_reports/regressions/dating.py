"""Finds the night on which a change began, which can be earlier than the one on which it was noticed."""

import numpy as np

from .arrays import Floats


def start_of_step(rises: Floats, size: float) -> int:
    """`rises` are the nights before it was noticed, less the old level. Gives len(rises) if none belongs to it."""
    start = len(rises)
    for night in np.flatnonzero(np.isfinite(rises))[::-1]:
        if rises[night] / size < 0.5:
            break
        start = int(night)
    return start


def start_of_drift(rises: Floats, size: float) -> tuple[int, bool]:
    """Fits a step and a ramp from each night on. Gives the best start, and whether that is a step's."""
    nights = np.flatnonzero(np.isfinite(rises))
    # One wild night would decide a least-squares fit.
    backwards = np.clip(rises[nights], -size / 2, 2 * size)[::-1]
    lengths = np.arange(1, len(nights) + 1)
    sums = np.cumsum(backwards)
    steps = sums / np.sqrt(lengths)
    ramps = np.cumsum(sums) / np.sqrt(np.cumsum(lengths**2))
    is_step = bool(steps.max() >= ramps.max())
    return int(nights[::-1][np.argmax(steps if is_step else ramps)]), is_step
