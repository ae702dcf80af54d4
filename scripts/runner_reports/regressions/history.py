"""Reads the series of one subject into arrays, with a row for each night and a column for each series."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Integers, Mask, quantile
from .nights import Night, Run, Subject

# An `elapsed` clock can read 0, which has no logarithm.
LEAST_TIME_US = 1e-3
COARSEST_TICK_US = 1.024
# A narrower interval may be the least that is given for a time between events, which is many fine ticks.
COARSE_TICK_US = 0.51
# The trace doesn't say where a copy went. Those within a GPU are far quicker than this, and PCIe is slower.
BUS_BYTES_PER_US = 150e3
TRACES_SEARCHED = 20

Key = tuple[str, str, str]
"""`params`, `clock` and `cache`."""


class Fault(NamedTuple):
    """`kind` is a point's status, or 'expectation'."""

    kind: str
    expectation: str
    measurement: int
    detail: str
    point_id: int

    @property
    def description(self) -> str:
        return ": ".join(filter(None, [self.expectation or self.kind, self.detail]))


@dataclass
class History:
    """Times are natural logarithms of microseconds, and NaN where there is none.

    A night has a measurement from its sweep, `first`, and one from each round that took the point again.
    A skip counts as a try, and as a fault, only if the point has had a time before.
    """

    subject: Subject
    nights: list[Night]
    keys: list[Key]
    first: Floats
    lowest: Floats
    middle: Floats
    timed: Integers
    tried: Integers
    skipped: Mask
    point_ids: Integers
    resolution_us: Floats
    copy_share: Floats
    faults: dict[tuple[int, int], list[Fault]] = field(default_factory=lambda: defaultdict(list))
    accepted: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))


def current_keys(store: sqlite3.Connection, nights: list[Night], subject: Subject) -> list[Key]:
    """Points that have left the file can't recover, so only those of its last whole sweep, and later ones, count."""
    run_ids = []
    for night in reversed(nights):
        if any(other.gpu == subject.gpu for other in night.subjects):
            run_ids += [run.run_id for run in night.runs]
            if night.whole:
                break
    query = "SELECT DISTINCT params, clock, cache FROM results WHERE run_id IN (SELECT value FROM json_each(?))"
    return sorted(map(tuple, store.execute(query, (json.dumps(run_ids),))))


