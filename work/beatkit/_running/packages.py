"""The kit's Python environment: its packages, and `import beatkit` from any folder."""

import os
import sys
import sysconfig
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

from beatcommon.environment import path_file_lines
from beatcommon.errors import PackageLacking
from beatcommon.installing import install
from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS, kit_pins
from beatcommon.scratch import write_atomically
from beatkit._kit import KIT, UsageError

_Outcome = TypeVar("_Outcome")
# The last list is for `make label` alone, and no solution may import its packages.
_LISTS = (REQUIREMENTS, EXTRA_REQUIREMENTS, "requirements-label.txt")


def link_kit() -> None:
    packages = Path(sysconfig.get_path("purelib"))
    # A relative path still holds once the kit is moved, with its .venv in it.
    kit = os.path.relpath(KIT, packages.resolve()) if _is_the_kits_own() else str(KIT)
    lines = "".join(f"{line}\n" for line in path_file_lines(kit))
    write_atomically(packages / "beatkit.pth", os.fsencode(lines))


def install_packages(names: Collection[str]) -> None:
    install(kit_pins(KIT, _LISTS), names)


def with_packages(action: Callable[[], _Outcome]) -> _Outcome:
    """Install what the solution turns out to need, but into no other Python than the kit's own."""
    installed = set()
    while True:
        try:
            return action()
        except PackageLacking as lack:
            if not _is_the_kits_own() or lack.name in installed:
                raise UsageError(
                    f"{lack}. That is no fault of the solution. To install it, run:"
                    f" make install PACKAGES={lack.name}"
                ) from None
            installed.add(lack.name)
            install_packages([lack.name])


def _is_the_kits_own() -> bool:
    return Path(sys.prefix).resolve() == KIT / ".venv"
