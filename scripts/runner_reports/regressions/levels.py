"""Follows the level of every series through its nights, all series at once.

Nothing is kept between commands: what is slow today follows from replaying the history. Times are logarithms.
"""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from . import margins
from .arrays import Floats, Mask, filled, push, quantile
from .dating import start_of_drift, start_of_step
from .history import History

MEASUREMENTS_TO_CONFIRM = 3
NIGHTS_TO_RECOVER = 3
# A lucky spell that was taken for the new level would make the old one a slowdown.
NIGHTS_TO_IMPROVE = 5
DRIFT_NIGHTS = 10
# Shares of the margin. A night under it is worth measuring again, since noise can hide part of a slowdown.
SUSPECT = 2 / 3
CLEARED = 1 / 3
RECOVERED = 1 / 2
MAD_TO_DEVIATION = 1.4826

Kind = Literal["slower", "drift", "faster", "recovered", "accepted"]


class Change(NamedTuple):
    kind: Kind
    night: int
    noticed: int
    before: float
    after: float


class Levels:
    """A streak is the nights in a row that lie beyond the margin on one side. A long enough one moves the level.

    After a move upwards, `normal` holds the level to get back to. Elsewhere it is NaN.
    """

    def __init__(self, history: History, copy_margin: float) -> None:
        size = len(history.keys)
        self.history = history
        self.copy_margin = copy_margin * history.copy_share
        self.changes: dict[int, list[Change]] = defaultdict(list)
        self.nights = np.zeros(size, np.int64)
        self.window = np.full((size, margins.LEVEL_NIGHTS), np.nan)
        self.swings = np.full((size, margins.SWING_NIGHTS), np.nan)
        self.latest = np.full((size, NIGHTS_TO_IMPROVE), np.nan)
        self.level, self.deviation, self.margin, self.drift_margin = np.full((4, size), np.nan)
        self.best, self.normal, self.recovered_below = np.full((3, size), np.nan)
        # A step in the first nights is already part of the first `best`.
        self.early = np.full((size, len(margins.EARLY_MARGINS)), np.nan)
        self.best_since, self.level_since, self.slow_since = np.zeros((3, size), np.int64)
        self.side, self.streak, self.streak_since, self.evidence = np.zeros((4, size), np.int64)
        self.back, self.back_since = np.zeros((2, size), np.int64)
        # Of each series' last night.
        self.suspect = np.zeros(size, bool)
        self.cleared = np.zeros(size, bool)
        self.judged = np.zeros(size, bool)
        self.judged_margin = np.full(size, np.nan)

        for night in range(len(history.nights)):
            seen = history.timed[night] > 0
            self.observe(night, seen)
            self.take_steps(night)
            self.find_drift(night, seen)
            self.accept(night)
            self.update_margins()

    def observe(self, night: int, seen: Mask) -> None:
        history = self.history
        first, middle = history.first[night], history.middle[night]
        rise = middle - self.level
        margin = np.maximum(self.margin + margins.shared_shift(first - self.level, self.margin), self.drift_margin)
        holds = history.lowest[night] - self.level > CLEARED * margin
        side = ((rise > margin) & holds).astype(np.int64) - (rise < -self.margin)
        looked_slow = first - self.level > SUSPECT * margin
        self.suspect[seen] = (looked_slow & holds)[seen]
        self.cleared[seen] = (looked_slow & (side <= 0) & (history.timed[night] > 1))[seen]
        self.judged[seen] = np.isfinite(rise)[seen]
        self.judged_margin[seen] = margin[seen]

        turned = seen & (side != self.side)
        # A streak that came to nothing was noise, and swung there and back.
        for _ in range(2):
            push(self.swings, turned & (self.side != 0), np.abs(self.latest[:, -1] - self.level))
        self.side[turned] = side[turned]
        self.streak[turned] = self.evidence[turned] = 0
        self.streak_since[turned] = night
        self.streak += seen & (side != 0)
        self.evidence += history.timed[night] * (side > 0)

        # Only `first` is a fair sample of the noise: the others were taken because it was slow.
        usual = seen & (side == 0)
        push(self.swings, usual & np.isfinite(rise), np.abs(first - self.window[:, -1]))
        push(self.window, usual, first)
        push(self.latest, seen, middle)
        self.nights += seen
        for place, count in enumerate(margins.EARLY_MARGINS):
            reached = seen & (self.nights == count)
            self.early[reached, place] = quantile(self.latest[reached, -count:], 0.5)

        is_back = middle < self.recovered_below
        self.back_since[is_back & (self.back == 0)] = night
        self.back[seen] = ((self.back + 1) * is_back)[seen]

    def take_steps(self, night: int) -> None:
        for column in np.flatnonzero(self.back >= NIGHTS_TO_RECOVER):
            self.move(column, "recovered", int(self.back_since[column]), night, self.recent(column, NIGHTS_TO_RECOVER))
            self.settle(column)
        for column in np.flatnonzero(self.evidence >= MEASUREMENTS_TO_CONFIRM):
            change = self.streak_change(column, night)
            self.fall_behind(column, change.before, self.margin[column])
            self.move(column, "slower", change.night, night, change.after)
        for column in np.flatnonzero((self.side < 0) & (self.streak >= NIGHTS_TO_IMPROVE)):
            change = self.streak_change(column, night)
            self.move(column, "faster", change.night, night, change.after)

    def find_drift(self, night: int, seen: Mask) -> None:
        """The level follows a slow rise, and a step within the margin. The lowest level that it has had doesn't."""
        steady = seen & (self.side == 0) & np.isnan(self.normal) & (filled(self.window) >= DRIFT_NIGHTS)
        lately = quantile(self.window[:, -DRIFT_NIGHTS:], 0.5)
        now = quantile(self.latest[:, -NIGHTS_TO_RECOVER:], 0.5)
        # From the least sure level to the surest.
        levels = np.column_stack([self.early, self.best])
        allowed = np.column_stack([margins.early_margins(self.margin, self.copy_margin), self.drift_margin])
        beyond = np.minimum(lately, now)[:, None] - levels > allowed
        for column in np.flatnonzero(steady & beyond.any(axis=1)):
            surest = np.flatnonzero(beyond[column])[-1]
            best = float(levels[column, surest])
            start = int(max(self.best_since[column] if beyond[column, -1] else 0, self.level_since[column]))
            rises = self.history.middle[start : night + 1, column] - best
            offset, is_step = start_of_drift(rises, lately[column] - best)
            self.level[column] = best
            self.fall_behind(column, best, allowed[column, surest])
            after = lately[column] if is_step else now[column]
            self.move(column, "slower" if is_step else "drift", start + offset, night, float(after))
            steady[column] = False
        lower = steady & ~(self.level >= self.best)
        self.best[lower] = self.level[lower]
        self.best_since[lower] = max(night - margins.LEVEL_NIGHTS, 0)

    def accept(self, night: int) -> None:
        for column in self.history.accepted.get(night, ()):
            if self.nights[column] == 0:
                continue
            on_this_level = int(self.streak[column]) or min(np.isfinite(self.window[column]).sum(), NIGHTS_TO_RECOVER)
            level = self.recent(column, on_this_level)
            if self.side[column] != 0:
                change = self.streak_change(column, night)
                self.move(column, change.kind, change.night, night, level)
                self.fall_behind(column, change.before, self.margin[column])
            if level > self.normal[column]:
                self.changes[column].append(Change("accepted", night, night, float(self.normal[column]), level))
            self.restart(column, night, level)
            self.settle(column)
            self.best[column] = max(level, self.latest[column, -1])
            self.best_since[column] = night
            self.early[column] = np.nan

    def update_margins(self) -> None:
        self.level = quantile(self.window, 0.5)
        # After a move, the old level's deviation serves until the new one has as many nights.
        known = filled(self.window) >= np.minimum(self.nights // 2, margins.LEVEL_NIGHTS)
        deviation = MAD_TO_DEVIATION * quantile(np.abs(self.window - self.level[:, None]), 0.5)
        self.deviation[known] = deviation[known]
        swing = quantile(self.swings, margins.SWING_QUANTILE, round_down=True)
        self.drift_margin = margins.drift_margin(
            self.level, self.nights, swing, self.history.resolution_us, self.copy_margin
        )
        self.margin = margins.step_margin(self.drift_margin, self.nights, self.deviation)

    def recent(self, column: int | np.intp, nights: int) -> float:
        times: Floats = np.sort(self.latest[column, -nights:])
        return float(times[(len(times) - 1) // 2] + times[len(times) // 2]) / 2

    def streak_change(self, column: int | np.intp, night: int) -> Change:
        before, after = float(self.level[column]), self.recent(column, int(self.streak[column]))
        start = int(self.level_since[column]) + 1
        rises = self.history.middle[start : self.streak_since[column], column] - before
        began = min(start + start_of_step(rises, after - before), int(self.streak_since[column]))
        return Change("slower" if self.side[column] > 0 else "faster", began, night, before, after)

    def fall_behind(self, column: int | np.intp, normal: float, margin: float) -> None:
        if np.isnan(self.normal[column]):
            self.normal[column] = normal
            self.recovered_below[column] = normal + RECOVERED * margin
            self.slow_since[column] = len(self.changes[int(column)])

    def settle(self, column: int | np.intp) -> None:
        self.normal[column] = self.recovered_below[column] = np.nan
        self.back[column] = 0

    def move(self, column: int | np.intp, kind: Kind, began: int, night: int, level: float) -> None:
        self.changes[int(column)].append(Change(kind, began, night, float(self.level[column]), level))
        self.restart(column, night, level)

    def restart(self, column: int | np.intp, night: int, level: float) -> None:
        self.window[column] = np.nan
        self.window[column, -1] = self.level[column] = level
        self.level_since[column] = night
        self.side[column] = self.streak[column] = self.evidence[column] = 0
