"""Compares two stored sweeps, with the help of their repeats: other sweeps that had the same setup, code and tags."""

import sqlite3

from ..reading.points import read_points
from ..reading.setup import read_setup
from ..reading.sweeps import Sweep
from ..reading.words import counted, listed
from .comparison import Comparison, Side, changed_code, read_hashes, read_side
from .intervals import Timing, judge, read_timing
from .pairs import Source
from .verdict import without_interval

MOST_REPEATS = 4


class Repeated:
    """A side, with its points in each of its repeats."""

    def __init__(self, store: sqlite3.Connection, side: Side, candidates: list[Sweep]) -> None:
        self.store = store
        self.side = side
        for other in reversed(candidates):
            if side.sweep.predicted or len(side.repeats) == MOST_REPEATS:
                break
            alike = not other.is_round and other.tags == side.sweep.tags and read_setup(store, other) == side.setup
            if alike and not changed_code(side.hashes, read_hashes(store, other)):
                side.repeats.append(other)
        self.points = {sweep: read_points(store, sweep) for sweep in side.repeats}
        self.disagreements: dict[str, list[Sweep]] = {}  # by `params`

    def timing(self, params: str, threshold: float, keeps_disagreeing: bool) -> Timing:
        point = self.side.points[params]
        found = {sweep: points[params] for sweep, points in self.points.items() if params in points}
        alike = {
            sweep: other
            for sweep, other in found.items()
            if (other["status"], other["state"]) == ("ok", point["state"])
        }
        timing = read_timing(self.store, [point, *alike.values()])
        if places := timing.disagreeing(threshold):
            self.disagreements[params] = [list(alike)[place - 1] for place in places]
        if not keeps_disagreeing:
            timing.runs = [run for place, run in enumerate(timing.runs) if place not in places]
        return timing

    def warn(self, letter: str, consequence: str) -> None:
        if self.disagreements:
            others = listed(sweep.name for sweeps in self.disagreements.values() for sweep in sweeps)
            self.side.warnings.append(
                f"The repeats of {letter} disagree at {counted(len(self.disagreements), 'point')}:"
                f" {self.side.sweep.name} is clearly slower or faster than {others}. {consequence}"
            )


def method_of(a: Side, b: Side) -> str:
    repeats = [
        f"{letter}'s repeats ({listed(sweep.name for sweep in reversed(side.repeats))})"
        for letter, side in (("A", a), ("B", b))
        if side.repeats
    ]
    if repeats:
        return f"The intervals cover the noise within each run, the host's drift, and {' and '.join(repeats)}."
    return (
        "The intervals cover the noise within each run, and allow for drift in copies and launches. To narrow them,"
        " repeat A and B with the same tags, or use 'runner ab'."
    )


def compare(sources: tuple[Source, Source], first: Sweep, second: Sweep, threshold: float) -> Comparison:
    a, b = read_side(sources[0].store, first), read_side(sources[1].store, second)
    candidates = [
        [other for other in source.comparable[sweep] if other not in (first, second)]
        for source, sweep in zip(sources, (first, second), strict=True)
    ]
    if a.setup == b.setup and first.tags == second.tags and not changed_code(a.hashes, b.hashes):
        # The two look identical, so any change between them wasn't recorded. Only sweeps from before both are surely on
        # one side of that change, so only those count as repeats.
        earlier = min(first, second, key=lambda sweep: sweep.order)
        candidates = [
            [other for other in others if sweep is earlier and other.order < earlier.order]
            for others, sweep in zip(candidates, (first, second), strict=True)
        ]
    before, after = Repeated(sources[0].store, a, candidates[0]), Repeated(sources[1].store, b, candidates[1])
    judgements = {
        # The question is about B as it is now, so an unlike repeat of B is left out. One of A shows that A can vary.
        params: without_interval(a.points[params], b.points[params], threshold)
        or judge(before.timing(params, threshold, True), after.timing(params, threshold, False), threshold)
        for params in b.space.places
        if params in a.points
    }
    before.warn("A", "The intervals cover them all.")
    after.warn("B", f"There, {second.name} is judged without them.")
    return Comparison(a, b, threshold, judgements, method_of(a, b))
