"""Reads a sweep's points, and the rows that belong to them."""

import sqlite3

from .sweeps import Sweep

FAULTS = ("failed", "wrong", "crashed", "timeout")


def read_points(store: sqlite3.Connection, sweep: Sweep, columns: str = "*") -> dict[str, sqlite3.Row]:
    """A sweep's points by `params`. If several shards measured one, a fault wins, then `ok`, then the first."""

    def weight(point: sqlite3.Row) -> tuple[bool, bool]:
        return point["status"] in FAULTS, point["status"] == "ok"

    points: dict[str, sqlite3.Row] = {}
    for run_id in sweep.run_ids:
        for point in store.execute(f"SELECT {columns} FROM results WHERE run_id = ?", (run_id,)):
            known = points.get(point["params"])
            if known is None or weight(point) > weight(known):
                points[point["params"]] = point
    return points


def measured_id(point: sqlite3.Row) -> int:
    """The id of the point that holds this one's samples and operations: its own, unless it shares a measurement."""
    return int(point["same_as"] or point["point_id"])


def rows_of_points(store: sqlite3.Connection, sweep: Sweep, table: str) -> list[sqlite3.Row]:
    """A table's rows for all of a sweep's points, each with its point's `params` added."""
    query = f"SELECT t.*, params FROM results JOIN {table} AS t USING (point_id) WHERE run_id = ?"
    return [row for run_id in sweep.run_ids for row in store.execute(query, (run_id,))]
