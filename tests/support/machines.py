"""The kinds of machine that `beatforge judge` must work on, made out of this one."""

import sys
from pathlib import Path

from support import run

HERE = Path(__file__).parent
_LAUNCH = [sys.executable, HERE / "launch.py"]
THIS = []
ORDINARY_USER = [*_LAUNCH, "--user", "--"]
PYTHON_OPEN_TO_ALL = [*_LAUNCH, "--"]
NO_NAMESPACES = [*_LAUNCH, "--without", "unshare", "--"]
NO_NAMESPACES_OR_LANDLOCK = [*NO_NAMESPACES[:-1], "--without", "landlock_create_ruleset", "--"]


def on_stage(case, folder, judge_command, machine=THIS):
    """Judge the case among the stage's targets. `judge_command` takes the submission's path."""
    submission = case.make(folder)
    if submission.is_dir():
        submission.chmod(0o777)
    command = [*judge_command(submission), *(f"--limit={limit}" for limit in case.limits)]
    stage = [sys.executable, HERE / "stage.py", folder / "stage", folder / "solution"]
    done = run(*machine, *stage, *command)
    return done.stdout + done.stderr
