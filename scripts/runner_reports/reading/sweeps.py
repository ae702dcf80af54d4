"""Groups stored runs into sweeps, and finds sweeps by run number, tag or commit.

A sweep covers an experiment's points once. It is a single run, or the runs of its shards in one batch.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ..errors import UsageError
from .words import listed

CONFIRMATION_TAG = ("nightly", "confirm")  # of the runs in which a nightly measures points again

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True, eq=False)
class Sweep:
    runs: list[sqlite3.Row]  # one for each shard, in order
    replaced: list[sqlite3.Row]  # other attempts at those shards

    @property
    def first(self) -> sqlite3.Row:
        return self.runs[0]

    @property
    def experiment(self) -> str:
        return str(self.first["experiment"])

    @property
    def predicted(self) -> bool:
        return bool(self.first["predicted"])

    @property
    def run_ids(self) -> list[int]:
        return [run["run_id"] for run in self.runs]

    @property
    def name(self) -> str:
        return f"run{'s' if len(self.runs) > 1 else ''} {listed(sorted(self.run_ids))}"

    # A key for sorting by age. The date comes first, since merged runs are numbered in the order of merging.
    @cached_property
    def order(self) -> tuple[str, int]:
        return min((run["started_at"], run["run_id"]) for run in self.runs)

    @cached_property
    def tags(self) -> dict[str, str]:
        return {key: value for run in self.runs for key, value in json.loads(run["tags"]).items()}

    @property
    def is_round(self) -> bool:
        """Whether it is one of the many processes of `runner ab`, or of a nightly's measuring again."""
        return self.first["purpose"] in ("confirm", "ab")

    @property
    def is_finished(self) -> bool:
        return all(run["status"] == "complete" for run in self.runs) and not self.missing_shards

    @property
    def missing_shards(self) -> list[str]:
        count = shard_of(self.first)[1]
        present = {shard_of(run)[0] for run in self.runs}
        return [f"{index}/{count}" for index in range(1, count + 1) if index not in present]

    def values(self, column: str) -> list[str]:
        """The distinct values that its runs have in a column of `runs`."""
        return sorted({str(run[column]) for run in self.runs if run[column] not in (None, "")})

    def gaps(self, with_filters: bool = True) -> list[str]:
        """A sentence for each reason why the sweep may lack some of its file's points."""
        endings = {"running": "is still running, or was killed", "interrupted": "was interrupted"}
        gaps = [
            f"Run {run['run_id']} {endings.get(run['status'], 'was aborted')}, so points may be missing."
            for run in self.runs
            if run["status"] != "complete"
        ]
        if missing := self.missing_shards:
            shards = f"Shard {missing[0]} is" if len(missing) == 1 else f"Shards {listed(missing)} are"
            gaps.append(f"{shards} missing from {self.name}, so some points are missing too.")
        if with_filters and self.first["filtered"]:
            gaps.append(f"The points of {self.name} were chosen with --set, --only or --points.")
        return gaps


def series_of(run: sqlite3.Row) -> tuple[str, str, int]:
    """What runs must share for their times to be comparable: the experiment, the GPU's name and `predicted`."""
    return run["experiment"].lower(), run["gpu"], run["predicted"]


def comparable_sweeps(sweeps: list[Sweep]) -> dict[Sweep, list[Sweep]]:
    """Maps each sweep to all the sweeps of its series, itself included, in the given order."""
    groups = grouped(sweeps, lambda sweep: series_of(sweep.first)).values()
    return {sweep: group for group in groups for sweep in group}


def shard_of(run: sqlite3.Row) -> tuple[int, int]:
    index, count = (run["shard"] or "0/0").split("/")
    return int(index), int(count)


def joined(shards: list[sqlite3.Row]) -> Sweep:
    """Joins shards into a sweep. Of several attempts at a shard, it keeps the latest, preferring complete ones."""
    attempts = grouped(shards, shard_of)
    kept = [
        max(attempts[shard], key=lambda run: (run["status"] == "complete", run["started_at"])) for shard in attempts
    ]
    kept_ids = {run["run_id"] for run in kept}
    return Sweep(sorted(kept, key=shard_of), [run for run in shards if run["run_id"] not in kept_ids])


