"""Installs a task's packages into this Python, at their pins and never with CUDA."""

import os
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from beatcommon.child_processes import child_process
from beatcommon.errors import InstallationFailed
from beatcommon.packages import Pin
from beatcommon.scratch import scratch_folder

TORCH_INDEX_SETTING = "BEATFORGE_TORCH_INDEX"
DEFAULT_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def torch_index() -> str:
    return os.environ.get(TORCH_INDEX_SETTING) or DEFAULT_TORCH_INDEX


def torch_index_options() -> list[str]:
    """Return pip's options for PyTorch's index. pip ignores one on plain HTTP unless trusted."""
    try:
        scheme, place, *_ = urlsplit(torch_index())
    except ValueError:
        raise InstallationFailed(f"{TORCH_INDEX_SETTING} is no URL. Correct or unset it.") from None
    trusted = ["--trusted-host", place.rpartition("@")[2]] if scheme == "http" else []
    return ["--index-url", torch_index(), *trusted]


def is_from_torch_index(pin: Pin) -> bool:
    """Whether a pin is of a CPU build, which only PyTorch's own index has."""
    return pin.version.endswith("+cpu")


def install(pins: Sequence[Pin], names: Collection[str] = ()) -> None:
    """Install the named packages and what they need, or else all. pip reports on stderr."""
    by_name = {name.lower(): pin for pin in pins for name in (*pin.modules, pin.name)}
    if unknown := [name for name in names if name.lower() not in by_name]:
        listed = ", ".join(pin.name for pin in pins) or "none"
        raise InstallationFailed(f"{unknown[0]!r} is not among the task's packages: {listed}")
    wanted = [by_name[name.lower()] for name in names] or pins
    what = ", ".join(names) or "all of the task's packages"
    print(f"Installing {what} into {sys.prefix}. That may take minutes.", file=sys.stderr)
    for pin in filter(is_from_torch_index, wanted):
        # A mirror or a folder of wheels in pip's own settings may have it.
        if not (
            _pip("--no-deps", str(pin), quietly=True)
            or _pip("--no-deps", *torch_index_options(), str(pin))
        ):
            raise InstallationFailed(
                f"pip could not get {pin}; its message is above. If PyTorch's index of CPU builds"
                f" is out of reach, set {TORCH_INDEX_SETTING} to the address of a mirror."
            )
    with scratch_folder() as scratch:
        constraints = scratch / "pins.txt"
        constraints.write_text("".join(f"{pin}\n" for pin in pins), encoding="utf-8")
        if wanted and not _pip("--constraint", str(constraints), *map(str, wanted)):
            raise InstallationFailed(
                f"pip could not install into {sys.prefix}; its message is above. It needs the"
                " package index, free space, and a virtual environment that has pip."
            )


def _pip(*arguments: str, quietly: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:", *arguments]
    output = subprocess.DEVNULL if quietly else 2
    # The judge runs solutions as another user, who must be able to read the packages.
    options = {"umask": 0o022} if os.name == "posix" else {}
    # On SIGINT, pip rolls back a package that is half installed.
    with child_process(command, signal.SIGINT, stdout=output, stderr=output, **options) as pip:
        return not pip.wait()
