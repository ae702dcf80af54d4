"""The command line of `runner nightly`."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from ..commands import add_filter_options, command_parser, filter_arguments
from ..outputs import HTML, NIGHTLY_JUNIT, NIGHTLY_SUMMARY
from ..reading.sweeps import CONFIRMATION_TAG
from ..regressions import add_rule_options
from ..regressions.judge import Rules
from ..regressions.levels import MEASUREMENTS_TO_CONFIRM
from ..store import add_store_option

REPORT, SUMMARY, JUNIT = "report.html", "summary.md", "junit.xml"
OUTPUTS = {REPORT: HTML, SUMMARY: NIGHTLY_SUMMARY, JUNIT: NIGHTLY_JUNIT}
DEFAULT_ROUNDS = 4
EPILOG = """examples:
  runner nightly experiments/*.yaml --out nightly
  runner nightly suite.yaml --device all --per-gpu --notify 'mail -s "GPU nightly" team@example.org'
  runner nightly suite.yaml --slurm 8 -- --partition=gpu --gpus=1 --time=30

Exit codes: 0 all went well, 1 a confirmed regression or failure, 2 bad file or usage,
3 no usable GPU or store, or some of the night's work is missing, 129, 130 and 143 interrupted."""


@dataclass(frozen=True)
class Options:
    files: list[str]
    db: Path
    out: Path
    rules: Rules
    rounds: int
    notify: str | None
    device: str | None
    filters: list[str]
    tags: list[str]
    slurm: int | None
    retries: int
    sbatch: list[str]


def make_parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "nightly",
        "Runs the sweeps, measures what looks slower or fails again, and writes a report and summaries.",
        EPILOG,
        usage="%(prog)s FILE... [OPTION...] [--slurm N [-- SBATCH_OPTION...]]",
    )
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="experiment files")
    add_store_option(parser)
    add("-o", "--out", type=Path, default=Path("nightly"), metavar="FOLDER", help="for the results (default: nightly)")
    add("--notify", metavar="COMMAND", help="a shell command that gets the Markdown summary on standard input")
    add(
        "--confirm",
        type=int,
        default=DEFAULT_ROUNDS,
        metavar="N",
        help=f"measure a point again in up to N fresh processes (default: {DEFAULT_ROUNDS})",
    )
    add_rule_options(parser)
    add("--device", help="as for a run: an index, a UUID, a list, all, or model:h100")
    add_filter_options(parser)
    add("--tag", action="append", default=[], metavar="KEY=VALUE", help="store a tag with the runs")
    add("--slurm", type=int, metavar="N", help="split the sweeps over a job array of N tasks")
    add("--retries", type=int, default=1, metavar="N", help="how often a lost task is submitted again (default: 1)")
    return parser


def parse(arguments: list[str]) -> Options:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser = make_parser()
    given, sbatch = parser.parse_intermixed_args(arguments[:split]), arguments[split + 1 :]
    for name, least in (("confirm", MEASUREMENTS_TO_CONFIRM - 1), ("slurm", 1), ("retries", 0)):
        if (value := getattr(given, name)) is not None and value < least:
            parser.error(f"--{name} must be at least {least}, not {value}")
    if given.db.is_dir():
        parser.error(f"--db names the folder {given.db}; name a file")
    for path in (given.out, *given.out.parents):
        if path.exists() and not path.is_dir():
            parser.error(f"--out needs a folder, but {path} is a file")
    if given.db.resolve() in [(given.out / name).resolve() for name in OUTPUTS]:
        parser.error(f"--db names {given.db}, which is one of the files that the night writes into --out")
    if sbatch and not given.slurm:
        parser.error("what follows -- is for sbatch, and needs --slurm N")
    if any(tag.partition("=")[0] == CONFIRMATION_TAG[0] for tag in given.tag):
        parser.error(f"the tag '{CONFIRMATION_TAG[0]}' marks the runs that measure points again; choose another key")
    return Options(
        files=given.files,
        db=given.db,
        out=given.out,
        rules=Rules(given.per_gpu, given.copy_margin),
        rounds=given.confirm,
        notify=given.notify,
        device=given.device,
        filters=filter_arguments(given),
        tags=given.tag,
        slurm=given.slurm,
        retries=given.retries,
        sbatch=sbatch,
    )
