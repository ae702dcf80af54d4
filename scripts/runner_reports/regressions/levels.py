"""Follows every series through its nights, all series at once, and notes each change of level.

Nothing is kept between commands: what is slow today follows from replaying the history. Times are natural logarithms.
"""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from .arrays import Floats, Mask, median
from .dating import start_of_change
from .history import History
from .norms import FEWEST_MEASUREMENTS, LEAST_MARGIN, Norms, Saved, on_usual_host

MEASUREMENTS_TO_CONFIRM = 3
NIGHTS_TO_RECOVER = 3
# If a short lucky spell became the level, the usual time would then be called a slowdown.
NIGHTS_TO_IMPROVE = 5
SERIES_FOR_SHARED_RISE = 30

Kind = Literal["slower", "drift", "faster", "recovered", "accepted"]


class Standard(NamedTuple):
    """What a night was held against: a level and a margin, from so many measurements between two nights."""

    level: float
    margin: float
    basis: int  # the place in BASES of what set the margin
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
    normal: Saved  # the norm from before it


def shared_rise(rises: Floats) -> float:
    """A small rise that a night gives to all of its series, as a warm room would. Measuring again doesn't remove it."""
    known = rises[np.isfinite(rises)]
    typical = float(np.median(known)) if len(known) >= SERIES_FOR_SHARED_RISE else 0
    return typical if 0 < typical < LEAST_MARGIN else 0


