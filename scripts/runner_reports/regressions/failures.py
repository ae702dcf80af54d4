"""Decides whether a point that failed on its last night still counts as failing, and since when."""

from dataclasses import dataclass

import numpy as np

from .history import Fault, History
from .levels import MEASUREMENTS_TO_CONFIRM

# A crash or a wrong result may come and go, so it counts once it has happened twice. Expectations are mostly about
# times, and are as noisy as those, so they must fail on every try.
FAULTS_TO_CONFIRM = 2


@dataclass(frozen=True)
class Failure:
    fault: Fault
    since: int  # the night on which it began
    stands: bool  # false if measuring again has cleared it
    confirmed: bool
    open: bool  # whether another measurement could change the outcome
    accepted: bool = False


def times_seen(history: History, night: int, column: int, fault: Fault) -> int:
    faults = history.faults.get((night, column), [])
    return len({other.measurement for other in faults if other[:2] == fault[:2]})


def judge_fault(history: History, column: int, nights: list[int], fault: Fault) -> Failure:
    """`nights` are those on which the point was tried, latest first."""
    is_expectation = fault.kind == "expectation"
    since, total = nights[0], 0
    for night in nights:
        seen, tried = times_seen(history, night, column, fault), int(history.tried[night, column])
        stands = seen == tried or (seen >= FAULTS_TO_CONFIRM and not is_expectation)
        if not stands and total == 0:
            return Failure(fault, night, stands=False, confirmed=False, open=not is_expectation)
        if not stands:
            break
        since, total = night, total + seen
    accepted = history.accepted.items()
    if any(night >= since and kind in (None, fault.kind) and column in columns for (night, kind), columns in accepted):
        return Failure(fault, since, stands=True, confirmed=True, open=False, accepted=True)
    confirmed = total >= (MEASUREMENTS_TO_CONFIRM if is_expectation else FAULTS_TO_CONFIRM)
    tonight = times_seen(history, nights[0], column, fault)
    unsettled = total - tonight < MEASUREMENTS_TO_CONFIRM if is_expectation else not confirmed
    return Failure(fault, since, stands=True, confirmed=confirmed, open=unsettled)


def failures_of(history: History, column: int) -> list[Failure]:
    nights = np.flatnonzero(history.tried[:, column])[::-1].tolist()
    if not nights:
        return []
    faults = {fault[:2]: fault for fault in reversed(history.faults.get((nights[0], column), []))}
    return [judge_fault(history, column, nights, fault) for fault in faults.values()]
