"""What a store's history comes to, as plain data. Times are in microseconds, and margins are shares."""

from dataclasses import dataclass, field

from .causes import Suspect
from .history import Key
from .nights import Subject

COARSE_MARGIN = 0.1


@dataclass
class Event:
    """A night on which points changed."""

    kind: str
    started_at: str
    run_id: int
    suspects: list[Suspect]


@dataclass
class Point:
    key: Key
    since: str
    before_us: float | None = None
    now_us: float | None = None
    error: str | None = None
    doubtful: bool = False  # whether a finding puts `now_us` in doubt

    @property
    def ratio(self) -> float | None:
        return self.now_us / self.before_us if self.now_us and self.before_us else None


@dataclass
class Group:
    """Points that changed alike. `kind` is that of a Change, or of a Fault. `latest_run` is what to accept."""

    kind: str
    confirmed: bool
    latest_run: int
    events: list[Event]
    points: list[Point]


@dataclass
class Verdict:
    """On the series of one subject. `unjudged` have one time only, and `absent` weren't run on the last night."""

    subject: Subject
    nights: int
    last_batch: str
    keys: list[Key]
    unjudged: list[Key]
    coarse: int
    absent: list[Key]
    alerts: list[Group] = field(default_factory=list)
    past: list[Group] = field(default_factory=list)
    suspects: set[Key] = field(default_factory=set)
    cleared_slowdowns: int = 0
    cleared_faults: list[Point] = field(default_factory=list)


def alerted(verdicts: list[Verdict], confirmed: bool) -> int:
    """The number of series."""
    return sum(
        len({point.key for group in verdict.alerts if group.confirmed == confirmed for point in group.points})
        for verdict in verdicts
    )
