"""How far a series must move before that means something. Times and margins are logarithms."""

import numpy as np

from .arrays import Floats, Integers

LEVEL_NIGHTS = 20
SWING_NIGHTS = 60
DEVIATIONS = 4
LEAST_MARGIN = 0.03
FIRST_NIGHT_MARGIN = 0.6
# A median deviation is blind to a slow mode that comes up on a minority of nights. The larger swings show it.
SWING_QUANTILE = 0.9
SWINGS = 1.15
# Copies over PCIe can hold a level for many nights, and then differ by over 40% for several processes in a row.
DEFAULT_COPY_MARGIN = 0.5
# A pageable copy can be three times as quick in one process as in the next, and the first nights may all be such.
EARLY_COPY_NIGHTS = 10
# For the median of a series' first nights, by their number. One night alone can be a wild one.
EARLY_MARGINS = {1: 0.4, 3: 0.07}
LARGEST_SHARED_SHIFT = 0.015
SERIES_FOR_SHARED_SHIFT = 30


def drift_margin(level: Floats, nights: Integers, swing: Floats, resolution_us: Floats, copy_margin: Floats) -> Floats:
    """For the median of many nights. `nights` is the length of the history."""
    unproven = np.clip((SWING_NIGHTS - nights) / (SWING_NIGHTS - LEVEL_NIGHTS), 0, 1)
    unproven = unproven * EARLY_COPY_NIGHTS / np.clip(nights, 1, EARLY_COPY_NIGHTS)
    shares = [FIRST_NIGHT_MARGIN / np.maximum(nights, 1), resolution_us / np.exp(level), copy_margin * unproven]
    margin: Floats = np.fmax(np.log1p(np.maximum.reduce(shares).clip(LEAST_MARGIN)), SWINGS * swing)
    return margin


def step_margin(for_drift: Floats, nights: Integers, deviation: Floats) -> Floats:
    """For one night."""
    shortness = np.sqrt(LEVEL_NIGHTS / np.clip(nights, 1, LEVEL_NIGHTS))
    margin: Floats = np.fmax(for_drift, DEVIATIONS * shortness * deviation)
    return margin


def early_margins(for_step: Floats, copy_margin: Floats) -> Floats:
    """A column for each of EARLY_MARGINS. Later nights don't make those levels surer, so these don't fade."""
    copies = copy_margin[:, None] * EARLY_COPY_NIGHTS / np.array(list(EARLY_MARGINS))
    margin: Floats = np.fmax(for_step[:, None], np.log1p(np.maximum(list(EARLY_MARGINS.values()), copies)))
    return margin


def shared_shift(rises: Floats, margin: Floats) -> float:
    """What a night adds to all of its points, as a warm room would. Measuring again doesn't remove that."""
    usual = rises[np.abs(rises) < margin]
    if len(usual) < max(SERIES_FOR_SHARED_SHIFT, np.isfinite(rises).sum() / 2):
        return 0
    return float(np.clip(np.median(usual), -LARGEST_SHARED_SHIFT, LARGEST_SHARED_SHIFT))
