"""Gathers everything that the report shows for one sweep."""

import sqlite3
from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property

from ..reading.axes import Space, read_space
from ..reading.points import FAULTS, measured_id, read_points, rows_of_points
from ..reading.sweeps import Sweep, comparable_sweeps, grouped
from ..reading.words import listed, minute
from .answer import Answer, read_answers
from .details import Data, details_id, read_details, rounded
from .history import read_history
from .listings import Listings, read_listings
from .machine import read_facts, read_kernels
from .outcomes import Expectation, Failure, Finding, finding_data, gather_failures, gather_findings, read_expectations
from .plots import Plot, choose_plots, choose_tuning_plots, is_logarithmic
from .roofline import launches_of
from .tuning import Tuning, read_tuning, tuning_data


@dataclass
class Section:
    sweep: Sweep
    label: str  # distinguishes it from the batch's other sweeps of the same experiment
    space: Space
    points: list[sqlite3.Row]
    answer: Answer
    tuning: Tuning | None
    expectations: list[Expectation]
    findings: list[Finding]
    failures: list[Failure]
    facts: dict[str, str]
    kernels: list[dict[str, str]]
    counted: int  # how many of the points have counters
    listings: Listings
    data: Data  # for the page's scripts

    @cached_property
    def index(self) -> dict[str, int]:
        return {point["params"]: i for i, point in enumerate(self.points)}

    @cached_property
    def statuses(self) -> Counter[str]:
        return Counter(point["status"] for point in self.points)

    @property
    def faults(self) -> int:
        return sum(self.statuses[status] for status in FAULTS)

    @property
    def doubtful(self) -> int:
        return sum(point["doubtful"] for point in self.points)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(expectation.outcome for expectation in self.expectations)

    @property
    def constants(self) -> list[str]:
        return [f"{axis.name}={axis.labels[0]}" for axis in self.space.axes if len(axis.labels) == 1]

    @property
    def has_shared_measurements(self) -> bool:
        return any(point["same_as"] for point in self.points)

    @property
    def is_searched(self) -> bool:
        return bool(self.tuning and self.tuning.is_sample and self.sweep.first["filtered"])

    @property
    def is_partial(self) -> bool:
        """A search leaves points out by design, so that alone doesn't count."""
        return bool(self.sweep.gaps(with_filters=not self.is_searched))

    @property
    def notices(self) -> list[str]:
        notices = self.sweep.gaps(with_filters=not self.is_searched)
        notices += [
            f"Run {run['run_id']} ({run['status']}) is left out for another attempt at shard {run['shard']}."
            for run in self.sweep.replaced
        ]
        if pruned := self.sweep.values("pruned_at"):
            notices.append(
                f"Samples and timelines were pruned on {minute(pruned[-1])} UTC. The results are still complete."
            )
        return notices


def label_of(sweep: Sweep, of_experiment: list[Sweep]) -> str:
    def device(of: Sweep) -> str:
        return f"{of.first['gpu']} {listed(uuid[:12] for uuid in of.values('gpu_uuid'))}".strip()

    siblings = [other for other in of_experiment if other is not sweep]
    if not siblings:
        return ""
    return f"{device(sweep)}, {sweep.name}" if device(sweep) in map(device, siblings) else device(sweep)


def point_data(
    store: sqlite3.Connection, sweep: Sweep, space: Space, points: list[sqlite3.Row], findings: list[sqlite3.Row]
) -> list[Data]:
    metrics = grouped(rows_of_points(store, sweep, "metrics"), lambda row: row["point_id"])
    found = grouped(findings, lambda row: row["point_id"])
    index = {point["params"]: i for i, point in enumerate(points)}
    query = "SELECT point_id, params, doubtful FROM results WHERE run_id = ?"
    # Read all rows again, since `points` keeps only one copy of a baseline that several shards measured.
    rows = [row for run_id in sweep.run_ids for row in store.execute(query, (run_id,))]
    index_of_id = {row["point_id"]: index[row["params"]] for row in rows}
    doubtful = {row["point_id"] for row in rows if row["doubtful"]}
    pruned = {run["run_id"] for run in sweep.runs if run["pruned_at"]}
    return [
        {
            "place": space.places[point["params"]],
            "measurement": measured_id(point),
            "details": details_id(store, point),
            "baseline": index_of_id.get(point["baseline_id"]),
            "doubtful": bool(point["doubtful"]),
            "doubtful_baseline": point["baseline_id"] in doubtful,
            "pruned": point["run_id"] in pruned,
            **{name: point[name] for name in ("status", "error", "clock", "cache", "state")},
            **{name: point[name] for name in ("samples", "stop_reason")},
            **{name: rounded(point[name]) for name in ("median_us", "min_us", "ci_low_us", "ci_high_us", "ideal_us")},
            **{name: rounded(point[name]) for name in ("speedup", "overlap", "concurrency")},
            "metrics": [(row["name"], rounded(row["value"])) for row in metrics.get(point["point_id"], [])],
            "findings": list(map(finding_data, found.get(point["point_id"], []))),
        }
        for point in points
    ]


