"""Runs a sweep as a Slurm job array. SQLite can't be shared between hosts, so each task has a store of its own."""

import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .. import binary
from ..commands import say
from ..errors import CommandError, UsageError
from ..reading.words import counted
from .options import Options

FIRST_POLL_S = 0.25
LAST_POLL_S = 30
# How long squeue may go on failing. This is enough for the controller to restart.
SILENCE_ALLOWED_S = 600
FINAL_STORE, PARTIAL_STORE = "db", "partial"


@dataclass(frozen=True)
class Task:
    """One task of a job array, and the files that it leaves in the job's folder."""

    number: int
    folder: Path

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.number}.{suffix}"

    @property
    def store(self) -> Path:
        """The copy of its store that the task made when it ended, or else its latest earlier copy."""
        return self.file(FINAL_STORE if self.file(FINAL_STORE).exists() else PARTIAL_STORE)

    @property
    def exit_code(self) -> int | None:
        """Read from the task's own file, since a cluster without accounting soon forgets how a job ended."""
        text = self.file("exit").read_text().strip() if self.file("exit").exists() else ""
        return int(text) if text else None

    def last_lines(self) -> list[str]:
        return self.file("log").read_text(errors="replace").splitlines() if self.file("log").exists() else []

    def fate(self) -> str:
        ending = "it left no exit code" if self.exit_code is None else f"it ended with code {self.exit_code}"
        return "; ".join([ending, *self.last_lines()[-1:]])


def slurm(*command: str) -> str:
    # The user's defaults for squeue could hide the job.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment)
    except FileNotFoundError:
        raise CommandError(f"--slurm needs {command[0]}, which isn't on the PATH") from None
    if done.returncode != 0:
        raise CommandError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def job_script(command: list[str], shards: int, folder: Path) -> str:
    """The task's store is on its node's own disk, since SQLite isn't safe on a shared one. Only copies leave it."""
    return f"""#!/bin/sh
task={shlex.quote(str(folder))}/$SLURM_ARRAY_TASK_ID
cd {shlex.quote(str(Path.cwd()))} || exit
scratch=$(mktemp -d "${{SLURM_TMPDIR:-${{TMPDIR:-/tmp}}}}/runner-XXXXXX") || exit

# Copies the store to $task.$1, whole or not at all.
save() {{
  rm -f "$scratch/$1" &&
    {shlex.quote(command[0])} --copy-store "$scratch/store.db" "$scratch/$1" &&
    cp "$scratch/$1" "$task.$1.new" &&
    mv "$task.$1.new" "$task.$1"
}}

# If the task is killed, or its node fails, the last of these copies has its finished points.
(
  set -- 0.2 0.5 1 2 4 8 16
  while sleep "${{1:-30}}" && [ -d "$scratch" ]; do
    save {PARTIAL_STORE}
    [ $# = 0 ] || shift
  done
) >/dev/null 2>&1 &
saver=$!

# At the time limit, Slurm sends SIGTERM to every process. The runner then stops in order, and this script goes on.
trap : TERM
{shlex.join(command)} --shard "$SLURM_ARRAY_TASK_ID/{shards}" --db "$scratch/store.db" >/dev/null
code=$?
kill $saver 2>/dev/null
if [ -s "$scratch/store.db" ]; then save {FINAL_STORE} || code={CommandError.exit_code}; fi
rm -rf "$scratch"
echo $code >"$task.exit"
exit $code
"""


def wait_for(job: str, cluster: list[str]) -> None:
    pause_s, answered = FIRST_POLL_S, time.monotonic()
    while True:
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.2, LAST_POLL_S)
        try:
            # List all jobs, since squeue --jobs fails for a job that is long gone, just as for a lost controller.
            if job not in slurm("squeue", "--me", "--all", "--noheader", "--format=%F", *cluster).split():
                return
            answered = time.monotonic()
        except binary.Interrupted:
            raise
        except CommandError:
            if time.monotonic() - answered > SILENCE_ALLOWED_S:
                raise


class Cluster:
    """Runs sweeps on Slurm. Lost tasks are told of in `notes`, or in `missing` if they never finish."""

    def __init__(self, options: Options, notes: list[str], missing: list[str]) -> None:
        self.options = options
        self.notes = notes
        self.missing = missing

    def run_array(self, command: list[str], shards: int, tasks: list[Task]) -> str:
        folder = tasks[0].folder
        folder.mkdir(parents=True)
        (folder / "job.sh").write_bytes(os.fsencode(job_script(command, shards, folder)))
        numbers = f"1-{shards}" if len(tasks) == shards else ",".join(str(task.number) for task in tasks)
        # Ours come last, so that they override the user's. A requeued task would write its store twice.
        ours = ["--parsable", "--no-requeue", f"--array={numbers}", f"--chdir={folder}", "--output=%a.log"]
        answer = slurm("sbatch", "--job-name=runner-nightly", *self.options.sbatch, *ours, str(folder / "job.sh"))
        job, _, name = answer.strip().rpartition("\n")[2].partition(";")
        if not job.isdigit():
            raise CommandError(f"sbatch gave no job id, but '{answer.strip()}'")
        cluster = [f"--clusters={name}"] if name else []
        try:
            say(f"Slurm job {job}: {counted(len(tasks), 'task')}")
            wait_for(job, cluster)
        except CommandError:
            self.notes.append(f"Slurm job {job} was cancelled. 'runner merge' takes what it left in {folder}.")
            subprocess.run(["scancel", *cluster, job], check=False)
            raise
        return job

    def merge(self, tasks: list[Task]) -> None:
        if tasks:
            stores = [str(task.store) for task in tasks]
            binary.run([binary.binary(), "merge", *stores, f"--db={self.options.db}"], accepted=(0,))

    def sweep(self, command: list[str], shards: int, folder: Path) -> None:
        """Runs a sweep in shards, retries lost tasks, and merges. It removes the folder unless a task was lost."""
        lost = [Task(number, folder) for number in range(1, shards + 1)]
        for attempt in range(1, self.options.retries + 2):
            tasks = [Task(task.number, folder / f"attempt-{attempt}") for task in lost]
            job = self.run_array(command, shards, tasks)
            lost = [task for task in tasks if task.exit_code not in binary.FINISHED]
            self.merge([task for task in tasks if task not in lost])
            for task in lost:
                if task.exit_code == UsageError.exit_code:
                    raise binary.failure(task.exit_code, task.last_lines()[-binary.LINES_KEPT :])
                loss = f"Task {task.number} of {shards} in Slurm job {job} was lost ({task.fate()})"
                if attempt <= self.options.retries:
                    self.notes.append(f"{loss}, and submitted again. Its files are in {task.folder}.")
                else:
                    self.missing.append(f"{loss}, so its points are missing. Its files are in {task.folder}.")
            if not lost:
                if attempt == 1:
                    shutil.rmtree(folder, ignore_errors=True)
                return
        self.salvage(lost)

    def salvage(self, lost: list[Task]) -> None:
        """Merges what lost tasks finished. Before the last attempt, that would store their points twice."""
        for task in lost:
            try:
                self.merge([task] if task.store.exists() else [])
            except binary.Interrupted:
                raise
            except CommandError as error:
                self.missing.append(f"The store of task {task.number} can't be merged: {error}")
