"""Lists of SHA-256 digests in the format of sha256sum, and those that PhysioNet has published."""

import re
from functools import cache
from pathlib import Path

Pins = dict[str, str]
"""The SHA-256 of each file or array, by its name."""
_PUBLISHED = Path(__file__).with_name("published")


def parse_checksums(data: bytes) -> Pins:
    """Read a list of digests. A ValueError names the first line that is wrong."""
    pins = {}
    for number, line in enumerate(data.decode("utf-8-sig").splitlines(), 1):
        if row := re.fullmatch(r"([0-9a-fA-F]{64})\s+\*?(.+)", line.strip()):
            pins[row[2]] = row[1].lower()
        elif line.strip():
            raise ValueError(f"line {number} is not a SHA-256 and a name, as sha256sum writes")
    return pins


def format_pins(pins: Pins) -> bytes:
    return "".join(f"{digest}  {name}\n" for name, digest in sorted(pins.items())).encode()


@cache
def published_checksums(name: str, version: str) -> Pins:
    """Return PhysioNet's digests of a database's files, or {} if beatforge does not have them.

    Each list is the database's SHA256SUMS.txt, without its documentation and viewer settings.
    """
    path = _PUBLISHED / f"{name.lower()}-{version}.sha256"
    return parse_checksums(path.read_bytes()) if path.exists() else {}
