"""Reads a sweep's points, and the rows that belong to them."""

import sqlite3

from .sweeps import Sweep

FAULTS = ("failed", "wrong", "crashed", "timeout")


def read_points(store: sqlite3.Connection, sweep: Sweep, columns: str = "*") -> dict[str, sqlite3.Row]:
    """By `params`. Of a baseline that several shards measured, the first is kept, unless another went wrong."""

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
    """The point that has this one's samples and operations."""
    return int(point["same_as"] or point["point_id"])


def rows_of_points(store: sqlite3.Connection, sweep: Sweep, table: str) -> list[sqlite3.Row]:
    """Each row comes with its point's `params`."""
    query = f"SELECT t.*, params FROM results JOIN {table} AS t USING (point_id) WHERE run_id = ?"
    return [row for run_id in sweep.run_ids for row in store.execute(query, (run_id,))]
