"""Finds and reads the trials that Harbor logs in JOBS/JOB/TRIAL. Each is a run of one round."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field

from beatforge._errors import UserError
from beatforge._package.containers import WORKSPACE
from beatforge._runs.run import Run, Submission
from beatforge._validation import validated

_RESULT, _ROUND = "result.json", "final"
_SOLUTION = f"artifacts{WORKSPACE}/solution"
_MAX_DEPTH = 3


class _Model(BaseModel):
    name: str


class _Agent(BaseModel):
    name: str
    model_info: _Model | None = None


class _Rewards(BaseModel):
    reward: float = Field(ge=0, le=1)
    valid: bool = True


class _Verdict(BaseModel):
    rewards: _Rewards | None = None


class _Result(BaseModel):
    task_name: str
    agent_info: _Agent
    verifier_result: _Verdict | None = None
    started_at: AwareDatetime | None = None


def runs_in(target: Path, task_id: str) -> list[Run]:
    """Empty if `target` holds no trial of any task."""
    trials = [_read(folder) for folder in _trial_folders(target.resolve())]
    if runs := [run for task, run in trials if task in (None, task_id)]:
        return runs
    if trials:
        raise UserError(f"{target} is a Harbor job, but not of {task_id}. Give that task's ZIP.")
    return []


def _trial_folders(target: Path) -> Iterator[Path]:
    # Whatever a submission holds, it is no job.
    if (target / "solution").is_dir() or any(target.glob("*.py")):
        return
    for parent, folders, files in os.walk(target):
        if is_trial := "config.json" in files and ("trial.log" in files or "artifacts" in folders):
            yield Path(parent)
        goes_on = not is_trial and len(Path(parent).relative_to(target).parts) < _MAX_DEPTH
        folders[:] = sorted(name for name in folders if goes_on and not name.startswith("."))


def _read(folder: Path) -> tuple[str | None, Run]:
    """The trial's task, where that can be told, and the trial."""
    unreported = [Submission(_ROUND, folder / _SOLUTION)]
    try:
        result = validated(_Result, json.loads((folder / _RESULT).read_bytes()))
    except FileNotFoundError:
        return None, Run(folder.name, folder, without_report=unreported)
    except (ValueError, RecursionError, OSError) as error:
        damage = (
            f"{folder / _RESULT} is not a whole Harbor result ({error})."
            " Restore it, or move the trial out of the job."
        )
        return None, Run(folder.name, folder, without_report=unreported, damaged_reports=[damage])
    rewards = result.verifier_result.rewards if result.verifier_result else None
    score = round(100 * rewards.reward, 4) if rewards and rewards.valid else None
    return result.task_name.rpartition("/")[2], Run(
        id=folder.name,
        folder=folder,
        agent=result.agent_info.name,
        model=result.agent_info.model_info.name if result.agent_info.model_info else None,
        began=result.started_at.timestamp() if result.started_at else None,
        rounds=[Submission(_ROUND, folder / _SOLUTION, 0, score)],
        without_score=[] if rewards else [_ROUND],
    )
