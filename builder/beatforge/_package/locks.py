"""The hashes of a task's Python packages, in the form that pip checks."""

import re
from collections.abc import Iterable
from pathlib import Path

from beatcommon.packages import Pin

LOCK = "requirements.lock"
"""In a ZIP, and beside the requirements.txt of a task that has packages of its own."""
_KNOWN = Path(__file__).with_name("hashes")


class Hashes:
    """Those of the bundled tasks' packages, and those in `own_lock`, which come first."""

    def __init__(self, own_lock: str = "") -> None:
        known = [path.read_text(encoding="utf-8") for path in sorted(_KNOWN.glob("*.lock"))]
        lines = re.sub(r"\\\s*\n", " ", "\n".join([*known, own_lock])).splitlines()
        self._by_pin = {
            _key(pin): sorted(set(found))
            for line in lines
            if (pin := Pin.parse(re.sub(r"\[.*?\]", "", line)))
            and (found := re.findall(r"--hash[= ]sha256:([0-9a-f]{64})", line))
        }

    def lacking(self, pins: Iterable[Pin]) -> list[Pin]:
        return [pin for pin in pins if _key(pin) not in self._by_pin]

    def lock(self, pins: Iterable[Pin]) -> str:
        entries = (
            [str(pin), *(f"--hash=sha256:{each}" for each in self._by_pin.get(_key(pin), ()))]
            for pin in pins
        )
        return "".join(" \\\n    ".join(entry) + "\n" for entry in entries)


def _key(pin: Pin) -> tuple[str, str]:
    return re.sub(r"[-_.]+", "-", pin.name).lower(), pin.version
