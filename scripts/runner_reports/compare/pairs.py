"""Decides which sweeps to compare, given the two references on the command line."""

import sqlite3
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from os.path import isfile
from pathlib import Path

from ..errors import UsageError
from ..reading.points import read_points
from ..reading.snapshot import snapshot
from ..reading.sweeps import Sweep, comparable_sweeps, grouped, matching, read_sweeps, with_number
from ..reading.words import listed

Pair = tuple[Sweep, Sweep]
Unpaired = tuple[str, Sweep]  # "A" or "B", and the sweep that only it has


@dataclass
class Source:
    """An open store, with its sweeps."""

    store: sqlite3.Connection
    sweeps: list[Sweep]

    @cached_property
    def comparable(self) -> dict[Sweep, list[Sweep]]:
        return comparable_sweeps(self.sweeps)


@dataclass
class Selection:
    """What one of the references selects."""

    text: str  # as it was typed
    source: Source
    reference: str  # without the store

    @property
    def is_one_run(self) -> bool:
        return bool(with_number(self.source.sweeps, self.reference))

    def fullest(self, sweeps: list[Sweep]) -> list[Sweep]:
        """The latest whole sweep. If all are filtered, the latest of each part that no other contains."""
        if whole := [sweep for sweep in sweeps if not sweep.first["filtered"]]:
            return whole[-1:]
        latest = {self.points_of(sweep): sweep for sweep in sweeps}
        is_current = [not any(points < other for other in latest) for points in latest]
        parts = {*compress(latest.values(), is_current), *([] if sweeps[-1].is_finished else sweeps[-1:])}
        return sorted(parts, key=lambda sweep: sweep.order)

    def points_of(self, sweep: Sweep) -> frozenset[str]:
        return frozenset(read_points(self.source.store, sweep, "params, status"))

    def by_experiment(self) -> dict[str, list[Sweep]]:
        """The chosen sweeps of each experiment, on each GPU. Predictions count only if none was measured."""
        chosen = {}
        found = matching(self.source.sweeps, self.reference)
        for name, sweeps in grouped(found, lambda sweep: sweep.experiment.lower()).items():
            usable = [sweep for sweep in sweeps if not sweep.predicted] or sweeps
            batches = {sweep.first["batch"] for sweep in self.fullest(usable)}
            gpus = grouped((sweep for sweep in usable if sweep.first["batch"] in batches), gpus_of)
            chosen[name] = [sweep for of_gpu in gpus.values() for sweep in self.fullest(of_gpu)]
        return chosen


def gpus_of(sweep: Sweep) -> tuple[str, ...]:
    return tuple(sweep.values("gpu_uuid"))


def split_store(text: str, default: Path) -> tuple[Path, str]:
    """Splits STORE:RUN. A tag may have a colon too, so the first part must be a file, or else end with .db."""
    for colon in (place for place, letter in enumerate(text) if letter == ":"):
        if isfile(path := text[:colon]) or (path.endswith(".db") and "=" not in path):  # noqa: PTH113
            return Path(path), text[colon + 1 :]
    return default, text


def select(texts: list[str], default: Path, held: ExitStack) -> list[Selection]:
    """Opens the store of each reference. The stores stay open for as long as `held`."""
    sources: dict[Path, Source] = {}
    selections = []
    for text in texts:
        path, reference = split_store(text, default)
        if path.resolve() not in sources:
            store = held.enter_context(snapshot(path))
            sources[path.resolve()] = Source(store, read_sweeps(store))
        selections.append(Selection(text, sources[path.resolve()], reference))
    return selections


def pairs_of(a: Selection, first: list[Sweep], b: Selection, second: list[Sweep]) -> list[Pair]:
    """Pairs one experiment's sweeps by their GPUs, if they used several, and by their points, if they are parts."""
    has_one_gpu = all(len({*map(gpus_of, sweeps)}) == 1 for sweeps in (first, second))
    pairs = [(one, other) for one in first for other in second if has_one_gpu or gpus_of(one) == gpus_of(other)]
    if len(pairs) == 1:
        return pairs
    return [pair for pair in pairs if a.points_of(pair[0]) & b.points_of(pair[1]) or not pair[1].is_finished] or pairs


def check(a: Sweep, b: Sweep) -> None:
    if a is b:
        raise UsageError(f"A and B are both {a.name} of {a.experiment}; name two different runs")
    if a.predicted != b.predicted:
        predicted, measured = (a, b) if a.predicted else (b, a)
        raise UsageError(
            f"{predicted.name} is predicted and {measured.name} is measured; compare two runs of the same kind"
        )


def pair_up(a: Selection, b: Selection) -> tuple[list[Pair], list[Unpaired]]:
    """Returns the pairs of sweeps to compare, and the sweeps that have no partner. Raises UsageError if no pair."""
    first, second = a.by_experiment(), b.by_experiment()
    sides = [
        (side, sweep) for side, found in (("A", first), ("B", second)) for group in found.values() for sweep in group
    ]
    if a.is_one_run and b.is_one_run:
        # Their experiments may differ, as when a file was copied and changed.
        pairs = [(sides[0][1], sides[1][1])]
    else:
        pairs = [pair for name in second if name in first for pair in pairs_of(a, first[name], b, second[name])]
    if not pairs:
        cause = "ran on different sets of GPUs" if first.keys() & second.keys() else "have no experiment in common"
        has = listed(f"{side} has {sweep.experiment} ({sweep.name})" for side, sweep in sides)
        raise UsageError(f"{a.text!r} and {b.text!r} {cause}: {has}; name two runs by their numbers")
    for pair in pairs:
        check(*pair)
    if a.is_one_run or b.is_one_run:
        return pairs, []
    paired = {sweep for pair in pairs for sweep in pair}
    return pairs, [(side, sweep) for side, sweep in sides if sweep not in paired]
