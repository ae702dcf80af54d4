"""Turns each series' levels and failures into alerts, and groups those that began together."""

import math
import sqlite3
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..reading.snapshot import snapshot
from .arrays import Mask
from .breaks import clash_of_files, ignored_trials, why_anew
from .causes import CODE, Causes
from .failures import Failure, failures_of
from .history import History, Key, read_history
from .levels import Change, Levels, Standard
from .nights import Night, read_nights, without_trials
from .norms import BASES
from .verdict import Event, Group, HeldAgainst, Point, SlowHost, Verdict

NIGHTS_SHOWN = 60


@dataclass(frozen=True)
class Rules:
    per_gpu: bool = False
    copy_margin: float = 0


class Groups:
    """Joins the points that changed on the same nights, in the same way, and with the same change of code."""

    def __init__(self) -> None:
        self.groups: dict[Hashable, Group] = {}

    def add(self, group: Group, nights: Hashable) -> None:
        code = {suspect.what for event in group.events for suspect in event.suspects if suspect.what.startswith(CODE)}
        kinds = tuple(event.kind for event in group.events)
        key = group.kind, group.confirmed, nights, kinds, frozenset(code)
        if (known := self.groups.setdefault(key, group)) is group:
            return
        known.points += group.points
        known.latest_run = max(known.latest_run, group.latest_run)
        for event, other in zip(known.events, group.events, strict=True):
            event.started_at, event.run_id = min((event.started_at, event.run_id), (other.started_at, other.run_id))
            event.suspects += other.suspects

    def finished(self) -> list[Group]:
        for group in self.groups.values():
            group.points.sort(key=lambda point: -abs(math.log(point.ratio or 1)))
            for event in group.events:
                event.suspects = list(dict.fromkeys(event.suspects))
        return sorted(self.groups.values(), key=lambda group: (not group.confirmed, group.events[0].started_at))


