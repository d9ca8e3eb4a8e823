"""A scripted agent, which sforge installs and runs as it would Claude Code."""

import io
import json
import os
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

from beatforge._files import write_tree
from e2e.tools import wait_until, write_script
from support import ECG, judged
from support.standins import STARTER

SECONDS_TO_AN_AUTOMATIC_ROUND = 60
_NODE = "v20.18.0/node-v20.18.0-linux-x64.tar.xz"
_PROGRAMS = {
    "npm": "",
    "claude": '[ "$1" = --continue ] || curl -fsS "$ANTHROPIC_BASE_URL/$ANTHROPIC_MODEL" | bash -e',
}
_STEPS = f"""
make score FOLDS=2
mv solution/predict.py /tmp/starter.py
echo 'def predict(record): return ["N"] * len(record.beats)' > solution/predict.py
sforge-submit </dev/null
echo 'def predict(record): return []' > solution/predict.py
sforge-submit </dev/null
mv /tmp/starter.py solution/predict.py
sforge-submit </dev/null
while [ $SECONDS -lt {SECONDS_TO_AN_AUTOMATIC_ROUND + 5} ]; do sleep 1; done
"""


def write_agent(folder):
    """What the Node mirror and the model's server offer. A model is a script of its name."""
    node = io.BytesIO()
    with tarfile.open(fileobj=node, mode="w:xz") as tar:
        # Not the agent's user ID: unpacking this takes /usr/local/bin away from it.
        member = tarfile.TarInfo("node/bin")
        member.type, member.mode, member.uid = tarfile.DIRTYPE, 0o755, 1001
        tar.addfile(member)
        for name, line in _PROGRAMS.items():
            script, member = f"#!/bin/bash\n{line}\n".encode(), tarfile.TarInfo(f"node/bin/{name}")
            member.size, member.mode = len(script), 0o755
            tar.addfile(member, io.BytesIO(script))
    write_tree(folder, {_NODE: node.getvalue(), "scripted": _STEPS.encode()})
    return folder


def agent_environment(url):
    return {
        "SFORGE_AGENT_API_KEY": "the-operators-key",
        "SFORGE_AGENT_MODEL": "scripted",
        "SFORGE_AGENT_API_BASE_URL": url,
        "SFORGE_NODEJS_MIRROR_URL": url,
    }


def wrap_sforge(folder, *, serve="", run="", launcher=""):
    """`sforge` in `folder`/bin adds these flags, which win over earlier ones, to those commands."""
    run += f" --eval-interval {SECONDS_TO_AN_AUTOMATIC_ROUND} --submission-cooldown 0"
    # Resumed, the script would exit at once, which makes a run void.
    run += " --disable-auto-resume"
    sforge = f'{sys.executable} -m sforge "$@"'
    write_script(
        folder / "bin/sforge",
        f"case $1$2 in serve*) exec {launcher} {sforge} {serve};;"
        f" run*|--silentrun) exec {launcher} {sforge} {run};; esac\nexec {sforge}",
    )


def paste(commands, package, folder, environment, interrupt_when=None):
    """As an operator would, beside the ZIP. Returns all that was printed."""
    if not (folder / package.name).exists():
        (folder / package.name).symlink_to(package)
    path = f"{folder}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | environment
    del environment["SFORGE_LOG_DIR"]
    with (folder / "terminal").open("w") as terminal:
        shell = subprocess.Popen(
            # As on a terminal, also if the tests were started in the background.
            ["env", "--default-signal=INT", "bash", "-ec", commands],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=terminal,
            stderr=terminal,
            start_new_session=True,
        )
    try:
        if interrupt_when:
            wait_until(interrupt_when, "the moment for Ctrl-C", seconds=600)
            os.killpg(shell.pid, signal.SIGINT)
        os.waitid(os.P_PID, shell.pid, os.WEXITED | os.WNOWAIT)
    finally:
        os.killpg(shell.pid, signal.SIGTERM)
    printed = (folder / "terminal").read_text()
    assert bool(shell.wait()) == bool(interrupt_when), printed
    return printed


def require_a_ranked_run(package, folder):
    """Returns the run's folder."""
    (run,) = folder.glob(f"logs/runs/*/{ECG}")
    said, starter = (run / "agent_output.txt").read_text(), judged(package, STARTER)["score"]
    for part in ("Cross-validated score", "INVALID: predict returned 0", "minority_f1"):
        assert part in said, said + (run / "run_agent.log").read_text()
    reports = {p.parent.name: json.loads(p.read_text()) for p in run.glob("*/*/report.json")}
    outcomes = [(reports[f"agent-{n}"]["valid"], reports[f"agent-{n}"]["score"]) for n in (1, 2, 3)]
    assert outcomes == [(True, 12.04), (False, 0), (True, starter)]
    assert reports["auto-1"]["score"] in (0, 12.04, starter)
    assert json.loads((run / "final_result.json").read_text())["best_score"] == starter
    settings = json.loads((run / "run_config.json").read_text())
    assert (settings["timeout"], settings["max_submissions"]) == (12 * 3600, 10)
    assert (settings["judge_mem_limit"], settings["internet"]) == ("8g", False)
    _, row = (folder / "ranking.csv").read_text().splitlines()
    assert row.startswith("1,") and "scripted (claude-code" in row and str(starter) in row
    return run
