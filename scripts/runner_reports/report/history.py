"""The history of a sweep's points in earlier sweeps, and what changed in the setup between them."""

import sqlite3

import numpy as np

from ..reading.points import FAULTS, measured_id, read_points
from ..reading.setup import INPUT, Setup, changes_between, read_setup
from ..reading.sweeps import Sweep, grouped
from ..reading.words import minute
from .details import Data, rounded

MOST_VALUES = 1_500_000
FEWEST_SWEEPS = 30
WATCHED = ("driver", "toolkit", "commit", "code text", "file text", "GPU UUID", "host")

Cell = float | str | None  # a time, the status of a fault, or None if there is nothing to show


def earlier_sweeps(comparable: list[Sweep], current: Sweep) -> list[Sweep]:
    """The sweeps to show as history. Rounds are left out, since they hold chosen points, or other code."""
    alike = [sweep for sweep in comparable if sweep.order < current.order and not sweep.is_round]
    uuids = current.values("gpu_uuid")
    kept = []
    for name, batch in grouped(alike, lambda sweep: sweep.first["batch"]).items():
        # If a batch ran on several GPUs, show only one: the current sweep's GPU, if it took part.
        own = [sweep for sweep in batch if sweep.values("gpu_uuid") == uuids]
        kept += own or ([] if name == current.first["batch"] else batch[:1])
    return sorted(kept, key=lambda sweep: sweep.order)


def cells_of(store: sqlite3.Connection, sweep: Sweep, points: list[sqlite3.Row]) -> tuple[list[Cell], list[int]]:
    """An earlier sweep's result for each of `points`, and the indices of those whose times are doubtful."""
    then = read_points(store, sweep, "params, status, median_us, clock, cache, doubtful")
    cells: list[Cell] = []
    doubtful = []
    for point in points:
        old = then.get(point["params"])
        if old is None or old["clock"] != point["clock"] or old["cache"] != point["cache"]:
            cells.append(None)
        elif old["status"] == "ok":
            if old["doubtful"]:
                doubtful.append(len(cells))
            cells.append(float(f"{old['median_us']:.5g}"))
        else:
            cells.append(old["status"] if old["status"] in FAULTS else None)
    return cells, doubtful


def spread(cells: list[Cell], latest: dict[int, float]) -> Data:
    """The 10th, 50th and 90th percentiles of the earlier time divided by the latest, over the shared points."""
    ratios = [cell / now for i, now in latest.items() if isinstance(cell := cells[i], float)]
    low, middle, high = np.percentile(ratios, [10, 50, 90]).tolist() if ratios else (None, None, None)
    return {"points": len(ratios), "low": rounded(low), "middle": rounded(middle), "high": rounded(high)}


def changes(before: Setup, after: Setup) -> dict[str, tuple[str, str]]:
    changed = changes_between(before, after)
    return {what: changed[what] for what in changed if what in WATCHED or what.startswith(INPUT)}


def read_history(
    store: sqlite3.Connection, comparable: list[Sweep], current: Sweep, points: list[sqlite3.Row]
) -> Data | None:
    earlier = earlier_sweeps(comparable, current)
    if not earlier or not points:
        return None
    shown = [*earlier, current][-max(MOST_VALUES // len(points), FEWEST_SWEEPS) :]
    columns, doubtful = zip(*(cells_of(store, sweep, points) for sweep in shown), strict=True)
    # Points that share a measurement count once.
    distinct = {measured_id(point): i for i, point in enumerate(points)}.values()
    latest = {i: cell for i in distinct if isinstance(cell := columns[-1][i], float) and cell > 0}
    setups = [read_setup(store, sweep) for sweep in shown]
    runs = [
        {
            "name": sweep.name,
            "date": minute(sweep.order[0]),
            "changes": changes(setups[max(i - 1, 0)], setups[i]),
            "doubtful": doubtful[i],
            **spread(columns[i], latest),
        }
        for i, sweep in enumerate(shown)
    ]
    return {"runs": runs, "omitted": len(earlier) + 1 - len(shown), "times": list(zip(*columns, strict=True))}
