"""Which of this machine's files a solution would find in the judge too."""

import os
import sys
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatkit._kit import KIT
from beatkit.records import TRAINING_FOLDER

_OF_THE_KIT = ("beatkit", "beatcommon", "task.json", REQUIREMENTS, EXTRA_REQUIREMENTS)
_OF_THE_KERNEL = ("/dev", "/proc", "/sys", os.devnull)
_OF_THE_SYSTEM = (
    *("/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/nix/store"),
    *("/Library", "/System", "/opt/homebrew", os.environ.get("SYSTEMROOT")),
)
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


class Place(Enum):
    OWN = auto()
    """Fresh for each run."""
    READ_ONLY = auto()
    TRAINING = auto()
    TEMPORARY = auto()
    """The judge has the folder too, but empty."""
    ABSENT = auto()


class Places:
    def __init__(self, personal: Iterable[str], temporary: str) -> None:
        """`personal` folders are absent even where they lie inside others."""
        python = {sys.prefix, sys.base_prefix, *sys.path} - {str(KIT), os.getcwd()}
        folders: dict[Place, list[str | Path | None]] = {
            Place.ABSENT: [*personal],
            Place.TEMPORARY: [temporary, *_TEMPORARY],
            Place.READ_ONLY: [*_OF_THE_SYSTEM, *python, *(KIT / name for name in _OF_THE_KIT)],
            Place.OWN: [Path.cwd().parent, *_OF_THE_KERNEL],
            Place.TRAINING: [TRAINING_FOLDER],
        }
        self._by_folder = {
            Path(os.path.realpath(path)): place
            for place, paths in folders.items()
            for path in filter(None, paths)
        }

    def of(self, path: str) -> Place:
        """The innermost folder decides: a kit may lie in /tmp, and a Python in the kit."""
        real = Path(os.path.realpath(path))
        known = (self._by_folder[each] for each in (real, *real.parents) if each in self._by_folder)
        return next(known, Place.ABSENT)

    def is_on_the_way(self, folder: str) -> bool:
        """True for the parents of what the judge has."""
        real = os.path.realpath(folder)
        present = (path for path, place in self._by_folder.items() if place != Place.ABSENT)
        return any(path.is_relative_to(real) for path in present)