def first_shown(points: list[sqlite3.Row], findings: list[Finding]) -> int:
    """The point to show first: that of the costliest finding, or else the one with the largest speed-up."""
    if findings:
        return [point["params"] for point in points].index(findings[0].params)
    return max(range(len(points)), key=lambda i: (points[i]["status"] == "ok", points[i]["speedup"] or 0), default=0)


def plots_of(space: Space, points: list[sqlite3.Row], lockstep: list[list[int]], tuning: Tuning | None) -> list[Plot]:
    measurements = {space.places[p["params"]]: measured_id(p) if p["status"] == "ok" else None for p in points}
    if not tuning or not tuning.winner:
        return choose_plots(space.axes, measurements)
    return choose_tuning_plots(space.axes, measurements, space.places[tuning.winner], tuning.chosen, lockstep)


def read_section(
    store: sqlite3.Connection, comparable: list[Sweep], sweep: Sweep, label: str, answer: Answer
) -> Section:
    space = read_space(store, sweep)
    by_params = read_points(store, sweep)
    points = [by_params[params] for params in space.places]
    kept = {point["point_id"] for point in points}
    finding_rows = [
        row for row in rows_of_points(store, sweep, "findings") if row["point_id"] in kept and not row["minor"]
    ]
    findings = gather_findings(finding_rows)
    bounds = [row for row in rows_of_points(store, sweep, "runner_bounds") if row["point_id"] in kept]
    tuning = read_tuning(store, sweep, space, answer.objective_is_time)
    lockstep = [[i for i, axis in enumerate(space.axes) if axis.name in names] for names in answer.lockstep]
    index = {point["params"]: i for i, point in enumerate(points)}
    shown = point_data(store, sweep, space, points, finding_rows)
    if tuning:
        for point, fields in zip(points, shown, strict=True):
            fields["rank"] = tuning.places.get(point["params"])
            fields["objective"] = tuning.objectives.get(point["params"])
    data: Data = {
        "experiment": sweep.experiment,
        "predicted": sweep.predicted,
        "axes": [{**asdict(axis), "log": is_logarithmic(axis.numbers)} for axis in space.axes],
        "plots": [asdict(plot) for plot in plots_of(space, points, lockstep, tuning)],
        "lockstep": lockstep,
        "points": shown,
        "launches": launches_of(bounds, points),
        "tuning": tuning and tuning_data(tuning, index),
        "first": index[tuning.winner] if tuning and tuning.winner else first_shown(points, findings),
        "details": read_details(store, [point for point in points if point["status"] == "ok"]),
        "history": read_history(store, comparable, sweep, points),
    }
    return Section(
        sweep=sweep,
        label=label,
        space=space,
        points=points,
        answer=answer,
        tuning=tuning,
        expectations=read_expectations(store, sweep, answer),
        findings=findings,
        failures=gather_failures(points),
        facts=read_facts(store, sweep),
        kernels=read_kernels(store, sweep),
        counted=len({row["point_id"] for row in bounds}),
        listings=read_listings(store, sweep, points, bounds, finding_rows, tuning.winner if tuning else None),
        data=data,
    )


def read_sections(store: sqlite3.Connection, sweeps: list[Sweep], batch: list[Sweep]) -> list[Section]:
    experiments = grouped(batch, lambda sweep: sweep.experiment.lower()).values()
    comparable = comparable_sweeps(sweeps)
    answers = read_answers(store, [sweep for each in experiments for sweep in each])
    return [
        read_section(store, comparable[sweep], sweep, label_of(sweep, each), answers[sweep])
        for each in experiments
        for sweep in each
    ]
