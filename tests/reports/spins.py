"""Stores for the tests of report, compare and the SQL files. Their times are spins of a set length."""

import json
import sqlite3
from contextlib import closing

HOSTILE = "<img src=x onerror=alert(1)></script><b>a\"b'); DROP TABLE runs;-- |*x*| %{x} &amp;"
FAILS = "-1"
# More points than stay together in one shard, so every shard measures the baseline.
SPREAD = """\
sweep: {n: {from: 1, to: 102}}
steps: {launch: spin, grid: 1, block: 32, args: [n * 1ms]}
baseline: {n: 1}
expect: [{that: time > 0}]
"""


class Spins:
    def __init__(self, run, folder):
        self.run = run
        self.folder = folder
        self.db = folder / "results.db"

    def file(self, text, *options, name="spins", predicted=False, code=0):
        (self.folder / f"{name}.yaml").write_text(text)
        device = ["--device", "model:h100"] if predicted else []
        self.run(f"{name}.yaml", *options, *device, binary="scripted_runner", code=code, GPUS="2")

    def measure(self, times, *options, more="", **how):
        """`times` has the length of the spin for each `n`, or FAILS."""
        length = " else ".join(f"{time} if n == {n}" for n, time in times.items()) + " else 0"
        text = f"sweep: {{n: {list(times)}}}\nsteps: {{launch: spin, grid: 1, block: 32, args: ['{length}']}}\n{more}"
        self.file(text, *options, **{"code": int(FAILS in times.values()), **how})

    def sql(self, statement, *values):
        """Also stages what a scripted GPU can't: another driver, another GPU model, a wide interval."""
        with closing(sqlite3.connect(self.db)) as store, store:
            return store.execute(statement, values).fetchall()

    def point_id(self, run_id, **params):
        text = json.dumps(params, separators=(",", ":"), sort_keys=True)
        return self.sql("SELECT point_id FROM results WHERE run_id = ? AND params = ?", run_id, text)[0][0]
