"""What a store's history comes to, as plain data. Times are in microseconds, and margins are fractions."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .causes import Suspect
from .history import Key
from .nights import Subject

COARSE_MARGIN = 0.1
NOTHING_MEASURED = "No point has a time: each was skipped, or has a failure that was accepted."


@dataclass
class Event:
    """A night on which points changed."""

    kind: str
    started_at: str
    run_id: int
    suspects: list[Suspect]


class HeldAgainst(NamedTuple):
    """A norm: its level, its margin with the reason for it, and the number and dates of its measurements."""

    level_us: float
    margin: float
    basis: str  # what set the margin
    measurements: int
    first: str
    last: str


@dataclass
class Point:
    """A series that has changed, with its times or else with its error."""

    key: Key
    since: str
    held_against: HeldAgainst | None = None
    now_us: float | None = None
    error: str | None = None
    doubtful: bool = False  # whether a finding puts `now_us` in doubt
    recent: list[tuple[str, float]] = field(default_factory=list)  # the dates and times of its last nights

    @property
    def before_us(self) -> float | None:
        return self.held_against.level_us if self.held_against else None

    @property
    def ratio(self) -> float | None:
        return self.now_us / self.before_us if self.now_us and self.before_us else None


@dataclass
class Group:
    """Points that changed alike. `kind` is that of a Change, or of a Fault. `latest_run` is the run to accept."""

    kind: str
    confirmed: bool
    latest_run: int
    events: list[Event]
    points: list[Point]


class SlowHost(NamedTuple):
    """A point that is slow only as far as its reference is."""

    point: Point
    reference: str
    factor: float


@dataclass
class Verdict:
    """The verdict on the series of one subject."""

    subject: Subject
    nights: int
    last_batch: str
    keys: list[Key]
    judged: dict[Key, Point]  # each series that had a norm on its last night
    unjudged: list[Key]  # these have times from one night only
    anew: dict[str, list[Key]]  # those that began on the last night, by the reason
    absent: list[Key]  # these were skipped or not run on the last night
    timed: int  # how many have a time from the last night
    warnings: list[str]
    alerts: list[Group] = field(default_factory=list)
    past: list[Group] = field(default_factory=list)
    slow_host: list[SlowHost] = field(default_factory=list)
    wanted_again: set[Key] = field(default_factory=set)
    accepted_failures: set[Key] = field(default_factory=set)
    cleared_slowdowns: int = 0
    cleared_faults: list[Point] = field(default_factory=list)

    @property
    def margins(self) -> list[float]:
        return [point.held_against.margin for point in self.judged.values() if point.held_against]

    @property
    def coarse(self) -> int:
        return sum(margin > COARSE_MARGIN for margin in self.margins)


def alerted(verdicts: list[Verdict], confirmed: bool) -> int:
    """The number of series that have a confirmed alert, or an unconfirmed one."""
    return sum(
        len({point.key for group in verdict.alerts if group.confirmed == confirmed for point in group.points})
        for verdict in verdicts
    )


def measured_nothing(verdicts: list[Verdict]) -> bool:
    """Whether the last night has no time at all, and no failure to alert on either."""
    has_failures = any(
        group.confirmed and group.kind != "skipped" and group.points[0].error
        for verdict in verdicts
        for group in verdict.alerts
    )
    return not has_failures and not any(verdict.timed for verdict in verdicts)
