"""Stores with a history that a test spells out, night by night."""

import json
import sqlite3
from datetime import date, timedelta

from conftest import ROOT
from runner_reports import regressions
from runner_reports.store import APPLICATION_ID, VERSION

RUN = {
    "experiment": "e",
    "file": "e.yaml",
    "status": "complete",
    "filtered": 0,
    "predicted": 0,
    "planned_points": 1,
    "host": "one",
    "gpu": "H100",
    "gpu_uuid": "GPU-a",
    "driver": "580",
    "runner_version": "1",
    "seed": 0,
    "arguments": "[]",
    "environment": "{}",
    "tags": "{}",
    "source": "",
}


def day(night):
    return str(date(2026, 1, 1) + timedelta(days=night - 1))


def params_of(name):
    return name if str(name).startswith("{") else json.dumps({"p": name}, separators=(",", ":"))


class Store:
    """A point's outcome is a time in microseconds, or a status."""

    def __init__(self, path, capsys):
        self.path, self.capsys, self.count = path, capsys, 0
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
        for migration in sorted((ROOT / "schema").glob("*.sql")):
            self.db.executescript(migration.read_text())
        self.db.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}")

    def insert(self, table, **row):
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.db.execute(query, list(row.values())).lastrowid

    def run(self, points, code="aaaa", clock="gpu", cache="cold", tick_us=0.032, copying=0, unmet=False, **run):
        """Joins the last night's batch. With `copying`, in bytes per microsecond, each point is one copy."""
        reference, finding = run.pop("reference", None), run.pop("finding", None)
        uuid = self.db.execute("SELECT count(*) FROM runs").fetchone()[0]
        run = {"run_uuid": uuid, "batch": day(self.count), "started_at": f"{day(self.count)}T02:00:00.000Z", **run}
        run_id = self.insert("runs", **{**RUN, **run})
        for position, (name, outcome) in enumerate((points if isinstance(points, dict) else {"a": points}).items()):
            row = {"run_id": run_id, "position": position, "params": params_of(name), "clock": clock, "cache": cache}
            if isinstance(outcome, str):
                self.insert("runner_points", **row, samples=0, status=outcome, error="its error")
                continue
            times = {"median_us": outcome, "ci_low_us": outcome - tick_us / 2, "ci_high_us": outcome + tick_us / 2}
            point_id = self.insert("runner_points", **row, **times, samples=30, status="ok")
            self.insert("kernels", point_id=point_id, name="k", code_hash=code)
            if copying:
                copy = {"kind": "copy", "name": "a -> b", "stream": "s", "start_us": 0, "end_us": outcome}
                self.insert("operations", point_id=point_id, step=0, step_line=1, bytes=copying * outcome, **copy)
            if reference:
                self.insert(
                    "runner_references", point_id=point_id, name=reference[0], median_us=reference[1], copying_us=0
                )
            if finding:
                self.insert("findings", point_id=point_id, code=finding, message="")
            if unmet:
                expectation = {"number": 1, "line": 1, "that": "time < 1us", "outcome": "failed"}
                self.insert("expectations", run_id=run_id, point_id=point_id, **expectation)
        return run_id

    def night(self, points, again=(), **settings):
        """`again` are the rounds of confirmation."""
        self.count += 1
        run_id = self.run(points, **settings)
        for number, outcomes in enumerate(again, 1):
            self.round(number, outcomes, **settings)
        return run_id

    def round(self, number, points, **settings):
        marks = {"batch": f"{day(self.count)}/confirm-{number}", "purpose": "confirm", "filtered": 1}
        return self.run(points, **{**settings, **marks})

    def nights(self, outcomes, **settings):
        return [self.night(points, **settings) for points in outcomes]

    def accept(self, run_id, name=None):
        self.insert("acceptances", experiment="E", params=name and params_of(name), run_id=run_id, accepted_at="")

    def output(self, *options):
        code = regressions.main(["--db", str(self.path), *options])
        return code, self.capsys.readouterr().out

    def verdicts(self, *options):
        code, out = self.output("--format", "json", *options)
        verdicts = [json.loads(line) for line in out.splitlines()]
        assert code == any(verdict["alerts"] for verdict in verdicts)
        return verdicts

    def alerts(self, *options):
        return [group for verdict in self.verdicts(*options) for group in verdict["alerts"]]


def story(group):
    return [(event["kind"], event["started_at"][:10]) for event in group["events"]]


def suspects(event):
    return {suspect["what"]: (suspect["before"], suspect["after"]) for suspect in event["suspects"]}
