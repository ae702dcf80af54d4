"""What each series is held against: its norm of measurements, and the level and margin that follow from it.

Times and margins are natural logarithms. docs/nightly.md states the rule in words.
"""

from typing import NamedTuple

import numpy as np

from ..reading.host import ASSUMED_DRIFT
from .arrays import Floats, Mask, filled, median, push, spread
from .history import History

FEWEST_MEASUREMENTS = 5
MOST_MEASUREMENTS = 30
LEAST_MARGIN = 0.03
SPREADS = 1.4
# A reference follows the large swings of the host, but small ones only some of the time.
LEAST_SPREAD_EXPLAINED = 0.1
# A slow night may have been a real change that was undone. Counting it in full would blind the series.
MOST_MARGINS_COUNTED = 2
BASES = ("the least margin", "the clock's resolution", "the spread", "the host's assumed drift")


def on_usual_host(times: Floats, references_us: Floats, usual_us: Floats, host_share: Floats) -> Floats:
    """What each row's times would have been if their references had taken the row's `usual_us`."""
    usual: Floats = times + np.log1p(host_share[:, None] * np.nan_to_num(usual_us[:, None] / references_us - 1))
    return usual


class Saved(NamedTuple):
    """One series' norm, to be put back later."""

    times: Floats
    references_us: Floats
    nights: Floats


class Norms:
    """The norms of all series, with a row for each.

    A norm stops growing when it is full, and doesn't slide. A sliding one would follow a slow rise, and never
    report it.
    """

    def __init__(self, history: History, copy_margin: float) -> None:
        self.history = history
        self.copy_margin = copy_margin
        size = len(history.keys)
        self.times, self.references_us, self.nights = np.full((3, size, MOST_MEASUREMENTS), np.nan)
        self.level, self.margin, self.reference_us = np.full((3, size), np.nan)
        self.count, self.basis = np.zeros((2, size), np.int64)  # `basis` says which of the BASES sets the margin
        self.changed = np.zeros(size, bool)
        self.follows_host = np.zeros(size, bool)  # whether the references explain most of a wide spread

    def add(self, series: Mask, night: int) -> None:
        """Adds a night's measurements of these series, as far as their norms still need them."""
        times, references_us = self.history.times[night], self.history.references_us[night]
        highest = np.nan_to_num(self.level + MOST_MARGINS_COUNTED * self.margin, nan=np.inf)
        times = np.minimum(times, highest[:, None])
        wanted = series & (self.count < MOST_MEASUREMENTS)
        # A norm may date from before the series had its present kind of reference.
        wanted |= series & np.isfinite(references_us[:, 0]) & (filled(self.references_us) < FEWEST_MEASUREMENTS)
        for measurement in range(times.shape[1]):
            which = wanted & np.isfinite(times[:, measurement])
            self.append(which, night, times[which, measurement], references_us[which, measurement])
            # Later rounds are taken because the first time was slow, so they would hide how often that happens.
            wanted &= self.count < FEWEST_MEASUREMENTS

    def append(self, which: Mask | int, night: int, times: Floats | float, references_us: Floats | float) -> None:
        push(self.times, which, times)
        push(self.references_us, which, references_us)
        push(self.nights, which, night)
        self.count[which] = np.minimum(self.count[which] + 1, MOST_MEASUREMENTS)
        self.changed[which] = True

    def restart(self, series: int, nights: range, level: float) -> None:
        """Replaces a series' norm with its measurements of these nights that are near its new level.

        The others may belong to another level, as when a kernel was improved twice in one week.
        """
        self.restore(series, Saved(*np.full((3, MOST_MEASUREMENTS), np.nan)))
        for night in nights:
            pairs = zip(self.history.times[night][series], self.history.references_us[night][series], strict=True)
            for time, reference_us in pairs:
                if abs(time - level) <= self.margin[series]:
                    self.append(series, night, time, reference_us)

    def save(self, series: int) -> Saved:
        return Saved(self.times[series].copy(), self.references_us[series].copy(), self.nights[series].copy())

    def restore(self, series: int, saved: Saved) -> None:
        self.times[series], self.references_us[series], self.nights[series] = saved
        self.count[series] = np.isfinite(saved.times).sum()
        self.changed[series] = True

    def update(self) -> None:
        """Works out the level and the margin of each norm that has changed."""
        history, rows = self.history, self.changed
        times, references_us = self.times[rows], self.references_us[rows]
        self.level[rows], self.reference_us[rows] = median(times), median(references_us)
        usual = on_usual_host(times, references_us, self.reference_us[rows], history.host_share[rows])
        measured, corrected = spread(times), spread(usual)
        self.follows_host[rows] = (measured > LEAST_SPREAD_EXPLAINED) & (corrected < measured / 2)
        noise = np.minimum(measured, np.maximum(corrected, LEAST_SPREAD_EXPLAINED))
        drift = ASSUMED_DRIFT * history.host_share[rows] / np.maximum(self.count[rows], 1)
        resolution = history.resolution_us[rows] / np.exp(self.level[rows])
        least = np.full_like(noise, LEAST_MARGIN)
        margins = np.array([least, resolution, SPREADS * np.expm1(noise), 2 * drift / (1 - drift)])
        self.basis[rows] = margins.argmax(axis=0)
        self.margin[rows] = np.log1p(margins.max(axis=0) + self.copy_margin * history.copy_share[rows])
        self.changed = np.zeros_like(rows)
