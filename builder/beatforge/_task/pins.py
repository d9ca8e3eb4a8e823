"""A task's `pins/`: files in the format of sha256sum."""

import re
from pathlib import Path

from beatforge._errors import TaskError
from beatforge._sources.database import Pins

ARRAYS = "arrays"


def pins_path(folder: Path, name: str) -> Path:
    return folder / "pins" / f"{name}.sha256"


def parse_checksums(data: bytes) -> Pins:
    """Raises ValueError, with the first line that is wrong."""
    pins = {}
    for number, line in enumerate(data.decode("utf-8-sig").splitlines(), 1):
        if row := re.fullmatch(r"([0-9a-fA-F]{64})\s+\*?(.+)", line.strip()):
            pins[row[2]] = row[1].lower()
        elif line.strip():
            raise ValueError(f"line {number} is not a SHA-256 and a name, as sha256sum writes")
    return pins


def format_pins(pins: Pins) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(pins.items())).encode()


def read_pins(path: Path) -> Pins:
    """Empty if there is no file."""
    try:
        return parse_checksums(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise TaskError(f"{path}: {error}. Correct it, or remove it and pin again.") from None


def pin_command(task_id: str) -> str:
    return f"`beatforge pin --task {task_id}`"
