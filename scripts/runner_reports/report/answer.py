"""Gets a sweep's answer from the binary, so that the report says what the run itself ended with."""

import json
import os
import sqlite3
import subprocess
from dataclasses import dataclass, field
from typing import Any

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


def answer_from(fields: dict[str, Any], sweep: Sweep) -> Answer:
    if "error" in fields:
        say(f"The report has no answer for {sweep.name}: {fields['error']}")
        return Answer(is_missing=True)
    return Answer(
        winners=fields["winners"],
        effects=fields["effects"],
        sentences={comment["number"]: comment["sentence"] for comment in fields["comments"]},
        lockstep=fields["lockstep"],
        objective_is_time=fields["objective_is_time"],
    )


def read_answers(store: sqlite3.Connection, sweeps: list[Sweep]) -> dict[Sweep, Answer]:
    """The rest of a report is worth having without its answers, so a failure here isn't an error.

    One process gives them all, since opening a store takes longer the more experiments it has.
    """
    missing = {sweep: Answer(is_missing=True) for sweep in sweeps}
    binary = os.environ.get("RUNNER_BINARY")
    if not binary or not sweeps:
        return missing
    # This may be an upgraded copy of the user's store.
    path = store.execute("PRAGMA database_list").fetchone()["file"]
    command = [binary, "--answer", path, *(",".join(map(str, sweep.run_ids)) for sweep in sweeps)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != 0:
        say(f"The report has no answers: {done.stderr.decode(errors='replace').strip()}")
        return missing
    lines = zip(sweeps, done.stdout.splitlines(), strict=True)
    return {sweep: answer_from(json.loads(line), sweep) for sweep, line in lines}
