"""Turns each series' levels and failures into alerts, and groups those that began together."""

import math
import sqlite3
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from .causes import CODE, Causes
from .failures import Failure, failures_of
from .history import History, read_history
from .levels import Change, Levels
from .margins import DEFAULT_COPY_MARGIN
from .nights import Night, read_nights
from .verdict import COARSE_MARGIN, Event, Group, Point, Verdict


@dataclass(frozen=True)
class Rules:
    per_gpu: bool = False
    copy_margin: float = DEFAULT_COPY_MARGIN


class Groups:
    def __init__(self) -> None:
        self.groups: dict[Hashable, Group] = {}

    def add(self, group: Group, nights: Hashable) -> None:
        code = {suspect.what for event in group.events for suspect in event.suspects if suspect.what.startswith(CODE)}
        kinds = tuple(event.kind for event in group.events)
        key = group.kind, group.confirmed, nights, kinds, frozenset(code)
        if (known := self.groups.setdefault(key, group)) is group:
            return
        known.points += group.points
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
    def __init__(self, causes: Causes, history: History, rules: Rules) -> None:
        self.causes = causes
        self.history = history
        self.levels = Levels(history, rules.copy_margin)
        self.alerts = Groups()

    def event(self, kind: str, column: int, night: int, began: int, noticed: int) -> Event:
        """`began` and `noticed` are the ids of points. What changed up to the later one is suspect."""
        earlier = np.flatnonzero(self.history.timed[:night, column])
        suspects = (
            self.causes.between(int(self.history.point_ids[earlier[-1], column]), noticed) if len(earlier) else []
        )
        run_id = self.causes.run_of(began)
        started_at = self.history.nights[night].runs[0].started_at
        return Event(kind if len(earlier) else "new", started_at, run_id, suspects)

    def change_event(self, column: int, change: Change) -> Event:
        point_ids = self.history.point_ids[:, column]
        # An acceptance can name a night on which the point wasn't measured.
        night, noticed = (np.flatnonzero(point_ids[: last + 1])[-1] for last in (change.night, change.noticed))
        event = self.event(change.kind, column, int(night), int(point_ids[night]), int(point_ids[noticed]))
        if change.kind == "accepted":
            event.suspects = []
        return event

    def slowdown(self, column: int) -> None:
        levels = self.levels
        confirmed = bool(np.isfinite(levels.normal[column]))
        if confirmed and levels.back[column] > 0 and levels.side[column] < 0:
            return
        last = int(np.flatnonzero(self.history.timed[:, column])[-1])
        changes = levels.changes[column][levels.slow_since[column] :] if confirmed else []
        if levels.side[column] > 0:
            changes.append(levels.streak_change(column, last))
        events = [self.change_event(column, change) for change in changes]
        before_us, now_us = math.exp(changes[0].before), math.exp(self.history.middle[last, column])
        latest = self.causes.point(int(self.history.point_ids[last, column]))
        point = Point(
            self.history.keys[column], events[0].started_at, before_us, now_us, None, bool(latest["doubtful"])
        )
        self.alerts.add(Group(changes[0].kind, confirmed, latest["run_id"], events, [point]), dates_of(changes))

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
                key = self.history.keys[column]
                point = Point(key, event.started_at, math.exp(change.before), math.exp(change.after))
                groups.add(Group(change.kind, True, event.run_id, [event], [point]), dates_of([change]))
        return groups.finished()

    def verdict(self) -> Verdict:
        history, levels = self.history, self.levels
        tonight, known = history.timed[-1] > 0, history.tried.any(axis=0)
        absent = known & ((history.tried[-1] == 0) | history.skipped[-1])
        verdict = Verdict(
            history.subject,
            len(history.nights),
            history.nights[-1].batch,
            keys=[history.keys[column] for column in np.flatnonzero(known)],
            unjudged=[history.keys[column] for column in np.flatnonzero((levels.nights > 0) & ~levels.judged)],
            coarse=int((levels.judged & (levels.judged_margin > math.log1p(COARSE_MARGIN))).sum()),
            absent=[history.keys[column] for column in np.flatnonzero(absent)],
            suspects={history.keys[column] for column in np.flatnonzero(levels.suspect & tonight)},
            cleared_slowdowns=int((levels.cleared & tonight).sum()),
        )
        for column in np.flatnonzero(np.isfinite(levels.normal) | (levels.side > 0)).tolist():
            self.slowdown(column)
        for column in sorted({column for _, column in history.faults}):
            for failure in failures_of(history, column):
                if failure.open and history.tried[-1, column]:
                    verdict.suspects.add(history.keys[column])
                if failure.stands:
                    self.failure(column, failure)
                else:
                    since = history.nights[failure.since].runs[0].started_at
                    verdict.cleared_faults.append(Point(history.keys[column], since, error=failure.fault.description))
        verdict.alerts = self.alerts.finished()
        return verdict


def dates_of(changes: list[Change]) -> Hashable:
    # The start of a drift is too uncertain to group by.
    return tuple(None if change.kind == "drift" else change.night for change in changes)


def judge(
    store: sqlite3.Connection, rules: Rules, choose: Callable[[list[Night]], list[Night]], with_past: bool = False
) -> list[Verdict]:
    """`choose` gets each experiment's nights, and gives back those that count."""
    verdicts = []
    causes = Causes(store, rules.per_gpu)
    # One snapshot, whatever is being written meanwhile.
    store.execute("BEGIN")
    try:
        for nights in map(choose, read_nights(store, rules.per_gpu)):
            for subject in sorted({subject for night in nights for subject in night.subjects}):
                one = Judge(causes, read_history(store, nights, subject), rules)
                verdicts.append(one.verdict())
                if with_past:
                    verdicts[-1].past = one.past()
    finally:
        store.rollback()
    return verdicts


def judge_night(store: sqlite3.Connection, rules: Rules, batch: str) -> list[Verdict]:
    """On what one batch ran, as of that batch."""

    def up_to_it(nights: list[Night]) -> list[Night]:
        batches = [night.batch for night in nights]
        return nights[: batches.index(batch) + 1] if batch in batches else []

    return [verdict for verdict in judge(store, rules, up_to_it) if verdict.last_batch == batch]
