"""The commands and the experiment file that start a run with the recommended settings."""

from pathlib import Path

from beatforge._package.agent_run import AgentRun
from beatforge._templates import render

EXPERIMENT = "experiment.yaml"
TEMPLATES = Path(__file__).with_name("templates")


def run_options(run: AgentRun) -> dict[str, int | str]:
    """By their names in an experiment file. Each is also a flag of `sforge run`."""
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
    text = render(TEMPLATES / "experiment.yaml.j2", task_id=task_id, options=run_options(run))
    return text.encode()


def run_commands(task_id: str, run: AgentRun, *, zip_word: str, folder_word: str) -> str:
    """For Docker, once the images are built. The words are quoted for a shell already."""
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in run_options(run).items()]
    return render(
        TEMPLATES / "run.sh.j2", task_id=task_id, flags=flags, zip=zip_word, folder=folder_word
    )
