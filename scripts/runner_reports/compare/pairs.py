"""Decides which sweeps to compare, given the two references (run numbers or tags) on the command line."""

from ..errors import UsageError
from ..reading.sweeps import Sweep, grouped, is_run_id, matching
from ..reading.words import listed

Pair = tuple[Sweep, Sweep]
Unpaired = tuple[str, Sweep]  # "A" or "B", and the sweep that only it has


def latest_by_experiment(sweeps: list[Sweep], reference: str) -> dict[str, list[Sweep]]:
    """The latest matching sweeps of each experiment, one for each GPU. Predictions count only if none was measured."""
    latest = {}
    for name, found in grouped(matching(sweeps, reference), lambda sweep: sweep.experiment.lower()).items():
        usable = [sweep for sweep in found if not sweep.predicted] or found
        batch = [sweep for sweep in usable if sweep.first["batch"] == usable[-1].first["batch"]]
        latest[name] = list({tuple(sweep.values("gpu_uuid")): sweep for sweep in batch}.values())
    return latest


def pair_gpus(first: list[Sweep], second: list[Sweep]) -> list[Pair]:
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    return [(a, b) for a in first for b in second if a.values("gpu_uuid") == b.values("gpu_uuid")]


def check(a: Sweep, b: Sweep) -> None:
    if a is b:
        raise UsageError(f"A and B are both {a.name} of {a.experiment}; name two different runs")
    if a.predicted != b.predicted:
        predicted, measured = (a, b) if a.predicted else (b, a)
        raise UsageError(
            f"{predicted.name} is predicted and {measured.name} is measured; compare two runs of the same kind"
        )


def pair_up(sweeps: list[Sweep], a: str, b: str) -> tuple[list[Pair], list[Unpaired]]:
    """Returns the pairs of sweeps to compare, and the sweeps that have no partner. Raises UsageError if no pair."""
    first, second = latest_by_experiment(sweeps, a), latest_by_experiment(sweeps, b)
    if is_run_id(a) and is_run_id(b):
        # Their experiments may differ, as when a file was copied and changed.
        pairs = [(matching(sweeps, a)[0], matching(sweeps, b)[0])]
    else:
        pairs = [pair for name in second if name in first for pair in pair_gpus(first[name], second[name])]
    sides = [
        (side, sweep) for side, found in (("A", first), ("B", second)) for group in found.values() for sweep in group
    ]
    if not pairs:
        cause = "ran on different sets of GPUs" if first.keys() & second.keys() else "have no experiment in common"
        has = listed(f"{side} has {sweep.experiment} ({sweep.name})" for side, sweep in sides)
        raise UsageError(f"{a!r} and {b!r} {cause}: {has}; name two runs by their numbers")
    for pair in pairs:
        check(*pair)
    if is_run_id(a) or is_run_id(b):
        return pairs, []
    paired = {sweep for pair in pairs for sweep in pair}
    return pairs, [(side, sweep) for side, sweep in sides if sweep not in paired]
