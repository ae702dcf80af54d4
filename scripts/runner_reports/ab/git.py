"""Asks git about the user's repository, without changing anything in it."""

import os
import subprocess
from pathlib import Path

from ..errors import CommandError, UsageError

SUBMODULE_MODE = "160000"


class GitFailed(CommandError):
    pass


def git(folder: Path, *arguments: str | Path, writing_to: Path | None = None) -> str:
    """Runs git in a folder, and returns its output.

    With `writing_to`, git uses the index of that other .git folder, and puts there what a partial clone has to fetch.
    """
    environment = dict(os.environ)
    if writing_to:
        environment |= {
            "GIT_INDEX_FILE": str(writing_to / "index"),
            "GIT_OBJECT_DIRECTORY": str(writing_to / "objects"),
        }
    command: list[str | Path] = ["git", "--no-optional-locks", "-C", folder, *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
    except FileNotFoundError:
        raise CommandError("'runner ab' needs git, which isn't on the PATH") from None
    if done.returncode != 0:
        raise GitFailed(f"git failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def forget_inherited_repository() -> None:
    """Clears the variables, such as GIT_DIR, with which a hook or `git bisect run` pins git to one repository."""
    for name in git(Path("/"), "rev-parse", "--local-env-vars").split():
        if not name.startswith("GIT_CONFIG"):
            os.environ.pop(name, None)


def root_of(file: Path) -> Path:
    try:
        return Path(git(file.parent, "rev-parse", "--show-toplevel"))
    except GitFailed as error:
        raise UsageError(f"{file} must be in a git checkout, whose revisions are compared; {error}") from None


def commit_named(root: Path, revision: str) -> str | None:
    try:
        # In two steps, since a revision such as :/text takes all that follows it as its text.
        found = git(root, "rev-parse", "--verify", "--end-of-options", revision)
        return git(root, "rev-parse", "--verify", f"{found}^{{commit}}") if found.isalnum() else None
    except GitFailed:
        return None


def listed_files(root: Path, *options: str) -> list[str]:
    return git(root, "ls-files", "-z", *options).split("\0")[:-1]


def indexed_files(root: Path) -> dict[str, str | None]:
    """The paths in a repository's index. A submodule's path has its commit, and a file's has None."""
    entries = (line.partition("\t") for line in listed_files(root, "--stage"))
    return {path: about.split()[1] if about.startswith(SUBMODULE_MODE) else None for about, _, path in entries}
