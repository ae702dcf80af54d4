"""The verdict that opens a night's report: its alerts, their suspects, and the history of the points that moved."""

from dataclasses import dataclass
from typing import NamedTuple

from ..reading.words import duration
from ..regressions.verdict import Point, Verdict, alerted

CHART_WIDTH, CHART_HEIGHT, CHART_EDGE = 260, 56, 5


@dataclass
class NightOutcome:
    verdicts: list[Verdict]
    problems: list[str]  # why some of the night's work is missing

    @property
    def mood(self) -> str:
        """The class of the verdict's style."""
        if alerted(self.verdicts, confirmed=True):
            return "bad"
        has_doubts = any(one.alerts or one.anew or one.slow_host or one.warnings for one in self.verdicts)
        return "warn" if self.problems or has_doubts else "good"


class Dot(NamedTuple):
    x: float
    y: float
    label: str
    is_slow: bool


class Chart(NamedTuple):
    """A point's recent nights, in pixels, with the heights of its level and of the top of its margin."""

    dots: list[Dot]
    level_y: float
    limit_y: float
    width: int = CHART_WIDTH
    height: int = CHART_HEIGHT


def chart_of(point: Point) -> Chart | None:
    if not point.recent or not point.held_against:
        return None
    level_us = point.held_against.level_us
    limit_us = level_us * (1 + point.held_against.margin)
    times_us = [level_us, limit_us, *(time_us for _, time_us in point.recent)]
    low, high = min(times_us), max(times_us)

    def y(time_us: float) -> float:
        return round(CHART_EDGE + (CHART_HEIGHT - 2 * CHART_EDGE) * (high - time_us) / (high - low), 1)

    step = (CHART_WIDTH - 2 * CHART_EDGE) / max(len(point.recent) - 1, 1)
    dots = [
        Dot(round(CHART_EDGE + step * i, 1), y(time_us), f"{date[:10]}: {duration(time_us)}", time_us > limit_us)
        for i, (date, time_us) in enumerate(point.recent)
    ]
    return Chart(dots, y(level_us), y(limit_us))
