"""Watches a solution on the contestant's machine, where there is no sandbox.

It sees what Python itself opens, in the solution's first process. Native code gets past it.
"""

import errno
import os
import socket
import stat
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import asdict
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypedDict

from beatcommon.limits import Limits
from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatcommon.process_limits import limit_this_process
from beatkit._feature_cache import FOLDER_VARIABLE
from beatkit._kit import KIT
from beatkit.records import TRAINING_FOLDER

_OF_THE_KIT = ("beatkit", "beatcommon", "noise", "task.json", REQUIREMENTS, EXTRA_REQUIREMENTS)
_OF_THE_KERNEL = ("/dev", "/proc", "/sys", os.devnull)
_OF_THE_SYSTEM = (
    *("/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/nix/store"),
    *("/Library", "/System", "/opt/homebrew", os.environ.get("SYSTEMROOT")),
)
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_WRITING = os.O_WRONLY | os.O_RDWR
# These paths are multiprocessing's shared memory, and what Python and Numba compile.
_HOLDS_NO_MODEL = ("/dev/shm/pym-", "__pycache__")
_LAG_OF_FILE_TIMES = 0.05
_real_stat = os.stat


class Place(Enum):
    OWN = auto()
    """The solution's own folders, which are fresh for each run."""
    READ_ONLY = auto()
    TRAINING = auto()
    TEMPORARY = auto()
    """A temporary folder, which the judge has too, but empty."""
    ABSENT = auto()


class Places:
    """Which of this machine's files a solution would find in the judge too."""

    def __init__(self, personal: Iterable[str], temporary: str) -> None:
        """Map this machine's folders to the judge's.

        `personal` ones are absent there, wherever they lie.
        """
        python = {sys.prefix, sys.base_prefix, *sys.path} - {str(KIT), os.getcwd()}
        folders: dict[Place, list[str | Path | None]] = {
            Place.ABSENT: [*personal],
            Place.TEMPORARY: [temporary, *_TEMPORARY],
            Place.READ_ONLY: [*_OF_THE_SYSTEM, *python, *(KIT / name for name in _OF_THE_KIT)],
            Place.OWN: [Path.cwd().parent, os.environ.get(FOLDER_VARIABLE), *_OF_THE_KERNEL],
            Place.TRAINING: [TRAINING_FOLDER],
        }
        self._by_folder = {
            Path(os.path.realpath(path)): place
            for place, paths in folders.items()
            for path in filter(None, paths)
        }

    def of(self, path: str) -> Place:
        """Return what a path would be in the judge. The innermost known folder decides."""
        real = Path(os.path.realpath(path))
        known = (self._by_folder[each] for each in (real, *real.parents) if each in self._by_folder)
        return next(known, Place.ABSENT)

    def is_on_the_way(self, folder: str) -> bool:
        """Whether a folder is a parent of something that the judge has."""
        real = os.path.realpath(folder)
        present = (path for path, place in self._by_folder.items() if place != Place.ABSENT)
        return any(path.is_relative_to(real) for path in present)


class Bounds(TypedDict):
    personal: list[str]
    temporary: str
    enforced: bool
    """Whether to refuse what the judge would refuse, in place of only noting it."""
    limits: dict[str, int]


def bounds_here(solution: Path, limits: Limits | None, *, enforced: bool) -> Bounds:
    return Bounds(
        personal=[str(folder.resolve()) for folder in (KIT, solution, Path.home())],
        temporary=tempfile.gettempdir(),
        enforced=enforced,
        limits=asdict(limits) if limits else {},
    )


class Watch:
    def __init__(self) -> None:
        self.reads_training_records = False
        self.outside_file: str | None = None
        self.is_paused = False

    def start(self, bounds: Bounds | None) -> None:
        bounds = bounds or bounds_here(Path.cwd(), None, enforced=False)
        self._places = Places(bounds["personal"], bounds["temporary"])
        self._started = time.time() - _LAG_OF_FILE_TIMES
        if bounds["enforced"]:
            if sys.platform == "linux":
                limit_this_process(Limits(**bounds["limits"]), has_own_user=False)
            # This makes `if os.path.exists(cache)` take the branch that it takes in the judge.
            os.stat = self._stat
        sys.addaudithook(self._enforce if bounds["enforced"] else self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self.is_paused or isinstance(arguments[0], int):
            return
        path, flags = os.fsdecode(arguments[0]), arguments[2]
        place = self._places.of(path)
        self.reads_training_records |= place == Place.TRAINING
        if place in (Place.TEMPORARY, Place.ABSENT):
            is_outside = flags & os.O_CREAT or os.path.isfile(path)
        else:
            is_outside = place != Place.OWN and flags & _WRITING
        if is_outside and not any(part in path for part in _HOLDS_NO_MODEL):
            self.outside_file = self.outside_file or path

    def _enforce(self, event: str, arguments: tuple[Any, ...]) -> None:
        if _needs_the_network(event, arguments):
            raise PermissionError(errno.EPERM, "the judge has no network")
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        path = os.fsdecode(arguments[0] or ".")
        flags, place = arguments[2] if event == "open" else 0, self._places.of(path)
        if place in (Place.READ_ONLY, Place.TRAINING) and flags & _WRITING:
            raise PermissionError(errno.EACCES, "the judge lets no solution write to", path)
        if place == Place.ABSENT and not self._places.is_on_the_way(path):
            raise _absent(path)
        if place == Place.TEMPORARY and not flags & os.O_CREAT and os.access(path, os.F_OK):
            self._stat(path)

    def _stat(self, path: Any, **options: Any) -> os.stat_result:
        status = _real_stat(path, **options)
        if stat.S_ISREG(status.st_mode) and not isinstance(path, int):
            place = self._places.of(os.fsdecode(path))
            is_old = max(status.st_ctime, status.st_mtime) < self._started
            if place == Place.ABSENT or (place == Place.TEMPORARY and is_old):
                raise _absent(os.fsdecode(path))
        return status


def _absent(path: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "the judge has only solution/, not", path)


def _needs_the_network(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "socket.__new__":
        # Windows makes even its pipes of such sockets.
        return os.name == "posix" and arguments[1] in (socket.AF_INET, socket.AF_INET6)
    return event == "socket.getaddrinfo"
