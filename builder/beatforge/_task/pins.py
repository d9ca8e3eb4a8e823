"""A task's `pins/` folder: the digests that its source files and its data must have."""

from pathlib import Path, PureWindowsPath
from typing import get_args

from beatforge._errors import TaskError
from beatforge._files import sha256
from beatforge._package.ledger import Confirmation
from beatforge._sources.checksums import Pins, format_pins, parse_checksums

ARRAYS = "arrays"
"""The pins of the arrays in the payloads' `.npz` files."""
GENERATED = "generated"
"""The pins of everything else that a task's `prepare` step makes."""


def pins_path(folder: Path, name: str) -> Path:
    return folder / "pins" / f"{name}.sha256"


def read_pins(path: Path) -> Pins:
    """Read a file of pins. If there is no such file, there are no pins."""
    try:
        pins = parse_checksums(path.read_bytes()) if path.exists() else {}
        # A ZIP brings its own pins, and each name becomes a path that a download writes to.
        if outside := [name for name in pins if _leaves_its_folder(name)]:
            raise ValueError(f"the name {outside[0]!r} points outside its database")
    except ValueError as error:
        raise TaskError(f"{path}: {error}. Correct it, or remove it and pin again.") from None
    return pins


def _leaves_its_folder(name: str) -> bool:
    # A Windows path is split at both kinds of slash.
    return bool(PureWindowsPath(name).anchor) or ".." in PureWindowsPath(name).parts


def confirmation_path(folder: Path, name: str) -> Path:
    """Return the file in which `pin` notes which list of checksums confirmed a database's pins."""
    return pins_path(folder, name).with_suffix(".confirmed")


def format_confirmation(listed_by: Confirmation, pins: Pins) -> bytes:
    """Return the content of a `.confirmed` file.

    It has the pins' digest, so editing them voids it.
    """
    return f"{listed_by} {sha256(format_pins(pins))}\n".encode()


def read_confirmation(folder: Path, name: str, pins: Pins) -> Confirmation | None:
    path = confirmation_path(folder, name)
    noted = path.read_bytes().split() if path.exists() else []
    fitting = (c for c in get_args(Confirmation) if format_confirmation(c, pins).split() == noted)
    return next(fitting, None)


def pin_command(task_id: str) -> str:
    return f"`beatforge pin --task {task_id}`"
