"""The result of comparing two sweeps: what differed in how they ran, and how each shared point's time changed."""

import sqlite3
import statistics
from collections import Counter
from dataclasses import dataclass, field

from ..reading.axes import Space, read_space
from ..reading.host import DISTURBANCES
from ..reading.points import FAULTS, read_points, rows_of_points
from ..reading.setup import Setup, changes_between, read_setup
from ..reading.sweeps import Sweep, grouped
from ..reading.words import counted, listed, minute
from .verdict import Judgement

VERDICTS = ("slower", "faster", "same", "unclear")

Hashes = dict[tuple[str, str], str]  # by `params` and the kernel's name
Unmet = dict[tuple[str, str], str]  # the details of failed expectations, by `params` and the expectation's text


@dataclass
class Side:
    """One of the two sweeps. Points are keyed by their `params` JSON."""

    sweep: Sweep
    title: str
    space: Space
    points: dict[str, sqlite3.Row]
    setup: Setup
    hashes: Hashes
    unmet: Unmet
    disturbed: dict[str, set[str]]  # the `params` of the points that have each of the DISTURBANCES
    warnings: list[str]
    repeats: list[Sweep] = field(default_factory=list)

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
    judgements: dict[str, Judgement]  # by `params`, in B's order
    method: str  # a sentence or two on what the intervals cover

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(judgement.verdict for judgement in self.judgements.values())
        return {verdict: found[verdict] for verdict in VERDICTS}

    @property
    def overall(self) -> float | None:
        ratios = [judgement.ratio for judgement in self.judgements.values() if judgement.ratio]
        return statistics.geometric_mean(ratios) if ratios else None

    @property
    def differences(self) -> list[Difference]:
        a, b = self.a, self.b
        setup = [Difference(what, *values) for what, values in changes_between(a.setup, b.setup).items()]
        return disturbances(a, b) + setup + changed_code(a.hashes, b.hashes) + changed_state(a.points, b.points)

    @property
    def same_code(self) -> bool:
        """Whether the shared points run kernels or functions, and all of those have the same machine code."""
        a, b = (
            {key: one for key, one in side.hashes.items() if key[0] in self.judgements} for side in (self.a, self.b)
        )
        return bool(b) and a == b

    def with_new_status(self, statuses: tuple[str, ...], unless_in_a: tuple[str | None, ...]) -> list[str]:
        in_a = {params: point["status"] for params, point in self.a.points.items()}
        points = (self.b.points[params] for params in self.b.space.places)
        return [p["params"] for p in points if p["status"] in statuses and in_a.get(p["params"]) not in unless_in_a]

    @property
    def new_failures(self) -> list[str]:
        return self.with_new_status(FAULTS, unless_in_a=FAULTS)

    @property
    def new_skips(self) -> list[str]:
        return self.with_new_status(("skipped",), unless_in_a=(*FAULTS, "skipped", None))

    @property
    def newly_unmet(self) -> Unmet:
        return {key: detail for key, detail in self.b.unmet.items() if key not in self.a.unmet}

    def is_doubtful(self, params: str) -> bool:
        return any(side.points[params]["doubtful"] for side in (self.a, self.b))

    @property
    def is_worse(self) -> bool:
        return bool(self.counts["slower"] or self.new_failures or self.new_skips or self.newly_unmet)


def read_hashes(store: sqlite3.Connection, sweep: Sweep) -> Hashes:
    rows = [row for row in rows_of_points(store, sweep, "kernels") if row["code_hash"]]
    kernels = grouped(rows, lambda row: (row["params"], row["name"]))
    return {key: ", ".join(sorted({row["code_hash"] for row in found})) for key, found in kernels.items()}


def read_unmet(store: sqlite3.Connection, sweep: Sweep) -> Unmet:
    query = (
        "SELECT params, that, detail FROM expectations AS e JOIN results USING (point_id)"
        " WHERE e.run_id = ? AND outcome = 'failed'"
    )
    rows = [row for run_id in sweep.run_ids for row in store.execute(query, (run_id,))]
    return {(params, that): detail or "" for params, that, detail in rows}


def read_disturbed(store: sqlite3.Connection, sweep: Sweep) -> dict[str, set[str]]:
    findings = rows_of_points(store, sweep, "findings")
    return {code: {row["params"] for row in findings if row["code"] == code} for code in DISTURBANCES}


def read_side(store: sqlite3.Connection, sweep: Sweep) -> Side:
    tags = "".join(f", {key}={value}" for key, value in sweep.tags.items())
    return Side(
        sweep,
        title=f"{sweep.name}, {sweep.first['gpu']}, {minute(sweep.order[0])} UTC{tags}",
        space=read_space(store, sweep),
        points=read_points(store, sweep),
        setup=read_setup(store, sweep),
        hashes=read_hashes(store, sweep),
        unmet=read_unmet(store, sweep),
        disturbed=read_disturbed(store, sweep),
        warnings=sweep.gaps(),
    )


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


def disturbances(a: Side, b: Side) -> list[Difference]:
    """The findings, such as `gpu_shared`, that a shared point has on one side only."""
    shared = a.points.keys() & b.points.keys()
    return [
        Difference(code, *(f"at {counted(len(side.disturbed[code] & shared), 'point')}" for side in (a, b)))
        for code in DISTURBANCES
        if (a.disturbed[code] ^ b.disturbed[code]) & shared
    ]


def why_unjudged(comparisons: list[Comparison]) -> str | None:
    """Why the comparisons give no answer, or None if they give one."""
    if unfinished := [each.b.sweep.name for each in comparisons if not each.b.sweep.is_finished]:
        return f"B is unfinished ({listed(unfinished)}), so some of its points weren't judged"
    judgements = [judgement for each in comparisons for judgement in each.judgements.values()]
    if all(judgement.lacks_data for judgement in judgements) and not any(each.is_worse for each in comparisons):
        return f"no point could be judged: {listed((judgement.reason for judgement in judgements), 3)}"
    return None
