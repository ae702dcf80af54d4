"""The report's facts about where a sweep ran: the machine, the state of its GPU, and the code."""

import json
import shlex
import sqlite3

from ..reading.points import rows_of_points
from ..reading.setup import read_setup
from ..reading.sweeps import Sweep, grouped
from ..reading.words import counted, listed

READINGS = {
    "sm_clock_mhz": ("SM clock", " MHz"),
    "memory_clock_mhz": ("memory clock", " MHz"),
    "temperature_c": ("temperature", " °C"),
    "power_w": ("power", " W"),
}


def span(rows: list[sqlite3.Row], column: str, unit: str = "", factor: int = 1) -> str:
    values = [round(row[column] * factor) for row in rows if row[column] is not None]
    if not values:
        return ""
    return f"{min(values):,}{unit}" if min(values) == max(values) else f"{min(values):,} to {max(values):,}{unit}"


def read_facts(store: sqlite3.Connection, sweep: Sweep) -> dict[str, str]:
    facts = {name: value for name, value in read_setup(store, sweep).items() if name != "experiment"}
    telemetry = rows_of_points(store, sweep, "telemetry")
    facts |= {name: span(telemetry, column, unit) for column, (name, unit) in READINGS.items()}
    facts["clock limits"] = listed(
        why for row in telemetry for why in (row["throttle_reasons"] or "").split(",") if why
    )
    if shared := sum(1 for row in telemetry if row["other_processes"]):
        facts["other processes"] = f"on the GPU at {counted(shared, 'point')}"
    facts["tags"] = ", ".join(f"{key}={value}" for key, value in sweep.tags.items())
    facts["command"] = shlex.join(["runner", *json.loads(sweep.first["arguments"])])
    return {name: value for name, value in facts.items() if value}


def read_kernels(store: sqlite3.Connection, sweep: Sweep) -> list[dict[str, str]]:
    kernels = []
    for name, rows in grouped(rows_of_points(store, sweep, "kernels"), lambda row: row["name"]).items():
        hashes = {row["code_hash"] for row in rows if row["code_hash"]}
        kernels.append(
            {
                "code": name,
                "compiler": listed(row["compiler"] for row in rows if row["compiler"]),
                "hash": counted(len(hashes), "variant") if len(hashes) > 1 else "".join(hashes),
                "registers": span(rows, "registers"),
                "shared memory": span(rows, "shared_bytes", " B"),
                "spills": span(rows, "spill_bytes", " B"),
                "occupancy limit": span(rows, "occupancy", "%", 100),
            }
        )
    filled = {column for kernel in kernels for column, value in kernel.items() if value}
    return [{column: value for column, value in kernel.items() if column in filled} for kernel in kernels]
