"""Measures points again, each round in a fresh process: those that look wrong, and those with a short norm."""

from collections.abc import Callable
from pathlib import Path

from ..binary import point_line
from ..regressions.judge import Rules, verdicts_on
from ..regressions.nights import round_batch
from ..regressions.verdict import Verdict

Measure = Callable[[str, list[str], float], None]
"""Measures a round. It takes a batch id, the lines of a --points list, and their share of all the points."""


def confirm(db: Path, rules: Rules, batch: str, rounds: int, measure: Measure) -> list[Verdict]:
    """Measures up to `rounds` rounds, for as long as the judge wants any point again. Returns the final verdicts."""
    verdicts = verdicts_on(db, rules, batch)
    for number in range(1, rounds + 1):
        lines = {point_line(one.subject.experiment, key[0]) for one in verdicts for key in one.wanted_again}
        if not lines:
            break
        measure(round_batch(batch, number), sorted(lines), len(lines) / sum(len(one.keys) for one in verdicts))
        verdicts = verdicts_on(db, rules, batch)
    return verdicts
