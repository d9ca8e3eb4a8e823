"""`make demo`: simulates a database, and takes a task on it through the usual commands."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from demo.simulator import Recorder, heartbeats

TASK_ID = "simulated_ecg"
_HERE = Path(__file__).parent
_STARTER = _HERE.parent / "families/ecg_beats/starter"
_BEATS_IN_A_RECORD = 400
_SHARES = {"N": 0.86, "S": 0.07, "V": 0.06, "F": 0.01}
_BLOCKED = 3


def main(out: Path) -> None:
    task, source, package = out / "tasks" / TASK_ID, out / "source", out / f"{TASK_ID}.zip"
    print(f"Simulating the patients' WFDB files, into {source}", flush=True)
    _write_the_task(task, source)
    os.environ["BEATFORGE_TASKS"] = str(task.parent)
    _beatforge("pin", "--task", task, "--source", source)
    _beatforge("package", "--task", task, "--source", source, "--out", out)
    is_blocked = _beatforge("verify", package, "--out", out, allowed=_BLOCKED) == _BLOCKED
    # Where this machine cannot isolate a solution, these two can still run: they are our own.
    trust = ["--no-isolation"] * is_blocked
    solutions = [os.path.relpath(_STARTER), os.path.relpath(_HERE / "better")]
    for solution in solutions:
        _beatforge("judge", package, solution, *trust)
    _beatforge(
        "rank", package, *solutions, "--source", source, "--out", out / "ranking.html", *trust
    )
    print("\nAll these patients are simulated. `make package` builds the task on real ones.")
    print(f"The contestant's kit: {out / f'{TASK_ID}-work.tar.gz'}")
    print(f"The ranking:          {out / 'ranking.html'}")


def _write_the_task(task: Path, source: Path) -> None:
    task.mkdir(parents=True, exist_ok=True)
    definition = yaml.safe_load(Path(shutil.copy(_HERE / "task.yaml", task)).read_bytes())
    recorder, (database,) = Recorder(), definition["databases"]
    for lists in definition["records"].values():
        for name in lists[database["name"]]:
            recording = heartbeats(name, recorder.fs, _BEATS_IN_A_RECORD, 2, _SHARES)
            recorder.write(source / database["name"] / database["version"], name, recording)


def _beatforge(*arguments: object, allowed: int = 0) -> int:
    """Show a command and run it. A failure ends the demo, unless its status is `allowed`."""
    words = list(map(str, arguments))
    print(f"\n$ beatforge {shlex.join(words)}", flush=True)
    status = subprocess.run([sys.executable, "-m", "beatforge", *words], check=False).returncode
    if status not in (0, allowed):
        sys.exit(status)
    return status


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]).expanduser())
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"error: cannot write the demo's files: {error}. Give OUT= another folder.")
