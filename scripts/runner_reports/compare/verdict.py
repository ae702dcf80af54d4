"""Judges whether one point became faster or slower between two sweeps."""

import sqlite3
from dataclasses import dataclass

from ..reading.points import FAULTS


@dataclass
class Judgement:
    verdict: str  # faster, slower, same or unclear
    ratio: float | None = None  # B's time over A's
    interval: tuple[float, float] | None = None
    reason: str | None = None  # why there is no ratio or no interval
    newly_fails: bool = False


def bounds(point: sqlite3.Row, repeats: list[sqlite3.Row]) -> tuple[float, float] | None:
    """The point's interval, widened to cover those of its repeats, which are the only evidence of drift."""
    if point["ci_low_us"] is None:
        return None
    timed = [each for each in [point, *repeats] if each["status"] == "ok"]
    times = [each[end] for each in timed for end in ("ci_low_us", "median_us", "ci_high_us") if each[end] is not None]
    return min(times), max(times)


def verdict_of(low: float, high: float, threshold: float) -> str:
    """The verdict for a ratio's interval. The limits are reciprocal, so swapping A and B swaps faster and slower."""
    slow, fast = 1 + threshold, 1 / (1 + threshold)
    if low > slow:
        return "slower"
    if high < fast:
        return "faster"
    return "same" if fast <= low and high <= slow else "unclear"


def obstacle(a: sqlite3.Row, b: sqlite3.Row) -> str | None:
    """Why the two times can't be compared, or None if they can."""
    if a["status"] != "ok" or b["status"] != "ok":
        return f"{a['status']} in A, {b['status']} in B"
    for setting in ("clock", "cache"):
        if a[setting] != b[setting]:
            return f"{setting} is {a[setting]} in A, {b[setting]} in B"
    return "a time is zero" if min(a["median_us"], b["median_us"]) <= 0 else None


def judge(a: list[sqlite3.Row], b: list[sqlite3.Row], threshold: float) -> Judgement:
    """Judges one point. Each list has the point in that sweep, followed by the same point in its repeats."""
    if reason := obstacle(a[0], b[0]):
        return Judgement(
            "unclear", reason=reason, newly_fails=b[0]["status"] in FAULTS and a[0]["status"] not in FAULTS
        )
    ratio = b[0]["median_us"] / a[0]["median_us"]
    if a[0]["predicted"]:
        return Judgement(verdict_of(ratio, ratio, threshold), ratio)
    before, after = bounds(a[0], a[1:]), bounds(b[0], b[1:])
    if before is None or after is None:
        return Judgement("unclear", ratio, reason="too few samples")
    if before[0] <= 0 or after[0] <= 0:
        return Judgement("unclear", ratio, reason="too short for the timer")
    interval = after[0] / before[1], after[1] / before[0]
    return Judgement(verdict_of(*interval, threshold), ratio, interval)