def sweeps_of_shards(shards: list[sqlite3.Row]) -> list[Sweep]:
    """Joins a batch's shards into sweeps.

    A cluster may give each shard a different GPU, so that is still one sweep. But if several GPUs completed the same
    shard, each GPU ran a sweep of its own.
    """
    done = {(run["shard"], run["gpu_uuid"]) for run in shards if run["status"] == "complete"}
    if len(done) == len({shard for shard, _ in done}):
        return [joined(shards)]
    return [joined(runs) for runs in grouped(shards, lambda run: run["gpu_uuid"]).values()]


def read_sweeps(store: sqlite3.Connection) -> list[Sweep]:
    """All the sweeps in the store, oldest first."""
    runs = store.execute("SELECT * FROM runs").fetchall()
    sweeps = [Sweep([run], []) for run in runs if not run["shard"]]
    split = grouped(
        (run for run in runs if run["shard"]),
        lambda run: (run["batch"], series_of(run), shard_of(run)[1], run["filtered"], run["source"]),
    )
    sweeps += [sweep for shards in split.values() for sweep in sweeps_of_shards(shards)]
    return sorted(sweeps, key=lambda sweep: sweep.order)


def with_number(sweeps: list[Sweep], reference: str) -> list[Sweep]:
    number = reference.lstrip("0")
    return [sweep for sweep in sweeps if any(str(run["run_id"]) == number for run in sweep.runs + sweep.replaced)]


def with_tag(sweeps: list[Sweep], reference: str) -> list[Sweep]:
    key, is_pair, value = reference.partition("=")
    if not is_pair:
        value = reference
        keys = sorted({key for sweep in sweeps for key, tagged in sweep.tags.items() if tagged == value})
        if len(keys) > 1:
            raise UsageError(f"{reference!r} is the value of several tags ({listed(keys)}); write KEY=VALUE")
        key = keys[0] if keys else ""
    wants_rounds = (key, value) == CONFIRMATION_TAG
    return [sweep for sweep in sweeps if sweep.tags.get(key) == value and sweep.is_round == wants_rounds]


def with_commit(sweeps: list[Sweep], start: str) -> list[Sweep]:
    """The sweeps of the commit whose hash has this start. A dirty one counts only if its experiment has no other."""
    found = [one for one in sweeps if (one.first["git_commit"] or "").startswith(start.lower()) and not one.is_round]
    if len(commits := {sweep.first["git_commit"] for sweep in found}) > 1:
        raise UsageError(f"{start!r} is the start of several commits ({listed(sorted(commits))}); give more of it")
    clean = {series_of(sweep.first) for sweep in found if not sweep.first["git_dirty"]}
    return [sweep for sweep in found if not sweep.first["git_dirty"] or series_of(sweep.first) not in clean]


def matching(sweeps: list[Sweep], reference: str | None) -> list[Sweep]:
    """The sweeps that a reference selects: one for a run's number, several for a tag or a commit, or all for None.

    Rounds are included only if the reference names them.
    """
    if reference is None:
        if found := [sweep for sweep in sweeps if not sweep.is_round]:
            return found
        rounds = " but rounds of 'runner ab' or of a nightly; name one by its number" if sweeps else ""
        raise UsageError(f"the store has no runs{rounds}")
    is_number = re.fullmatch("[0-9]+", reference)
    # A short number is far more likely to be a mistyped run than the start of a hash.
    is_hash = re.fullmatch("[0-9]{7,}" if is_number else "[0-9a-fA-F]{4,}", reference)
    if found := (with_number if is_number else with_tag)(sweeps, reference):
        return found
    if is_hash and (found := with_commit(sweeps, reference)):
        return found
    if is_number:
        raise UsageError(f"the store has no run {reference}; 'runner runs' lists them")
    known = listed(repr(f"{key}={value}") for sweep in reversed(sweeps) for key, value in sweep.tags.items())
    hint = f"the store has {known}" if known else "give a run's number, or tag runs with --tag KEY=VALUE"
    if reference.endswith(".db"):
        hint = f"to name a run in that store, write {reference}:RUN"
    raise UsageError(f"no run has the {'commit or ' if is_hash else ''}tag {reference!r}; {hint}")


def batch_of(sweeps: list[Sweep], chosen: Sweep) -> list[Sweep]:
    batch = chosen.first["batch"]
    return [sweep for sweep in sweeps if sweep.first["batch"] == batch and sweep.is_round == chosen.is_round]
