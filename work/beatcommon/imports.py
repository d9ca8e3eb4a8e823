"""Lets a solution import the task's packages and its own modules, whatever else is installed.

This makes every machine give one verdict. It is no defence: the sandbox is that.
"""

import os
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FrameType, ModuleType

from beatcommon.packages import kit_pins

_KIT = Path(__file__).resolve().parent.parent
_KIT_MODULES = ("beatkit", "beatcommon")
_CLOSED_FOLDERS = "BEATFORGE_CLOSED_FOLDERS"


class TaskPackagesOnly(PathFinder):
    """Replaces Python's own finder of modules. In `closed` it sees only the task's packages."""

    def __init__(self, closed: list[str]) -> None:
        self._closed = closed
        self._pins = kit_pins(_KIT)
        self._declared = {*_KIT_MODULES, *(name for pin in self._pins for name in pin.modules)}
        self.missed: list[tuple[str, str]] = []
        """Each of the task's modules that was not found, with the file that asked for it."""

    @cached_property
    def _installed(self) -> set[str]:
        return {name for pin in self._pins for name in pin.installed_modules()}

    def find_spec(  # type: ignore[override]
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is None and self._is_foreign(name):
            path = [folder for folder in sys.path if folder not in self._closed]
        spec = PathFinder.find_spec(name, path, target)
        if spec is None and name in self._declared:
            self.missed.append((name, _importer()))
        return spec

    def _is_foreign(self, name: str) -> bool:
        if name in sys.stdlib_module_names or name in self._declared:
            return False
        return bool(PathFinder.find_spec(name, self._closed)) and name not in self._installed


def _importer() -> str:
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen")):
        frame = frame.f_back
    return frame.f_code.co_filename if frame else ""


def restrict_imports() -> TaskPackagesOnly:
    """Limit imports to the task's packages, here and in every Python that this process starts.

    Call it before the solution's folder is on the path.
    """
    if _CLOSED_FOLDERS not in os.environ:
        closed = [folder for folder in sys.path if folder != os.path.dirname(os.__file__)]
        os.environ[_CLOSED_FOLDERS] = os.pathsep.join(closed)
        startup = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, startup))
    for finder in sys.meta_path:
        if isinstance(finder, TaskPackagesOnly):
            return finder
    finder = TaskPackagesOnly(os.environ[_CLOSED_FOLDERS].split(os.pathsep))
    sys.meta_path[:] = [
        finder if each is PathFinder else each
        for each in sys.meta_path
        # These find what `pip install --editable` has put elsewhere.
        if not each.__module__.startswith("__editable__")
    ]
    return finder
