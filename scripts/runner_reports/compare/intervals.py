"""Judges a point from two runs that were made at different times, and from their repeats.

A run's confidence interval covers only the noise within its process. Here it is widened for the drift between
processes: by what the repeats show, and by an assumed drift of the host's part of the time.
"""

import sqlite3
from dataclasses import dataclass, replace

from ..reading.host import ASSUMED_DRIFT, HostPart, host_part
from ..reading.points import measured_id
from .verdict import FEW_SAMPLES, Bounds, Judgement, verdict_of

# One or two samples show nothing of the noise, so the time is taken to be known only to within this share.
FEWEST_SAMPLES_FOR_RANGE, UNKNOWN_NOISE = 3, 0.5


def within_process(store: sqlite3.Connection, point: sqlite3.Row) -> Bounds:
    """The point's confidence interval, or the range of its samples if they are too few for one."""
    if point["ci_low_us"] is not None:
        return point["ci_low_us"], point["ci_high_us"]
    if point["samples"] < FEWEST_SAMPLES_FOR_RANGE:
        return point["median_us"] * (1 - UNKNOWN_NOISE), point["median_us"] * (1 + UNKNOWN_NOISE)
    query = "SELECT max(value_us) FROM samples WHERE point_id = ? AND metric = ?"
    slowest_us = store.execute(query, (measured_id(point), point["clock"])).fetchone()[0]
    # The samples may have been pruned.
    return point["min_us"], slowest_us or 2 * point["median_us"] - point["min_us"]


@dataclass
class Timing:
    """A point's time in one run, and in that run's repeats."""

    runs: list[tuple[float, Bounds]]  # the time and its bounds within the process; the run itself comes first
    host: HostPart
    has_few_samples: bool

    @property
    def time_us(self) -> float:
        return self.runs[0][0]

    def bounds(self, host_factor: float = 1) -> Bounds:
        """The bounds of its time, as it would be if the host's part took `host_factor` times as long."""
        shift_us = self.host.all_us * (host_factor - 1)
        drift_us = ASSUMED_DRIFT * self.host.all_us * host_factor / len(self.runs)
        low = min(min(low, time_us - drift_us) for time_us, (low, _) in self.runs)
        high = max(max(high, time_us + drift_us) for time_us, (_, high) in self.runs)
        return low + shift_us, high + shift_us

    def disagreeing(self, threshold: float) -> list[int]:
        """The places in `runs` of the repeats that are clearly slower or faster than the run itself."""
        alone = [replace(self, runs=[run]).bounds() for run in self.runs]
        low, high = alone[0]
        return [
            i
            for i, other in enumerate(alone)
            if max(other[0] - high * (1 + threshold), low - other[1] * (1 + threshold)) > 0
        ]


def read_timing(store: sqlite3.Connection, points: list[sqlite3.Row]) -> Timing:
    """`points` are the point in a run, and then in each repeat. All are `ok`."""
    runs = [(point["median_us"], within_process(store, point)) for point in points]
    return Timing(runs, host_part(store, points[0]), points[0]["ci_low_us"] is None)


def judge(a: Timing, b: Timing, threshold: float) -> Judgement:
    ratio = b.time_us / a.time_us
    before, after = a.bounds(), b.bounds()
    if min(before[0], after[0]) <= 0:
        return Judgement("unclear", ratio, reason="too short for the timer")
    interval = after[0] / before[1], after[1] / before[0]
    verdict = verdict_of(*interval, threshold)
    old, new = a.host.reference, b.host.reference
    if verdict in ("slower", "faster") and old and new and old.name == new.name:
        # The change must also hold when B's host is taken to be as fast as A's.
        low, high = b.bounds(old.median_us / new.median_us)
        interval = min(interval[0], max(low, 0) / before[1]), max(interval[1], high / before[0])
        if verdict_of(*interval, threshold) != verdict:
            reason = f"the host changed: its {new.name} took {new.median_us / old.median_us:.2f} times as long"
            return Judgement("unclear", ratio, interval, reason)
    lacks_samples = verdict == "unclear" and (a.has_few_samples or b.has_few_samples)
    return Judgement(verdict, ratio, interval, FEW_SAMPLES if lacks_samples else None)
