"""The unpacked kit, and its `task.json`."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from beatcommon.limits import Limits
from beatkit._jobs import JOBS, TaskJob, job_name_in
from beatkit.records import TRAINING_FOLDER, Record
from beatkit.scoring import FORMULAS, Formula

KIT = TRAINING_FOLDER.parent
_NEEDED = re.compile("data/|noise/|requirements|task.json")


class UsageError(Exception):
    """A command of the kit cannot run as it was asked to. The message says why, and what to do."""


class TrialStep(TypedDict):
    """One record of the trial run: a training record, perhaps with other leads or length."""

    record: str
    leads: NotRequired[list[str]]
    samples: NotRequired[int]


@dataclass(frozen=True)
class Settings:
    """The kit's `task.json`. All but the limits have a default, as the first kits have no more."""

    limits: Limits
    task_job: TaskJob
    formula: Formula
    packages: list[str]
    trial: list[TrialStep]
    hidden_records: int | None
    task_name: str

    @property
    def detects(self) -> bool:
        """Whether a solution defines `detect`. The evaluators of stored task folders ask this."""
        return self.task_job.function == "detect"

    def as_tested(self, record: Record, kit: Path = KIT) -> Record:
        """Return a training record as the judge would present it if it were a hidden one."""
        return self.task_job.present(record, self.task_job.load_noise(kit))

    @classmethod
    def read(cls, kit: Path = KIT) -> "Settings":
        path = kit / "task.json"
        try:
            fields = json.loads(path.read_bytes())
            if (formula := fields.get("score", "pooled")) not in FORMULAS:
                raise ValueError(formula)
            return cls(
                Limits(**fields["limits"]),
                JOBS[job_name_in(fields)],
                formula,
                fields.get("packages", []),
                fields.get("trial", []),
                fields.get("hidden_records"),
                fields.get("name") or fields.get("task_id", ""),
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise _damaged(path) from None


def read_ledger() -> dict[str, Any]:
    path = KIT / "ledger.json"
    try:
        ledger = json.loads(path.read_bytes())
        return {"task_id": str(ledger["task_id"])} | {
            n: dict(ledger[n]) for n in ("files", "arrays")
        }
    except (OSError, ValueError, KeyError, TypeError):
        raise _damaged(path) from None


def task_and_data(formula: Formula) -> str:
    """Return the task's ID, with a digest of its formula and of the kit's signals and labels."""
    ledger, scored = read_ledger(), (":steps", ":jumps", ":beats", ":labels")
    arrays = sorted((n, a["sha256"]) for n, a in ledger["arrays"].items() if n.endswith(scored))
    digest = hashlib.sha256(json.dumps([formula, arrays]).encode()).hexdigest()
    return f"{ledger['task_id']} {digest[:12]}"


def require_whole_kit() -> None:
    """Refuse a kit that lacks a file, as a missing record would change the score unnoticed."""
    for name in filter(_NEEDED.match, read_ledger()["files"]):
        if not (KIT / name).exists():
            raise OSError(f"{KIT / name} is missing: unpack the kit again")


def _damaged(path: Path) -> OSError:
    return OSError(f"{path} is damaged: unpack the kit again")
