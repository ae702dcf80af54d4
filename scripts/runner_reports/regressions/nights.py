"""Sorts a store's runs into nights: a batch of one experiment, with the runs that measured its suspects again."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

CONFIRMATION_TAG = ("nightly", "confirm")
ROUND_SEPARATOR = "/confirm-"


class Subject(NamedTuple):
    """What the series that are judged together have in common. `gpu_uuid` is empty unless they are split by it."""

    experiment: str
    gpu: str
    gpu_uuid: str
    predicted: bool


@dataclass(frozen=True)
class Run:
    run_id: int
    subject: Subject
    started_at: str
    shard: str | None
    gpu_uuid: str
    whole: bool


@dataclass
class Night:
    batch: str
    runs: list[Run] = field(default_factory=list)
    rounds: dict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))

    @property
    def subjects(self) -> list[Subject]:
        return list(dict.fromkeys(run.subject for run in self.runs))

    @property
    def whole(self) -> bool:
        """Whether a point that it lacks has left the file."""
        shards = {run.shard or "1/1" for run in self.runs if run.whole}
        counts = {int(shard.partition("/")[2]) for shard in shards}
        return any(all(f"{i}/{count}" in shards for i in range(1, count + 1)) for count in counts)

    def measurements(self, subject: Subject) -> list[list[Run]]:
        """The sweep's runs, and then those of each round."""
        # Which of the runs of one measurement starts first is a race.
        return [
            sorted((run for run in runs if run.subject == subject), key=lambda run: (run.shard or "", run.gpu_uuid))
            for runs in (self.runs, *self.rounds.values())
        ]


def round_batch(batch: str, number: int) -> str:
    return f"{batch}{ROUND_SEPARATOR}{number}"


def read_nights(store: sqlite3.Connection, per_gpu: bool) -> list[list[Night]]:
    """Each experiment's nights, oldest first. Its predictions are listed apart from its measurements."""
    names: dict[str, str] = {}
    found: dict[tuple[str, bool], dict[str, Night]] = defaultdict(dict)
    for row in store.execute(
        "SELECT run_id, batch, experiment, started_at, status, filtered, predicted, gpu, gpu_uuid, shard, tags"
        " FROM runs ORDER BY started_at, run_id"
    ):
        name = names.setdefault(row["experiment"].lower(), row["experiment"])
        subject = Subject(name, row["gpu"], (row["gpu_uuid"] or "") if per_gpu else "", bool(row["predicted"]))
        whole = row["status"] == "complete" and not row["filtered"]
        run = Run(row["run_id"], subject, row["started_at"], row["shard"], row["gpu_uuid"] or "", whole)
        nights = found[name, subject.predicted]
        if CONFIRMATION_TAG in json.loads(row["tags"]).items():
            batch = row["batch"].rpartition(ROUND_SEPARATOR)[0]
            nights.setdefault(batch, Night(batch)).rounds[row["batch"]].append(run)
        else:
            nights.setdefault(row["batch"], Night(row["batch"])).runs.append(run)
    # Rounds measure only what looked slow, so without their sweep they would bias the history.
    return [swept for key in sorted(found) if (swept := [night for night in found[key].values() if night.runs])]