class Judge:
    """Gives the verdict on one subject's history."""

    def __init__(self, causes: Causes, history: History, rules: Rules) -> None:
        self.causes = causes
        self.history = history
        self.levels = Levels(history, rules.copy_margin)
        self.alerts = Groups()

    def event(self, kind: str, column: int, night: int, began: int, noticed: int) -> Event:
        """`began` and `noticed` are the ids of points. Whatever changed up to the later one is a suspect."""
        earlier = np.flatnonzero(self.history.timed[:night, column])
        suspects = (
            self.causes.between(int(self.history.point_ids[earlier[-1], column]), noticed) if len(earlier) else []
        )
        run_id = self.causes.run_of(began)
        started_at = self.history.nights[night].started_at
        return Event(kind if len(earlier) else "new", started_at, run_id, suspects)

    def change_event(self, column: int, change: Change) -> Event:
        point_ids = self.history.point_ids[:, column]
        # An acceptance can name a night on which the point wasn't measured.
        night, noticed = (np.flatnonzero(point_ids[: last + 1])[-1] for last in (change.night, change.noticed))
        event = self.event(change.kind, column, int(night), int(point_ids[night]), int(point_ids[noticed]))
        if change.kind == "accepted":
            event.suspects = []
        return event

    def point(self, column: int, since: str, standard: Standard, time: float) -> Point:
        dates = (self.history.nights[night].started_at for night in (standard.first_night, standard.last_night))
        held = HeldAgainst(
            math.exp(standard.level), math.expm1(standard.margin), BASES[standard.basis], standard.measurements, *dates
        )
        return Point(self.history.keys[column], since, held, math.exp(time))

    def last_point(self, column: int) -> Point:
        """A series' last time, with what it was held against."""
        night = self.levels.last_night[column]
        standard = self.levels.standards[column]
        if slowdown := self.levels.slowdowns.get(column):
            standard = self.levels.changes[column][slowdown.first_change].before
        return self.point(column, self.history.nights[night].started_at, standard, self.history.middle[night, column])

    def slowdown(self, column: int) -> None:
        history, levels = self.history, self.levels
        confirmed = levels.slowdowns.get(column)
        # A night that is back at the old level has no alert, though the slowdown ends only after more such nights.
        if levels.back[column] > 0:
            return
        nights = np.flatnonzero(history.timed[:, column])[-NIGHTS_SHOWN:].tolist()
        changes = levels.changes[column][confirmed.first_change :] if confirmed else []
        if levels.side[column] > 0:
            changes.append(levels.streak_change(column, nights[-1]))
        events = [self.change_event(column, change) for change in changes]
        latest = self.causes.point(int(history.point_ids[nights[-1], column]))
        point = self.point(column, events[0].started_at, changes[0].before, history.middle[nights[-1], column])
        point.doubtful = bool(latest["doubtful"])
        point.recent = [(history.nights[night].started_at, math.exp(history.middle[night, column])) for night in nights]
        self.alerts.add(Group(changes[0].kind, bool(confirmed), latest["run_id"], events, [point]), dates_of(changes))

    def failure(self, column: int, failure: Failure) -> None:
        fault = failure.fault
        began = next(other for other in self.history.faults[failure.since, column] if other[:2] == fault[:2])
        event = self.event(fault.kind, column, failure.since, began.point_id, began.point_id)
        point = Point(self.history.keys[column], event.started_at, error=fault.description)
        group = Group(fault.kind, failure.confirmed, self.causes.run_of(fault.point_id), [event], [point])
        self.alerts.add(group, failure.since)

    def past(self) -> list[Group]:
        groups = Groups()
        for column, changes in self.levels.changes.items():
            for change in changes:
                event = self.change_event(column, change)
                point = self.point(column, event.started_at, change.before, change.after)
                groups.add(Group(change.kind, True, event.run_id, [event], [point]), dates_of([change]))
        return groups.finished()

    def keys(self, which: Mask) -> list[Key]:
        return [self.history.keys[column] for column in np.flatnonzero(which)]

    def verdict(self, nights: list[Night], warnings: list[str]) -> Verdict:
        """`nights` are all of the experiment's, on any GPU."""
        history, levels = self.history, self.levels
        tonight, known = history.timed[-1] > 0, (history.tried.sum(axis=0) > 0) | history.skipped[-1]
        verdict = Verdict(
            history.subject,
            len(history.nights),
            history.nights[-1].batch,
            keys=self.keys(known),
            judged={history.keys[column]: self.last_point(column) for column in np.flatnonzero(levels.judged).tolist()},
            unjudged=self.keys((history.timed.sum(axis=0) > 0) & ~levels.judged & (tonight | (history.tried[-1] == 0))),
            anew=why_anew(self.causes.store, history, nights, self.keys(tonight & ~levels.judged)),
            absent=self.keys(known & ((history.tried[-1] == 0) | history.skipped[-1])),
            timed=int(tonight.sum()),
            warnings=warnings,
            wanted_again=set(self.keys(levels.wanted_again)),
            cleared_slowdowns=int((levels.cleared & tonight).sum()),
        )
        for column in np.flatnonzero(levels.slow_host & tonight).tolist():
            reference = history.reference_names[column], float(levels.host_factor[column])
            verdict.slow_host.append(SlowHost(self.last_point(column), *reference))
        for column in sorted({*levels.slowdowns, *np.flatnonzero(levels.side > 0).tolist()}):
            self.slowdown(column)
        for column in sorted({column for _, column in history.faults}):
            for failure in failures_of(history, column):
                if failure.open and history.tried[-1, column]:
                    verdict.wanted_again.add(history.keys[column])
                if failure.accepted:
                    verdict.accepted_failures.add(history.keys[column])
                elif failure.stands:
                    self.failure(column, failure)
                else:
                    since = history.nights[failure.since].started_at
                    verdict.cleared_faults.append(Point(history.keys[column], since, error=failure.fault.description))
        verdict.alerts = self.alerts.finished()
        return verdict


def dates_of(changes: list[Change]) -> Hashable:
    # The start of a drift is too uncertain to group by.
    return tuple(None if change.kind == "drift" else change.night for change in changes)


def judge(
    store: sqlite3.Connection, rules: Rules, choose: Callable[[list[Night]], list[Night]], with_past: bool = False
) -> list[Verdict]:
    """Judges each subject. `choose` is given each experiment's nights, and returns those that count."""
    verdicts = []
    causes = Causes(store, rules.per_gpu)
    for nights, trials in map(without_trials, map(choose, read_nights(store, rules.per_gpu))):
        for subject in sorted({subject for night in nights for subject in night.subjects}):
            history = read_history(store, nights, subject)
            warnings = clash_of_files(store, history.nights)
            warnings += ignored_trials([run for run in trials if run.subject == subject], history.nights[-1])
            one = Judge(causes, history, rules)
            verdicts.append(one.verdict(nights, warnings))
            if with_past:
                verdicts[-1].past = one.past()
    return verdicts


def judge_night(store: sqlite3.Connection, rules: Rules, batch: str) -> list[Verdict]:
    """Judges what one batch ran, by the history up to that batch."""

    def up_to_it(nights: list[Night]) -> list[Night]:
        batches = [night.batch for night in nights]
        return nights[: batches.index(batch) + 1] if batch in batches else []

    return [verdict for verdict in judge(store, rules, up_to_it) if verdict.last_batch == batch]


def verdicts_on(db: Path, rules: Rules, batch: str) -> list[Verdict]:
    with snapshot(db) as store:
        return judge_night(store, rules, batch)
