"""What the report shows of a run with `best`: each problem's ranking, and the best so far over time."""

import json
import math
import sqlite3
from dataclasses import dataclass

from ..reading.axes import Space
from ..reading.sweeps import Sweep, grouped
from ..reading.words import duration, marked, number
from .details import Data

MOST_RANKED = 10
MOST_DOTS = 2000


@dataclass
class Rank:
    """One candidate in a problem's ranking."""

    place: int
    params: str  # of its first point
    objective: str
    gain: str
    notes: list[str]


# The seconds into the run, the objective, and the `params` of a candidate's first point.
Reading = tuple[float, float, str]


@dataclass
class Problem:
    params: str  # of one of its points
    ranks: list[Rank]  # the first few
    tried: int
    space: int | None
    readings: list[Reading]  # of the candidates that can win, in the order in which they were measured


@dataclass
class Tuning:
    expression: str
    maximizes: bool
    is_time: bool
    given: list[int]  # the indices of the parameters that tell the problems apart
    chosen: list[int]  # and of those under `over`
    problems: list[Problem]
    places: dict[str, int]  # by `params`, the place of each point's candidate
    objectives: dict[str, float]  # by `params`, each point's own objective

    @property
    def winner(self) -> str | None:
        """The `params` of the first problem's winner."""
        return next((problem.ranks[0].params for problem in self.problems if problem.ranks), None)

    @property
    def is_sample(self) -> bool:
        return any(problem.space is None or problem.tried < problem.space for problem in self.problems)


def readings_of(candidates: list[sqlite3.Row]) -> list[Reading]:
    """Each candidate's first reading, which is what the run knew of it at the time."""
    return [
        (row["seconds"], row["objective"] if row["first_objective"] is None else row["first_objective"], row["point"])
        for row in sorted(candidates, key=lambda row: (row["seconds"], row["candidate"]))
    ]


def rank_of(candidate: sqlite3.Row, points: list[sqlite3.Row], is_time: bool) -> Rank:
    value, doubtful = candidate["objective"], any(point["doubtful"] for point in points)
    notes = {
        "winner": candidate["place"] == 1,
        "tied": candidate["tied"] and candidate["place"] != 1,
        "confirmed": candidate["confirmed"],
        "has a race": any(point["races"] for point in points),
    }
    return Rank(
        place=candidate["place"],
        params=candidate["point"],
        objective=marked(duration(value * 1e6) if is_time else number(value), doubtful),
        gain="" if candidate["gain"] is None else f"{number(candidate['gain'])}x",
        notes=[note for note, applies in notes.items() if applies],
    )


def read_tuning(store: sqlite3.Connection, sweep: Sweep, space: Space, is_time: bool) -> Tuning | None:
    def rows(query: str) -> list[sqlite3.Row]:
        return [row for run_id in sweep.run_ids for row in store.execute(query, (run_id,))]

    best = sorted(rows("SELECT * FROM runner_best WHERE run_id = ?"), key=lambda row: row["problem"])
    if not best:
        return None
    candidates = rows(
        "SELECT *, (SELECT params FROM results WHERE point_id = c.point_id) AS point"
        " FROM runner_candidates AS c WHERE run_id = ? ORDER BY place NULLS LAST"
    )
    points = rows(
        "SELECT o.*, run_id, params, doubtful,"
        " EXISTS (SELECT 1 FROM findings WHERE point_id = o.point_id AND code = 'race') AS races"
        " FROM results JOIN runner_objectives AS o USING (point_id) WHERE run_id = ?"
    )
    of_problem = grouped(candidates, lambda row: (row["run_id"], row["problem"]))
    of_candidate = grouped(points, lambda row: (row["run_id"], row["problem"], row["candidate"]))

    def points_of(candidate: sqlite3.Row) -> list[sqlite3.Row]:
        return of_candidate.get((candidate["run_id"], candidate["problem"], candidate["candidate"]), [])

    problems = []
    for row in best:
        own = of_problem.get((row["run_id"], row["problem"]), [])
        placed = [candidate for candidate in own if candidate["place"]]
        ranks = [rank_of(candidate, points_of(candidate), is_time) for candidate in placed[:MOST_RANKED]]
        if own:
            problems.append(Problem(own[0]["point"], ranks, row["tried"], row["space"], readings_of(placed)))
    given = json.loads(best[0]["given"])
    named = json.loads(candidates[0]["params"]) if candidates else {}
    return Tuning(
        expression=best[0]["expression"],
        maximizes=best[0]["goal"] == "maximize",
        is_time=is_time,
        given=[i for i, axis in enumerate(space.axes) if axis.name in given],
        chosen=[i for i, axis in enumerate(space.axes) if axis.name in named and axis.name not in given],
        problems=problems,
        places={point["params"]: row["place"] for row in candidates if row["place"] for point in points_of(row)},
        objectives={point["params"]: point["objective"] for point in points if point["objective"] is not None},
    )


def tuning_data(tuning: Tuning, index: dict[str, int]) -> Data:
    """What the page's scripts need. They name a point by its index, in place of its `params`."""

    def progress_of(readings: list[Reading]) -> Data:
        sign = -1 if tuning.maximizes else 1
        dots = [(seconds, value, index[params]) for seconds, value, params in readings]
        steps = dots[:1]
        for dot in dots:
            if sign * dot[1] < sign * steps[-1][1]:
                steps.append(dot)
        shown = dots[:: math.ceil(len(dots) / MOST_DOTS)]
        return {"dots": shown, "steps": steps, "end": dots[-1][0], "all": len(dots)}

    return {
        "expression": tuning.expression,
        "is_time": tuning.is_time,
        "given": tuning.given,
        "progress": [progress_of(problem.readings) for problem in tuning.problems if problem.ranks],
    }
