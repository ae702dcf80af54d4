"""The verdict on one point, and what `compare` and `ab` share in reaching it."""

import sqlite3
from dataclasses import dataclass

Bounds = tuple[float, float]
FEW_SAMPLES = "too few samples"


@dataclass
class Judgement:
    verdict: str  # faster, slower, same or unclear
    ratio: float | None = None  # B's time over A's
    interval: Bounds | None = None
    reason: str | None = None  # for a verdict that doesn't simply follow from the interval
    times_us: tuple[float, float] | None = None  # A's and B's, if they are means over several processes

    @property
    def lacks_data(self) -> bool:
        return self.ratio is None or self.reason == FEW_SAMPLES

    @property
    def is_change(self) -> bool:
        return self.verdict in ("slower", "faster")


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


def without_interval(a: sqlite3.Row, b: sqlite3.Row, threshold: float) -> Judgement | None:
    """The judgement of two points that can't be compared, or that are predictions. None for two measured times."""
    if reason := obstacle(a, b):
        return Judgement("unclear", reason=reason)
    ratio = b["median_us"] / a["median_us"]
    return Judgement(verdict_of(ratio, ratio, threshold), ratio) if a["predicted"] else None
