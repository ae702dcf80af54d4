"""Compares two sweeps: what differed in how they ran, and how each shared point's time changed."""

import sqlite3
from collections import Counter
from dataclasses import dataclass

from ..errors import UsageError
from ..reading.axes import Space, read_space
from ..reading.points import FAULTS, read_points, rows_of_points
from ..reading.setup import changes_between, read_setup
from ..reading.sweeps import Sweep, grouped
from ..reading.words import counted, listed
from .verdict import Judgement, judge

MOST_REPEATS = 4
VERDICTS = ("slower", "faster", "same", "unclear")

Hashes = dict[tuple[str, str], str]  # by `params` and the kernel's name


@dataclass
class Side:
    """One of the two sweeps, with its repeats. Points are keyed by their `params` JSON."""

    sweep: Sweep
    space: Space
    points: dict[str, sqlite3.Row]
    hashes: Hashes
    repeats: dict[Sweep, dict[str, sqlite3.Row]]

    def with_repeats(self, params: str) -> list[sqlite3.Row]:
        """The point, followed by the same point in each repeat that used the same `state`."""
        point = self.points[params]
        repeats = (points[params] for points in self.repeats.values() if params in points)
        return [point, *(repeat for repeat in repeats if repeat["state"] == point["state"])]

    def lacking_in(self, other: "Side") -> list[str]:
        return [params for params in self.space.places if params not in other.points]


@dataclass
class Difference:
    """Something that differs between the two sweeps, such as the driver, with its value in each."""

    what: str
    a: str
    b: str


@dataclass
class Comparison:
    """The result of comparing sweep B with sweep A."""

    a: Side
    b: Side
    threshold: float
    differences: list[Difference]
    judgements: dict[str, Judgement]  # by `params`, in B's order

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(judgement.verdict for judgement in self.judgements.values())
        return {verdict: found[verdict] for verdict in VERDICTS}

    @property
    def new_failures(self) -> list[str]:
        return [
            params
            for params in self.b.space.places
            if self.b.points[params]["status"] in FAULTS
            and (params not in self.judgements or self.judgements[params].newly_fails)
        ]

    def is_doubtful(self, params: str) -> bool:
        return any(side.points[params]["doubtful"] for side in (self.a, self.b))

    @property
    def is_worse(self) -> bool:
        return self.counts["slower"] > 0 or bool(self.new_failures)


def read_hashes(store: sqlite3.Connection, sweep: Sweep) -> Hashes:
    rows = [row for row in rows_of_points(store, sweep, "kernels") if row["code_hash"]]
    kernels = grouped(rows, lambda row: (row["params"], row["name"]))
    return {key: ", ".join(sorted({row["code_hash"] for row in found})) for key, found in kernels.items()}


def changed_code(a: Hashes, b: Hashes) -> list[Difference]:
    """The kernels whose code differs. Only shared points are compared, so that extra variants aren't a change."""
    changed = grouped((key for key in b if key in a and a[key] != b[key]), lambda key: key[1])
    return [
        Difference(
            f"code hash of {name} ({counted(len(keys), 'point')})",
            listed((a[key] for key in keys), 2),
            listed((b[key] for key in keys), 2),
        )
        for name, keys in changed.items()
    ]


def changed_state(a: dict[str, sqlite3.Row], b: dict[str, sqlite3.Row]) -> list[Difference]:
    """Counts the points whose `state` differs. Points without a time have no state, and are skipped."""
    states = Counter((a[params]["state"], b[params]["state"]) for params in b if params in a)
    return [
        Difference(f"state ({counted(count, 'point')})", before, after)
        for (before, after), count in states.items()
        if before and after and before != after
    ]


def read_side(store: sqlite3.Connection, sweep: Sweep, candidates: list[Sweep]) -> Side:
    """Reads a sweep and finds its repeats: candidates with the same setup, code and tags."""
    side = Side(sweep, read_space(store, sweep), read_points(store, sweep), read_hashes(store, sweep), {})
    setup = read_setup(store, sweep)
    for other in reversed(candidates):
        if sweep.predicted or len(side.repeats) == MOST_REPEATS:
            break
        alike = other.tags == sweep.tags and read_setup(store, other) == setup
        if alike and not changed_code(side.hashes, read_hashes(store, other)):
            side.repeats[other] = read_points(store, other)
    return side


def compare(
    store: sqlite3.Connection, comparable: dict[Sweep, list[Sweep]], first: Sweep, second: Sweep, threshold: float
) -> Comparison:
    """Compares two sweeps. `comparable` gives the sweeps in which to look for each one's repeats."""
    changes = changes_between(read_setup(store, first), read_setup(store, second))
    differences = [Difference(what, *values) for what, values in changes.items()]
    differences += changed_code(read_hashes(store, first), read_hashes(store, second))

    others = {side: [sweep for sweep in comparable[side] if sweep not in (first, second)] for side in (first, second)}
    if differences or first.tags != second.tags:
        a, b = read_side(store, first, others[first]), read_side(store, second, others[second])
    else:
        # The two look identical, so any change between them wasn't recorded. Only sweeps from before both are surely on
        # one side of that change, so only those count as repeats.
        earlier = min(first, second, key=lambda sweep: sweep.order)
        before = [sweep for sweep in others[earlier] if sweep.order < earlier.order]
        a, b = (read_side(store, sweep, before if sweep is earlier else []) for sweep in (first, second))

    differences += changed_state(a.points, b.points)
    shared = [params for params in b.space.places if params in a.points]
    judgements = {params: judge(a.with_repeats(params), b.with_repeats(params), threshold) for params in shared}
    return Comparison(a, b, threshold, differences, judgements)


def require_shared_points(comparisons: list[Comparison]) -> None:
    """Raises UsageError if no point was compared, since "nothing is slower" would then be misleading."""
    if any(comparison.judgements for comparison in comparisons):
        return
    has = [
        f"{side.sweep.name} has {counted(len(side.points), 'point')}"
        + (f" over {listed(axis.name for axis in side.space.axes)}" if side.space.axes else "")
        for comparison in comparisons
        for side in (comparison.a, comparison.b)
    ]
    raise UsageError(f"no point has the same parameters in A and B: {'; '.join(has)}")
