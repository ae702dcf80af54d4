"""Writes the `runner accept` command for an alert, which silences that alert and no other."""

import json
import shlex
from collections import defaultdict
from pathlib import Path

from ..store import store_arguments
from .verdict import Group, Verdict

Setting = tuple[str, str]  # a parameter's name, and its value as JSON


def settings_of(params: str) -> list[Setting]:
    return [(name, json.dumps(value)) for name, value in json.loads(params).items()]


def patterns_for(chosen: set[str], others: set[str]) -> list[list[Setting]]:
    """Few short patterns that match all the chosen `params` and none of the others."""
    others_with: dict[Setting, set[str]] = defaultdict(set)
    for params in others:
        for setting in settings_of(params):
            others_with[setting].add(params)
    patterns: dict[frozenset[Setting], list[Setting]] = {}
    shapes: set[frozenset[str]] = set()
    for params in sorted(chosen):
        pattern = settings_of(params)
        if any(frozenset(one for one in pattern if one[0] in names) in patterns for names in shapes):
            continue
        for setting in pattern[::-1]:
            rest = [one for one in pattern if one != setting]
            if rest and not set.intersection(*sorted((others_with[one] for one in rest), key=len)):
                pattern = rest
        patterns[frozenset(pattern)] = pattern
        shapes.add(frozenset(name for name, _ in pattern))
    return list(patterns.values())


def accept_command(verdict: Verdict, group: Group, db: Path) -> str:
    chosen = {point.key[0] for point in group.points}
    others = {key[0] for key in verdict.keys} - chosen
    arguments = [verdict.subject.experiment, "--run", str(group.latest_run)]
    if any(other is not group and point.key[0] in chosen for other in verdict.alerts for point in other.points):
        arguments += ["--kind", "slower" if group.kind == "drift" else group.kind]
    for pattern in patterns_for(chosen, others) if others else []:
        arguments += ["--params", "{" + ",".join(f"{json.dumps(name)}:{value}" for name, value in pattern) + "}"]
    return f"runner accept {shlex.join([*arguments, *store_arguments(db)])}"
