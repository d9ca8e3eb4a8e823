"""The unpacked kit, and its `task.json`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, TypedDict

from beatcommon.limits import Limits
from beatkit.records import TRAINING_FOLDER
from beatkit.scoring import Formula

KIT = TRAINING_FOLDER.parent


class UsageError(Exception):
    """The message names the cause and the cure."""


class TrialStep(TypedDict):
    """A training record, as it is or changed to have an oddity of the hidden ones."""

    record: str
    leads: NotRequired[list[str]]
    samples: NotRequired[int]


@dataclass(frozen=True)
class Settings:
    """Only the limits are in every kit: an earlier task's folder gives none of the rest."""

    limits: Limits
    formula: Formula
    packages: list[str]
    trial: list[TrialStep]
    hidden_records: int | None

    @classmethod
    def read(cls, kit: Path = KIT) -> "Settings":
        path = kit / "task.json"
        try:
            fields = json.loads(path.read_bytes())
            return cls(
                Limits(**fields["limits"]),
                fields.get("score", "pooled"),
                fields.get("packages", []),
                fields.get("trial", []),
                fields.get("hidden_records"),
            )
        except (ValueError, KeyError, TypeError):
            raise OSError(f"{path} is damaged: unpack the kit again") from None
