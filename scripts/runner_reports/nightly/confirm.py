"""Measures suspects again, each round in a fresh process, until they are cleared or the rounds are spent."""

import json
from collections.abc import Callable
from pathlib import Path

from ..regressions.judge import Rules, judge_night
from ..regressions.nights import round_batch
from ..regressions.verdict import Verdict
from ..store import open_store

Measure = Callable[[str, list[str], float], None]
"""Takes a batch id, the lines of a --points list, and their share of all the points."""


def verdicts_on(db: Path, rules: Rules, batch: str) -> list[Verdict]:
    with open_store(db) as store:
        return judge_night(store, rules, batch)


def suspects_in(verdicts: list[Verdict]) -> list[str]:
    # The params stay as the store spells them: Python would write some numbers differently.
    return sorted(
        {
            f'{{"experiment": {json.dumps(verdict.subject.experiment)}, "params": {params}}}'
            for verdict in verdicts
            for params, _, _ in verdict.suspects
        }
    )


def confirm(db: Path, rules: Rules, batch: str, rounds: int, measure: Measure) -> list[Verdict]:
    verdicts = verdicts_on(db, rules, batch)
    for number in range(1, rounds + 1):
        if not (suspects := suspects_in(verdicts)):
            break
        measure(round_batch(batch, number), suspects, len(suspects) / sum(len(one.keys) for one in verdicts))
        verdicts = verdicts_on(db, rules, batch)
    return verdicts