class Reader:
    def __init__(self, store: sqlite3.Connection, subject: Subject, nights: list[Night], keys: list[Key]) -> None:
        self.store = store
        self.columns = {key: column for column, key in enumerate(keys)}
        self.ever_timed = np.zeros(len(keys), bool)
        shape = len(nights), len(keys)
        self.history = History(
            subject,
            nights,
            keys,
            first=np.full(shape, np.nan),
            lowest=np.full(shape, np.nan),
            middle=np.full(shape, np.nan),
            timed=np.zeros(shape, np.int64),
            tried=np.zeros(shape, np.int64),
            skipped=np.zeros(shape, bool),
            point_ids=np.zeros(shape, np.int64),
            resolution_us=np.zeros(len(keys)),
            copy_share=np.zeros(len(keys)),
        )

    def read_night(self, night: int) -> None:
        history = self.history
        times = np.full((len(history.keys), 1 + len(history.nights[night].rounds)), np.nan)
        tried = np.zeros(times.shape, bool)
        skipped = np.zeros(times.shape, bool)
        for measurement, runs in enumerate(history.nights[night].measurements(history.subject)):
            # Several GPUs, or shards that share a baseline, measure a point at once. That is one measurement.
            copies = np.full((len(history.keys), max(len(runs), 1)), np.nan)
            for index, run in enumerate(runs):
                columns, point_ids, times_us = self.read_times(run)
                copies[columns, index] = np.log(np.maximum(times_us, LEAST_TIME_US))
                tried[columns, measurement] = True
                if measurement == 0:
                    history.point_ids[night, columns] = point_ids
                for column, fault in self.read_faults(run, measurement):
                    history.faults[night, column].append(fault)
                    tried[column, measurement] = True
            # A round that skips what the sweep ran says nothing on why that was suspect.
            missed = (skipped[:, 0] if measurement else self.ever_timed) & ~tried[:, measurement]
            for column, fault in self.read_skips(runs, measurement, missed):
                history.faults[night, column].append(fault)
                tried[column, measurement] = skipped[column, measurement] = True
            times[:, measurement] = quantile(copies, 0.5)
        times[np.isnan(times[:, 0])] = np.nan
        history.first[night] = times[:, 0]
        history.lowest[night] = np.fmin.reduce(times, axis=1)
        history.middle[night] = quantile(times, 0.5, round_down=True)
        history.timed[night] = np.isfinite(times).sum(axis=1)
        history.tried[night] = tried.sum(axis=1) * tried[:, 0]
        history.skipped[night] = skipped[:, 0]
        self.ever_timed |= history.timed[night] > 0

    def read_times(self, run: Run) -> tuple[Integers, Integers, Floats]:
        cursor = self.store.cursor()
        # Plain tuples are quicker, and a year has a million of them.
        cursor.row_factory = None
        query = "SELECT params, clock, cache, point_id, median_us FROM results WHERE run_id = ? AND status = 'ok'"
        rows = cursor.execute(query, (run.run_id,)).fetchall()
        columns = np.array([self.columns.get(row[:3], -1) for row in rows], np.int64)
        point_ids = np.array([row[3] for row in rows], np.int64)
        times_us = np.array([row[4] for row in rows], np.float64)
        current = columns >= 0
        return columns[current], point_ids[current], times_us[current]

    def read_faults(self, run: Run, measurement: int) -> Iterator[tuple[int, Fault]]:
        for params, clock, cache, kind, expectation, detail, point_id in self.store.execute(
            "SELECT params, clock, cache, status, '', error, point_id FROM results"
            " WHERE run_id = :run AND status NOT IN ('ok', 'skipped')"
            " UNION ALL SELECT params, clock, cache, 'expectation', that, detail, point_id"
            " FROM expectations AS e JOIN results USING (point_id) WHERE e.run_id = :run AND outcome = 'failed'",
            {"run": run.run_id},
        ):
            if (column := self.columns.get((params, clock, cache))) is not None:
                yield column, Fault(kind, expectation, measurement, detail or "", point_id)

    def read_skips(self, runs: list[Run], measurement: int, wanted: Mask) -> Iterator[tuple[int, Fault]]:
        if not wanted.any():
            return
        query = "SELECT params, clock, cache, error, point_id FROM results WHERE run_id = ? AND status = 'skipped'"
        for run in runs:
            for params, clock, cache, detail, point_id in self.store.execute(query, (run.run_id,)):
                if (column := self.columns.get((params, clock, cache))) is not None and wanted[column]:
                    yield column, Fault("skipped", "", measurement, detail or "", point_id)

    def recent_runs(self) -> Iterator[Run]:
        for night in reversed(self.history.nights[-TRACES_SEARCHED:]):
            yield from night.measurements(self.history.subject)[0]

    def read_resolutions(self) -> None:
        """The store doesn't hold a clock's resolution, but no interval is narrower. A coarse tick counts twice."""
        widths: dict[str, float] = {}
        for run in self.recent_runs():
            for clock, width in self.store.execute(
                "SELECT clock, min(ci_high_us - ci_low_us) FROM results"
                " WHERE run_id = ? AND ci_low_us IS NOT NULL GROUP BY clock",
                (run.run_id,),
            ):
                widths[clock] = min(width, widths.get(clock, COARSEST_TICK_US))
        least = {clock: width if width < COARSE_TICK_US else 2 * width for clock, width in widths.items()}
        self.history.resolution_us[:] = [least.get(clock, 0) for _, clock, _ in self.history.keys]

    def read_copy_shares(self) -> None:
        """From each point's latest trace."""
        untraced = dict(self.columns)
        for run in self.recent_runs():
            if not untraced:
                return
            for params, clock, cache, time_us, copying_us in self.store.execute(
                "SELECT params, clock, cache, median_us,"
                " total(iif(kind = 'copy' AND bytes < ? * (end_us - start_us), end_us - start_us, 0))"
                " FROM results AS r CROSS JOIN operations AS o ON o.point_id = coalesce(r.same_as, r.point_id)"
                " WHERE run_id = ? AND median_us > 0 GROUP BY r.point_id",
                (BUS_BYTES_PER_US, run.run_id),
            ):
                if (column := untraced.pop((params, clock, cache), None)) is not None:
                    self.history.copy_share[column] = min(copying_us / time_us, 1)

    def read_acceptances(self) -> None:
        history = self.history
        night_of_run = {
            run.run_id: place
            for place, night in enumerate(history.nights)
            for runs in (night.runs, *night.rounds.values())
            for run in runs
        }
        columns: dict[str | None, list[int]] = defaultdict(list, {None: list(self.columns.values())})
        for (params, _, _), column in self.columns.items():
            columns[params].append(column)
        query = "SELECT params, run_id FROM acceptances WHERE experiment = ?"
        for params, run_id in self.store.execute(query, (history.subject.experiment,)):
            if run_id in night_of_run:
                history.accepted[night_of_run[run_id]].update(columns[params])


def read_history(store: sqlite3.Connection, nights: list[Night], subject: Subject) -> History:
    """`nights` are all of the experiment's, on any GPU."""
    own = [night for night in nights if subject in night.subjects]
    reader = Reader(store, subject, own, current_keys(store, nights, subject))
    for night in range(len(own)):
        reader.read_night(night)
    reader.read_resolutions()
    if not subject.predicted:
        reader.read_copy_shares()
    reader.read_acceptances()
    return reader.history
