import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BINARIES = Path(os.environ.get("RUNNER_BINARIES", ROOT / "build/bin"))


@pytest.fixture
def run(tmp_path):
    """Runs a binary in the test's own folder. `scripted_runner` has a scripted GPU, whose runs count as measured."""

    def start(*arguments, binary="runner", code=0, **environment):
        environment = {**os.environ, "RUNNER_DB": "", "RUNNER_CACHE": str(tmp_path / "cache"), **environment}
        command = [BINARIES / binary, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return start