class Levels:
    """A streak is the nights in a row that lie beyond the margin on one side. A long enough one moves the level."""

    def __init__(self, history: History, copy_margin: float) -> None:
        size = len(history.keys)
        self.history = history
        self.norms = Norms(history, copy_margin)
        self.changes: dict[int, list[Change]] = defaultdict(list)
        self.slowdowns: dict[int, Slowdown] = {}
        self.rises = np.full((len(history.nights), size), np.nan)  # each night's, less what the host explains
        self.side, self.streak, self.streak_since, self.evidence = np.zeros((4, size), np.int64)
        # While a slowdown stands, a series has recovered if it is below this, on a host with this reference.
        self.recovered_below, self.normal_reference_us = np.full((2, size), np.nan)
        self.back, self.back_since = np.zeros((2, size), np.int64)  # the nights in a row below that
        # These describe each series' last night.
        self.standards: dict[int, Standard] = {}  # only for the series that had a norm then
        self.host_factor = np.full(size, np.nan)  # its reference's time over the norm's
        self.suspect, self.cleared, self.slow_host = np.zeros((3, size), bool)

        self.last_night = len(history.nights) - 1 - np.argmax(history.timed[::-1] > 0, axis=0)
        for night in range(len(history.nights)):
            self.keep_standards(self.last_night == night)
            self.observe(night, history.timed[night] > 0)
            self.take_steps(night)
            self.accept(night)
            self.norms.update()

    @property
    def judged(self) -> Mask:
        """Whether a series had a norm on its last night."""
        return np.isin(np.arange(len(self.history.keys)), list(self.standards))

    @property
    def wanted_again(self) -> Mask:
        """Whether another measurement tonight would help: to confirm a slowdown, or to fill a short norm."""
        is_short = (self.norms.count < FEWEST_MEASUREMENTS) & (not self.history.subject.predicted)
        wanted: Mask = (self.suspect | is_short) & (self.history.timed[-1] > 0)
        return wanted

    def standard(self, series: int) -> Standard:
        norms = self.norms
        nights = norms.nights[series, -norms.count[series] :]
        return Standard(
            norms.level[series],
            norms.margin[series],
            int(norms.basis[series]),
            len(nights),
            int(nights[0]),
            int(nights[-1]),
        )

    def keep_standards(self, series: Mask) -> None:
        for one in np.flatnonzero(series & (self.norms.count > 0)).tolist():
            self.standards[one] = self.standard(one)

    def rises_of(self, night: int, level: Floats, reference_us: Floats) -> tuple[Floats, Floats]:
        """How far each of a night's times is above a level: as measured, and corrected for the host."""
        history, times = self.history, self.history.times[night]
        usual = on_usual_host(times, history.references_us[night], reference_us, history.host_share)
        measured, corrected = times - level[:, None], usual - level[:, None]
        # A quick reference makes a rise only in a series that is known to follow its reference.
        highest = np.where(self.norms.follows_host[:, None], np.maximum(measured, corrected), measured)
        return measured, np.minimum(highest, np.maximum(corrected, 0))

    def observe(self, night: int, seen: Mask) -> None:
        norms, margin = self.norms, self.norms.margin
        measured, rises = self.rises_of(night, norms.level, norms.reference_us)
        change = median(measured)
        explained = change - median(rises)
        rises -= np.clip(rises, 0, shared_rise(rises[:, 0]))
        rise = self.rises[night] = median(rises)
        is_within = rises <= margin[:, None]
        suspect = (np.fmin.reduce(rises, axis=1) > margin / 2) & (is_within.sum(axis=1) <= 1)
        side = (suspect & (rise > margin)).astype(np.int64) - (rise < -margin)
        is_hosts = (change > margin) & (rise <= margin) & (explained > change / 2)
        self.suspect[seen] = suspect[seen]
        self.cleared[seen] = ((rises[:, 0] > margin) & (side <= 0))[seen]
        self.slow_host[seen] = is_hosts[seen]
        self.host_factor[seen] = (median(self.history.references_us[night]) / norms.reference_us)[seen]

        turned = seen & (side != self.side)
        # A slow streak that ends before it is confirmed may have been noise, which the norm should know of.
        ended = turned & (self.side > 0)
        for earlier in range(int(self.streak_since[ended].min(initial=night)), night):
            norms.add(ended & (self.streak_since <= earlier), earlier)
        # A night that looked slow more than once may be a slowdown that noise has hidden. It gets another chance.
        may_be_hidden = (rises > margin[:, None] / 2).sum(axis=1) > 1
        norms.add(seen & (side == 0) & ~is_hosts & ~may_be_hidden, night)
        self.side[turned] = side[turned]
        self.streak[turned] = self.evidence[turned] = 0
        self.streak_since[turned] = night
        self.streak += seen & (side != 0)
        self.evidence += (rises > margin[:, None]).sum(axis=1) * (side > 0)

        is_back = median(self.rises_of(night, self.recovered_below, self.normal_reference_us)[1]) <= 0
        self.back_since[is_back & (self.back == 0)] = night
        self.back[seen] = ((self.back + 1) * is_back)[seen]

    def take_steps(self, night: int) -> None:
        for series in np.flatnonzero(self.back >= NIGHTS_TO_RECOVER).tolist():
            since = int(self.back_since[series])
            after = self.time(series, since, night)
            self.changes[series].append(Change("recovered", since, night, self.standard(series), after))
            self.norms.restore(series, self.end_slowdown(series).normal)
            self.end_streak(series)
        has_improved = (self.side < 0) & (self.streak >= NIGHTS_TO_IMPROVE)
        for series in np.flatnonzero((self.evidence >= MEASUREMENTS_TO_CONFIRM) | has_improved).tolist():
            self.move(series, night)

    def accept(self, night: int) -> None:
        for series in self.history.accepted_on(night, "slower"):
            if self.side[series] != 0:
                self.move(series, night)
            elif self.slow_host[series] and self.history.timed[night, series]:
                self.norms.restart(series, range(night, night + 1), self.time(series, night, night))
                self.slow_host[series] = False
            if series in self.slowdowns:
                before = self.changes[series][self.end_slowdown(series).first_change].before
                self.changes[series].append(Change("accepted", night, night, before, self.changes[series][-1].after))

    def time(self, series: int, first_night: int, last_night: int) -> float:
        """The median of a series' times on these nights. Of two in the middle, it is the one nearer the last."""
        times = np.concatenate([night[series] for night in self.history.times[first_night : last_night + 1]])
        times = times[np.isfinite(times)]
        middle = np.sort(times)[[(len(times) - 1) // 2, len(times) // 2]]
        return float(middle[np.abs(middle - times[-1]).argmin()])

    def streak_change(self, series: int, night: int) -> Change:
        """The change that a series' streak stands for. It may have begun earlier, within the margin."""
        before, since = self.standard(series), int(self.streak_since[series])
        after = self.time(series, since, night)
        start = self.changes[series][-1].noticed + 1 if self.changes.get(series) else 0
        offset, is_step = start_of_change(self.rises[start : since + 1, series], after - before.level)
        kind: Kind = "faster" if self.side[series] < 0 else "slower" if is_step else "drift"
        return Change(kind, start + offset, night, before, after)

    def move(self, series: int, night: int) -> None:
        """Makes a series' streak its norm."""
        change = self.streak_change(series, night)
        if change.kind != "faster" and series not in self.slowdowns:
            self.slowdowns[series] = Slowdown(len(self.changes[series]), self.norms.save(series))
            self.recovered_below[series] = change.before.level + change.before.margin
            self.normal_reference_us[series] = self.norms.reference_us[series]
        self.changes[series].append(change)
        self.norms.restart(series, range(self.streak_since[series], night + 1), change.after)
        self.end_streak(series)

    def end_streak(self, series: int) -> None:
        self.side[series] = self.streak[series] = self.evidence[series] = 0

    def end_slowdown(self, series: int) -> Slowdown:
        self.recovered_below[series], self.back[series] = np.nan, 0
        return self.slowdowns.pop(series)
