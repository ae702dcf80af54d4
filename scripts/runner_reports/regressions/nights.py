"""Sorts a store's runs into nights. A night is one experiment's batch, with the runs that measured its points again."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

ROUND_SEPARATOR = "/confirm-"


class Subject(NamedTuple):
    """What the series that are judged together have in common. `gpu_uuid` is empty unless --per-gpu is given."""

    experiment: str
    gpu: str
    gpu_uuid: str
    predicted: bool


@dataclass(frozen=True)
class Run:
    run_id: int
    subject: Subject
    started_at: str
    file: str
    shard: str | None
    gpu_uuid: str
    whole: bool  # complete and not filtered
    is_trial: bool  # filtered, and not started by `runner nightly`


@dataclass
class Night:
    batch: str
    runs: list[Run] = field(default_factory=list)
    rounds: dict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))  # by their own batch

    @property
    def started_at(self) -> str:
        return self.runs[0].started_at

    @property
    def subjects(self) -> list[Subject]:
        return list(dict.fromkeys(run.subject for run in self.runs))

    @property
    def whole(self) -> bool:
        """Whether it ran all of its file, so that a point that it lacks has left the file."""
        shards = {run.shard or "1/1" for run in self.runs if run.whole}
        counts = {int(shard.partition("/")[2]) for shard in shards}
        return any(all(f"{i}/{count}" in shards for i in range(1, count + 1)) for count in counts)

    def measurements(self, subject: Subject) -> list[list[Run]]:
        """The sweep's runs, and then those of each round."""
        # Shards and GPUs start in a random order, so sort them.
        return [
            sorted((run for run in runs if run.subject == subject), key=lambda run: (run.shard or "", run.gpu_uuid))
            for runs in (self.runs, *self.rounds.values())
        ]


def round_batch(batch: str, number: int) -> str:
    return f"{batch}{ROUND_SEPARATOR}{number}"


def without_trials(nights: list[Night]) -> tuple[list[Night], list[Run]]:
    """Separates the trials from the nights. If an experiment has nothing but trials, those are its nights."""
    if all(run.is_trial for night in nights for run in night.runs):
        return nights, []
    kept = [Night(night.batch, [run for run in night.runs if not run.is_trial], night.rounds) for night in nights]
    return [night for night in kept if night.runs], [run for night in nights for run in night.runs if run.is_trial]


def read_nights(store: sqlite3.Connection, per_gpu: bool) -> list[list[Night]]:
    """Each experiment's nights, oldest first. Its predictions are listed apart from its measurements."""
    names: dict[str, str] = {}
    found: dict[tuple[str, bool], dict[str, Night]] = defaultdict(dict)
    for row in store.execute(
        "SELECT run_id, batch, experiment, file, started_at, status, purpose, filtered, predicted, gpu, gpu_uuid, shard"
        " FROM runs WHERE purpose IN ('sweep', 'nightly', 'confirm') ORDER BY started_at, run_id"
    ):
        name = names.setdefault(row["experiment"].lower(), row["experiment"])
        subject = Subject(name, row["gpu"], (row["gpu_uuid"] or "") if per_gpu else "", bool(row["predicted"]))
        whole = row["status"] == "complete" and not row["filtered"]
        is_trial = row["filtered"] and row["purpose"] == "sweep"
        where = row["file"], row["shard"], row["gpu_uuid"] or ""
        run = Run(row["run_id"], subject, row["started_at"], *where, whole, is_trial)
        nights = found[name, subject.predicted]
        if row["purpose"] == "confirm":
            batch = row["batch"].rpartition(ROUND_SEPARATOR)[0]
            nights.setdefault(batch, Night(batch)).rounds[row["batch"]].append(run)
        else:
            nights.setdefault(row["batch"], Night(row["batch"])).runs.append(run)
    # A round may have measured only what looked slow, so without its sweep it would bias the history.
    return [swept for key in sorted(found) if (swept := [night for night in found[key].values() if night.runs])]
