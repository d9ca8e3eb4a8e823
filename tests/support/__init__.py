"""What tests of every kind share: paths, and the command line as a user runs it."""

import os
import subprocess
import sys
from pathlib import Path

from sforge.harness.log_parsers.structured_json import parse_structured_json

from support import warm

REPOSITORY = Path(__file__).resolve().parents[2]
FAMILY = REPOSITORY / "families" / "ecg_beats"
SOLUTIONS = REPOSITORY / "tests" / "solutions"
ECG, HEART, SLEEP = "mitbih_ecg_classification", "heart_rate_trace", "sleep_stage_comparison"
COHORT, TWO_DATABASES = "mitbih_ecg_cohort", "two_databases"
HOLTER, NOISY = "mitbih_ecg_holter", "noisy"
SOURCE = Path(path).expanduser().resolve() if (path := os.environ.get("BEATFORGE_SOURCE")) else None
BEATFORGE = [sys.executable, "-m", "beatforge"]
START, END = ">>>>> Start Structured Result", ">>>>> End Structured Result"


def task_folder(task_id):
    return REPOSITORY / "tasks" / task_id


def run(*command, status=0, env=None, **options):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | (env or {}),
        **options,
    )
    return checked(done, status)


def into_a_closed_pipe(*command, **options):
    """As in `command | head`, once `head` has its lines."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        arguments = list(map(str, command))
        return subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE, text=True, **options)


def checked(done, status):
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def beatforge(*arguments, status=0, fresh=False, **options):
    """`fresh` starts a new interpreter, for what only matters as Python starts."""
    if fresh:
        done = run(*BEATFORGE, *arguments, status=status, **options)
    else:
        done = checked(warm.in_a_fork(warm.command_line, arguments, **options), status)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def refusal(*arguments, **options):
    """The message of a command that must refuse its input."""
    return beatforge(*arguments, status=2, **options).stderr


def build(task_id, source, out, *arguments, **options):
    beatforge("package", "--task", task_id, "--source", source, "--out", out, *arguments, **options)
    return Path(out, f"{Path(task_id).name}.zip")


def only_result(output):
    """The result as sforge reads it, given that there is exactly one."""
    assert output.count(START) == output.count(END) == 1, output
    assert "TOTAL_SCORE" not in output
    result = parse_structured_json(output)
    assert isinstance(result["valid"], bool) and 0 <= result["score"] <= 100
    if not result["valid"]:
        assert result["score"] == 0 and result["summary"].startswith(("INVALID:", "JUDGE ERROR:"))
    return result


def judged(package, submission, *arguments, expect_status=0):
    return only_result(
        beatforge("judge", package, submission, *arguments, status=expect_status).stdout
    )


def failed_rule(result):
    return None if result["valid"] else result["details"][0]["name"]
