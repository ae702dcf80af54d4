#!/usr/bin/env python3
"""Counts the false alerts and the caught slowdowns of `runner nightly`'s confirmation, on seeded synthetic history.

Each measurement has Student-t noise with 3 degrees of freedom and a scale of 1%. A night's points also share a normal
shift of 0.5%, which measuring again doesn't remove. On the last night, a fifth of them become 10% slower.
Needs no GPU and no binary. Exits with 1 if a target is missed.
"""

import argparse
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from harness import HERE, Harness

sys.path.insert(0, str(HERE.parents[1] / "scripts"))
from runner_reports.nightly.confirm import confirm
from runner_reports.nightly.options import DEFAULT_ROUNDS
from runner_reports.regressions.judge import Rules
from runner_reports.store import APPLICATION_ID, VERSION

POINTS = 5000
NIGHTS = 30
SLOWED = POINTS // 5


class Machine:
    """Stands in for the GPU, and writes what the binary would."""

    def __init__(self, store: sqlite3.Connection, seed: int) -> None:
        self.store = store
        self.random = np.random.default_rng(seed)
        self.true_us = 10 ** self.random.uniform(1, 4, POINTS)
        self.day, self.shift, self.measured_again = date(2026, 1, 1), 0.0, 0
        for migration in sorted((HERE.parents[1] / "schema").glob("*.sql")):
            store.executescript(migration.read_text())
        store.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}")

    def sweep(self) -> str:
        self.day += timedelta(days=1)
        self.shift, self.measured_again = self.random.normal(0, 0.005), 0
        self.write(str(self.day), list(range(POINTS)), "nightly")
        return str(self.day)

    def measure_again(self, batch: str, suspects: list[str], _share: float) -> None:
        self.measured_again += len(suspects)
        self.write(batch, [json.loads(line)["params"]["i"] for line in suspects], "confirm")

    def write(self, batch: str, points: list[int], purpose: str) -> None:
        noise = 0.01 * self.random.standard_t(3, len(points))
        times_us = self.true_us[points] * np.maximum(1 + self.shift + noise, 0.01)
        run_id = self.store.execute(
            "INSERT INTO runs (run_uuid, batch, experiment, file, started_at, status, filtered, predicted,"
            " planned_points, host, gpu, runner_version, seed, arguments, environment, tags, purpose, source) VALUES"
            " (?, ?, 'synthetic', '', ?, 'complete', ?, 0, ?, '', 'synthetic GPU', '', 0, '[]', '{}', '{}', ?, '')",
            (batch, batch, f"{self.day}T02:00:00.000Z", purpose == "confirm", len(points), purpose),
        ).lastrowid
        self.store.executemany(
            "INSERT INTO runner_points (run_id, position, params, status, clock, cache, samples, median_us)"
            " VALUES (?, ?, ?, 'ok', 'gpu', 'cold', 30, ?)",
            [(run_id, i, f'{{"i":{i}}}', time_us) for i, time_us in zip(points, times_us.tolist(), strict=True)],
        )
        self.store.commit()


def measure(bench: Harness, seed: int, first_judged: int) -> None:
    db = bench.folder / "synthetic.db"
    false_alerts = []
    with closing(sqlite3.connect(db)) as store:
        machine = Machine(store, seed)
        for night in range(1, NIGHTS + 1):
            slowed = SLOWED if night == NIGHTS else 0
            machine.true_us[:slowed] *= 1.1
            batch = machine.sweep()
            if 1 < night < first_judged:
                continue
            (verdict,) = confirm(db, Rules(), batch, DEFAULT_ROUNDS, machine.measure_again)
            keys = {point.key for group in verdict.alerts if group.confirmed for point in group.points}
            caught = sum(json.loads(params)["i"] < slowed for params, _, _ in keys)
            false_alerts.append(len(keys) - caught)
            print(f"night {night}: {false_alerts[-1]} false alerts, {machine.measured_again} more measurements")
    figure = f"{np.mean(false_alerts):.2f} a night, and {max(false_alerts)} on the worst"
    bench.judge("false alerts", figure, "at most 2 a night", max(false_alerts) <= 2)
    bench.judge("10% slowdowns caught", f"{caught} of {SLOWED}, {caught / SLOWED:.1%}", "95%", caught >= 0.95 * SLOWED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--first-judged",
        type=int,
        choices=range(1, NIGHTS + 1),
        default=1,
        metavar="NIGHT",
        help="store the nights between the first and this one without judging them, which is quicker",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Harness(Path(), Path(folder), [])
        measure(bench, options.seed, options.first_judged)
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
