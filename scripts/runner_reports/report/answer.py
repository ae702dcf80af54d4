"""Gets a sweep's answer from the binary, so that the report says what the run itself ended with."""

import json
import os
import sqlite3
import subprocess
from dataclasses import dataclass, field

from ..commands import say
from ..reading.sweeps import Sweep


@dataclass
class Answer:
    # Each of these two is a heading and the lines under it, or is empty. A line's indentation gives its depth.
    winners: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    sentences: dict[int, str] = field(default_factory=dict)  # the comment above each expectation, by its number
    lockstep: list[list[str]] = field(default_factory=list)  # the parameters of each lockstep axis
    objective_is_time: bool = False
    is_missing: bool = False


def read_answer(store: sqlite3.Connection, sweep: Sweep) -> Answer:
    """The rest of a report is worth having without its answer, so a failure here isn't an error."""
    binary = os.environ.get("RUNNER_BINARY")
    if not binary:
        return Answer(is_missing=True)
    # This may be an upgraded copy of the user's store.
    path = store.execute("PRAGMA database_list").fetchone()["file"]
    command = [binary, "--answer", path, *map(str, sweep.run_ids)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        say(f"The report has no answer for {sweep.name}: {done.stderr.decode(errors='replace').strip()}")
        return Answer(is_missing=True)
    fields = json.loads(done.stdout)
    return Answer(
        winners=fields["winners"],
        effects=fields["effects"],
        sentences={comment["number"]: comment["sentence"] for comment in fields["comments"]},
        lockstep=fields["lockstep"],
        objective_is_time=fields["objective_is_time"],
    )
