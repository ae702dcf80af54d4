"""A night's outcome, in words and as JUnit XML."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from ..layout import Layout
from ..regressions.history import Key
from ..regressions.output import (
    change_of,
    in_words,
    night_title,
    point_name,
    standard_of,
    story_of,
    subject_name,
    title_of,
)
from ..regressions.verdict import Group, Point, Verdict, alerted

NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Outcome:
    batch: str
    db: Path
    verdicts: list[Verdict] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why some of the night's work is missing
    notes: list[str] = field(default_factory=list)
    stopped_with: int = 0  # the exit code of a problem that ended the night early

    @property
    def exit_code(self) -> int:
        return self.stopped_with or (3 if self.problems else int(alerted(self.verdicts, confirmed=True) > 0))


def summary_of(outcome: Outcome, layout: Layout) -> str:
    title = layout.text(night_title(outcome.verdicts, outcome.problems))
    remarks = [line for remark in outcome.problems + outcome.notes for line in remark.splitlines()]
    blocks = [f"## {title}" if layout.markdown else f"{title}.", layout.items([*remarks, f"Batch {outcome.batch}"])]
    return "\n\n".join(blocks + in_words(outcome.verdicts, layout, outcome.db)) + "\n"


def add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {key: NOT_IN_XML.sub(" ", text) for key, text in attributes.items()})
    element.text = NOT_IN_XML.sub(" ", text)
    return element


def add_points(suite: ElementTree.Element, verdict: Verdict) -> None:
    alerts: dict[Key, list[tuple[Group, Point, str]]] = defaultdict(list)
    for group in verdict.alerts:
        story = "\n".join([title_of(group), *story_of(group)])
        for point in group.points:
            alerts[point.key].append((group, point, story))
    unjudged, absent = set(verdict.unjudged), set(verdict.absent)
    for key in verdict.keys:
        case = add(suite, "testcase", classname=suite.attrib["name"], name=point_name(key))
        if key in alerts:
            # Confirmed groups come first.
            group, point, _ = alerts[key][0]
            text = "\n\n".join(
                f"{change_of(one)} {standard_of(one)}".strip() + f"\n{story}" for _, one, story in alerts[key]
            )
            if group.confirmed:
                add(case, "failure", text, type=group.kind, message=change_of(point))
            else:
                add(case, "skipped", text, message=f"not confirmed: {change_of(point)}")
        elif key in absent:
            add(case, "skipped", message="skipped or not run tonight")
        elif key in verdict.accepted_failures:
            add(case, "skipped", message="its failure was accepted")
        elif key in unjudged:
            add(case, "skipped", message="no earlier time to judge by")
        elif passed := verdict.judged.get(key):
            add(case, "system-out", f"{change_of(passed)} {standard_of(passed)}")


def junit_of(outcome: Outcome) -> bytes:
    root = ElementTree.Element("testsuites", name="runner nightly")
    night = add(add(root, "testsuite", name="nightly"), "testcase", classname="nightly", name="all sweeps ran")
    if outcome.problems:
        add(night, "error", "\n".join(outcome.problems), message=outcome.problems[0].partition("\n")[0])
    if outcome.notes:
        add(night, "system-out", "\n".join(outcome.notes))
    for verdict in outcome.verdicts:
        add_points(add(root, "testsuite", name=subject_name(verdict.subject)), verdict)
    for suite in (root, *root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            suite.set(name, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml
