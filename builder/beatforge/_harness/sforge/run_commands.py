"""The commands and the files that start runs with the recommended settings."""

import os
from pathlib import Path

from beatforge._package.agent_run import AgentRun
from beatforge._templates import render

EXPERIMENT, COMPARISON = "experiment.yaml", "compare.sh"
USUAL_AGENT = "claude-code"
TEMPLATES = Path(__file__).with_name("templates")


def run_options(run: AgentRun) -> dict[str, int | str]:
    """Return a run's settings by their names in an experiment file, which are also flags."""
    return {
        "timeout": run.seconds,
        "eval_interval": run.auto_round_seconds,
        "max_submissions": run.submissions,
        "submission_cooldown": run.cooldown_seconds,
        "work_cpu_limit": run.work_cores,
        "work_mem_limit": f"{run.work_memory_gib}g",
        "judge_cpu_limit": run.judge_cores,
        "judge_mem_limit": f"{run.judge_memory_gib}g",
    }


def experiment_file(task_id: str, run: AgentRun) -> bytes:
    values = {"task_id": task_id, "agent": USUAL_AGENT, "options": run_options(run)}
    return render(TEMPLATES / "experiment.yaml.j2", **values).encode()


def comparison_script(task_id: str, package: Path, folder: Path) -> bytes:
    places = {"zip": str(package.resolve()), "folder": str(folder.resolve())}
    return os.fsencode(render(TEMPLATES / "compare.sh.j2", task_id=task_id, **places))


def run_commands(task_id: str, run: AgentRun, *, zip_word: str, folder_word: str) -> str:
    """Return the shell commands that start a run on Docker, once the images are built.

    `zip_word` and `folder_word` must be quoted for a shell already.
    """
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in run_options(run).items()]
    values = {"agent": USUAL_AGENT, "flags": flags, "zip": zip_word, "folder": folder_word}
    return render(TEMPLATES / "run.sh.j2", task_id=task_id, **values)
