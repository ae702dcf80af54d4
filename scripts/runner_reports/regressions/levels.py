"""Follows every series through its nights, all series at once, and notes each change of level.

Nothing is kept between commands: what is slow today follows from replaying the history. Times are natural logarithms.
"""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from .arrays import Floats, Mask, median
from .baselines import FEWEST_MEASUREMENTS, Baselines, Saved
from .dating import start_of_change
from .history import History

MEASUREMENTS_TO_CONFIRM = 3
NIGHTS_TO_RECOVER = 3
# If a short lucky spell became the level, the usual time would then be called a slowdown.
NIGHTS_TO_IMPROVE = 5

Kind = Literal["slower", "drift", "faster", "recovered", "accepted"]


class Standard(NamedTuple):
    """What a night was held against: a level and a margin, from so many measurements between two nights."""

    level: float
    margin: float
    measurements: int
    first_night: int
    last_night: int


class Change(NamedTuple):
    kind: Kind
    night: int  # on which it began
    noticed: int
    before: Standard
    after: float


class Slowdown(NamedTuple):
    """A confirmed slowdown that still stands."""

    first_change: int  # its place among the series' changes
    normal: Saved  # the baseline from before it


class Levels:
    """A streak is the nights in a row that lie beyond the margin on one side. A long enough one moves the level."""

    def __init__(self, history: History, copy_margin: float) -> None:
        size = len(history.keys)
        self.history = history
        self.baselines = Baselines(history, copy_margin)
        self.changes: dict[int, list[Change]] = defaultdict(list)
        self.slowdowns: dict[int, Slowdown] = {}
        self.rises = np.full((len(history.nights), size), np.nan)  # each night's, less what the host explains
        self.side, self.streak, self.streak_since, self.evidence = np.zeros((4, size), np.int64)
        self.recovered_below = np.full(size, np.nan)
        self.back, self.back_since = np.zeros((2, size), np.int64)  # the nights in a row below that
        # These describe each series' last night.
        self.standards = np.full((size, len(Standard._fields)), np.nan)
        self.host_factor = np.full(size, np.nan)  # its reference's time over the baseline's
        self.suspect, self.cleared, self.slow_host = np.zeros((3, size), bool)

        self.last_night = len(history.nights) - 1 - np.argmax(history.timed[::-1] > 0, axis=0)
        for night in range(len(history.nights)):
            self.keep_standards(self.last_night == night)
            self.observe(night, history.timed[night] > 0)
            self.take_steps(night)
            self.accept(night)
            self.baselines.update()

    @property
    def judged(self) -> Mask:
        """Whether a series had a baseline on its last night."""
        judged: Mask = np.isfinite(self.standards[:, 0])
        return judged

    @property
    def wanted_again(self) -> Mask:
        """Whether another measurement tonight would help: to confirm a slowdown, or to fill a short baseline."""
        is_short = (self.baselines.count < FEWEST_MEASUREMENTS) & (not self.history.subject.predicted)
        wanted: Mask = (self.suspect | is_short) & (self.history.timed[-1] > 0)
        return wanted

    def standard(self, series: int) -> Standard:
        baselines = self.baselines
        nights = baselines.nights[series, -baselines.count[series] :]
        return Standard(baselines.level[series], baselines.margin[series], len(nights), int(nights[0]), int(nights[-1]))

    def last_standard(self, series: int) -> Standard:
        level, margin, *counts = self.standards[series].tolist()
        return Standard(level, margin, *map(int, counts))

    def keep_standards(self, series: Mask) -> None:
        for one in np.flatnonzero(series & (self.baselines.count > 0)).tolist():
            self.standards[one] = self.standard(one)

    def rises_of(self, night: int) -> tuple[Floats, Floats]:
        """How far each of a night's times is above the level: as measured, and without the host's own change."""
        times, level = self.history.times[night], self.baselines.level[:, None]
        measured = times - level
        usual = self.baselines.on_usual_host(times, self.history.references_us[night]) - level
        # The reference can only explain a change away. It never makes one.
        return measured, np.clip(usual, np.minimum(measured, 0), np.maximum(measured, 0))

    def observe(self, night: int, seen: Mask) -> None:
        baselines, margin = self.baselines, self.baselines.margin
        measured, rises = self.rises_of(night)
        rise = self.rises[night] = median(rises)
        is_within = rises <= margin[:, None]
        suspect = (np.fmin.reduce(rises, axis=1) > margin / 2) & (is_within.sum(axis=1) <= 1)
        side = (suspect & (rise > margin)).astype(np.int64) - (rise < -margin)
        is_hosts = (np.abs(median(measured)) > margin) & (np.abs(rise) <= margin)
        self.suspect[seen] = suspect[seen]
        self.cleared[seen] = ((rises[:, 0] > margin) & (side <= 0))[seen]
        self.slow_host[seen] = (is_hosts & (median(measured) > 0))[seen]
        self.host_factor[seen] = (median(self.history.references_us[night]) / baselines.reference_us)[seen]

        turned = seen & (side != self.side)
        # A streak that ends before it has moved the level was noise, which the baseline should know of.
        ended = turned & (self.side != 0)
        for earlier in range(int(self.streak_since[ended].min(initial=night)), night):
            baselines.add(ended & (self.streak_since <= earlier), earlier)
        baselines.add(seen & (side == 0) & ~is_hosts, night)
        self.side[turned] = side[turned]
        self.streak[turned] = self.evidence[turned] = 0
        self.streak_since[turned] = night
        self.streak += seen & (side != 0)
        self.evidence += (rises > margin[:, None]).sum(axis=1) * (side > 0)

        is_back = self.history.middle[night] < self.recovered_below
        self.back_since[is_back & (self.back == 0)] = night
        self.back[seen] = ((self.back + 1) * is_back)[seen]

    def take_steps(self, night: int) -> None:
        for series in np.flatnonzero(self.back >= NIGHTS_TO_RECOVER).tolist():
            since = int(self.back_since[series])
            self.note(series, Change("recovered", since, night, self.standard(series), self.time(series, since, night)))
            self.baselines.restore(series, self.end_slowdown(series).normal)
            self.end_streak(series)
        has_improved = (self.side < 0) & (self.streak >= NIGHTS_TO_IMPROVE)
        for series in np.flatnonzero((self.evidence >= MEASUREMENTS_TO_CONFIRM) | has_improved).tolist():
            self.move(series, night)

    def accept(self, night: int) -> None:
        for series in self.history.accepted.get(night, ()):
            if self.side[series] != 0:
                self.move(series, night)
            elif self.slow_host[series] and self.history.timed[night, series]:
                self.baselines.restart(series, range(night, night + 1))
                self.slow_host[series] = False
            if series in self.slowdowns:
                before = self.changes[series][self.end_slowdown(series).first_change].before
                self.note(series, Change("accepted", night, night, before, self.changes[series][-1].after))

    def time(self, series: int, first_night: int, last_night: int) -> float:
        return float(median(self.history.middle[None, first_night : last_night + 1, series])[0])

    def streak_change(self, series: int, night: int) -> Change:
        """The change that a series' streak stands for. It may have begun earlier, within the margin."""
        before, since = self.standard(series), int(self.streak_since[series])
        after = self.time(series, since, night)
        start = self.changes[series][-1].noticed + 1 if self.changes.get(series) else 0
        offset, is_step = start_of_change(self.rises[start : since + 1, series], after - before.level)
        kind: Kind = "faster" if self.side[series] < 0 else "slower" if is_step else "drift"
        return Change(kind, start + offset, night, before, after)

    def move(self, series: int, night: int) -> None:
        """Makes a series' streak its baseline."""
        change = self.streak_change(series, night)
        if change.kind != "faster" and series not in self.slowdowns:
            self.slowdowns[series] = Slowdown(len(self.changes[series]), self.baselines.save(series))
            self.recovered_below[series] = change.before.level + change.before.margin / 2
        self.note(series, change)
        self.baselines.restart(series, range(self.streak_since[series], night + 1))
        self.end_streak(series)

    def note(self, series: int, change: Change) -> None:
        self.changes[series].append(change)

    def end_streak(self, series: int) -> None:
        self.side[series] = self.streak[series] = self.evidence[series] = 0

    def end_slowdown(self, series: int) -> Slowdown:
        self.recovered_below[series], self.back[series] = np.nan, 0
        return self.slowdowns.pop(series)
