"""Rebuilds a sweep's axes from its stored points: the order of the parameters, their values, and their labels."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from .sweeps import Sweep
from .words import exact_bytes, exact_seconds

Value = bool | int | float | str


@dataclass
class Axis:
    """One parameter, with the labels of its values in order."""

    name: str
    labels: list[str]
    numbers: list[float] | None  # in rising order, if every value is a number


@dataclass
class Space:
    """A sweep's axes, and where each of its points lies on them."""

    axes: list[Axis]
    places: dict[str, tuple[int, ...]]  # for each `params`, in the file's order: its index on each axis

    def describe(self, params: str, only: Iterable[int] | None = None) -> str:
        """A point, or `only` some of it, as "n=1024, block=64". Constant parameters are left out, unless all are."""
        axes = [(self.axes[i], self.places[params][i]) for i in (range(len(self.axes)) if only is None else only)]
        shown = [(axis, index) for axis, index in axes if len(axis.labels) > 1] or axes
        return ", ".join(f"{axis.name}={axis.labels[index]}" for axis, index in shown) or "the only point"


def label(value: Value, unit: str | None) -> str:
    if isinstance(value, str):
        return value
    if unit == "bytes" and type(value) is int:
        return exact_bytes(value)
    if unit == "seconds" and type(value) is not bool:
        return exact_seconds(value)
    return json.dumps(value)


def in_file_order(store: sqlite3.Connection, sweep: Sweep, names: Iterable[str]) -> list[str]:
    """Sorts parameter names as the file has them. `params` has sorted keys, so this uses the history view."""
    view = store.execute("SELECT lower(name) FROM pragma_table_info(?)", (f"{sweep.experiment}_history",))
    position = {column: index for index, (column,) in enumerate(view)}
    return sorted(names, key=lambda name: (name == "case", position.get(name.lower(), len(position)), name))


def ordered_words(runs: list[list[tuple[str, ...]]], axis: int) -> list[str]:
    """The values of a non-numeric axis, in the file's order.

    `where` and shards leave points out, so each run may show only part of the order. This combines those parts.
    """
    words = list(dict.fromkeys(point[axis] for points in runs for point in points))
    order: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(words, ()))
    for points in runs:
        for earlier, later in pairwise(points):
            if earlier[:axis] == later[:axis] and earlier[axis] != later[axis]:
                order.add(later[axis], earlier[axis])
    try:
        return list(order.static_order())
    except CycleError:
        # A lockstep parameter can repeat an earlier value, so there may be no consistent order.
        return words


def read_space(store: sqlite3.Connection, sweep: Sweep) -> Space:
    query = "SELECT params FROM results WHERE run_id = ?"
    runs = [[params for (params,) in store.execute(query, (run_id,))] for run_id in sweep.run_ids]
    parsed: dict[str, dict[str, Value]] = {params: json.loads(params) for run in runs for params in run}
    names = in_file_order(store, sweep, next(iter(parsed.values()), {}))
    units = [json.loads(sweep.first["units"]).get(name) for name in names]
    labels = {
        params: tuple(label(point[name], unit) for name, unit in zip(names, units, strict=True))
        for params, point in parsed.items()
    }
    axes = []
    for i, name in enumerate(names):
        values = {labels[params][i]: point[name] for params, point in parsed.items()}
        if all(type(value) in (int, float) for value in values.values()):
            rising = sorted(values, key=values.__getitem__)
            axes.append(Axis(name, rising, [float(values[text]) for text in rising]))
        else:
            axes.append(Axis(name, ordered_words([[labels[params] for params in run] for run in runs], i), None))
    indices = [{text: index for index, text in enumerate(axis.labels)} for axis in axes]
    places = {params: tuple(map(dict.__getitem__, indices, texts)) for params, texts in labels.items()}
    return Space(axes, dict(sorted(places.items(), key=lambda item: item[1])))
