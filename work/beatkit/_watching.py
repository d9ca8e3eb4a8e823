"""Watches a solution on the contestant's machine, where there is no sandbox.

It sees what Python itself opens, in the solution's first process. Native code gets past it.
"""

import errno
import os
import site
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from beatcommon.limits import MB
from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatkit._kit import KIT
from beatkit.records import TRAINING_FOLDER

_ALSO_IN_THE_JUDGE = ("beatkit", "beatcommon", "task.json", REQUIREMENTS, EXTRA_REQUIREMENTS)


class Bounds(TypedDict):
    personal: list[str]
    """The contestant's own folders, of which the judge has nothing."""
    temporary: list[str]
    """The machine's, which the judge has too, but empty."""
    enforced: bool
    """Refuse what the judge would refuse, in place of only noting it."""
    memory_mb: int


def bounds_here(solution: Path, memory_mb: int, *, enforced: bool) -> Bounds:
    personal = [folder.resolve() for folder in (KIT, solution, Path.home())]
    return Bounds(
        personal=[str(folder) for folder in personal if folder != folder.parent],
        temporary=[tempfile.gettempdir(), "/tmp", "/var/tmp"],
        enforced=enforced,
        memory_mb=memory_mb,
    )


class Watch:
    def __init__(self) -> None:
        self.reads_training_records = False
        self.outside_file: str | None = None
        self.is_paused = False
        self._enforced = False
        self._kinds: list[tuple[str, str]] = []

    def start(self, bounds: Bounds | None) -> None:
        kinds = {"training": [TRAINING_FOLDER]}
        if bounds:
            python = [sys.prefix, sys.base_prefix, *site.getsitepackages(), site.USER_SITE or ""]
            own = [Path.cwd().parent, *(KIT / name for name in _ALSO_IN_THE_JUDGE)]
            kinds["temporary"] = [*map(Path, bounds["temporary"])]
            kinds["personal"] = [*map(Path, bounds["personal"])]
            kinds["own"] = [*own, *map(Path, filter(None, python))]
            self._enforced = bounds["enforced"]
            if self._enforced:
                _limit_memory(bounds["memory_mb"])
        by_folder = {_as_prefix(path): kind for kind, paths in kinds.items() for path in paths}
        # The innermost folder decides: a kit may lie in /tmp, and a Python in the kit.
        self._kinds = sorted(by_folder.items(), key=lambda item: -len(item[0]))
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self.is_paused and not isinstance(arguments[0], int):
            self._note_file(os.fsdecode(arguments[0]), arguments[2])
        elif self._enforced and _needs_the_network(event, arguments):
            raise PermissionError(errno.EPERM, "the judge has no network")

    def _note_file(self, path: str, flags: int) -> None:
        real = _as_prefix(path)
        kind = next((kind for folder, kind in self._kinds if real.startswith(folder)), None)
        self.reads_training_records |= kind == "training"
        if kind in ("personal", "temporary") and (flags & os.O_CREAT or os.path.isfile(path)):
            if self._enforced and kind == "personal":
                raise FileNotFoundError(errno.ENOENT, "the judge has only solution/, not", path)
            # What a check made itself, the judge would have too.
            if not (self._enforced and flags & os.O_CREAT):
                self.outside_file = self.outside_file or path
            elif self.outside_file is None:
                self._kinds.insert(0, (real, "own"))


def _as_prefix(path: str | Path) -> str:
    return os.path.join(os.path.realpath(path), "")


def _needs_the_network(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "socket.__new__":
        # Windows makes even its pipes of such sockets.
        return os.name == "posix" and arguments[1] in (socket.AF_INET, socket.AF_INET6)
    return event == "socket.getaddrinfo"


def _limit_memory(megabytes: int) -> None:
    if sys.platform == "linux":
        import resource

        # It fails where the machine's own limit is lower still.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MB, megabytes * MB))
