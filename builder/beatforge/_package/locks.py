"""The hashes of a task's Python packages, in the form that pip checks."""

import re
from collections.abc import Iterable
from pathlib import Path

from beatcommon.packages import Pin

LOCK = "requirements.lock"
"""The lock file's name: in a ZIP, and in a task that has packages of its own."""
_KNOWN = Path(__file__).with_name("hashes")
_Key = tuple[str, str]


class Hashes:
    """The known hashes of packages: those in `own_lock`, and then those of the bundled tasks."""

    def __init__(self, own_lock: str = "") -> None:
        known = "\n".join(
            path.read_text(encoding="utf-8") for path in sorted(_KNOWN.glob("*.lock"))
        )
        self._own = _entries(own_lock)
        self._all = _entries(known) | self._own

    def lacking(self, pins: Iterable[Pin]) -> list[Pin]:
        return [pin for pin in pins if _key(pin) not in self._all]

    def beyond(self, pins: Iterable[Pin]) -> list[Pin]:
        """Return the packages that the task's own lock has in addition to these pins."""
        named = {_key(pin)[0] for pin in pins}
        return [Pin(name, version, ()) for name, version in self._own if name not in named]

    def lock(self, pins: Iterable[Pin]) -> str:
        return "".join(f"{pin}{self._all.get(_key(pin), '')}\n" for pin in pins)


def _entries(lock: str) -> dict[_Key, str]:
    """Parse a lock file into the text that follows each pin: any marker, and its hashes."""
    entries = {}
    for line in re.sub(r"\\\s*\n", " ", lock).splitlines():
        pin, marker = Pin.parse(re.sub(r"\[.*?\]", "", line)), re.search(r";.*?(?=\s+--hash)", line)
        if pin and (hashes := sorted(set(re.findall(r"--hash[= ]sha256:([0-9a-f]{64})", line)))):
            parts = [f" {marker[0]}" if marker else "", *(f"--hash=sha256:{h}" for h in hashes)]
            entries[_key(pin)] = " \\\n    ".join(parts)
    return entries


def _key(pin: Pin) -> _Key:
    return re.sub(r"[-_.]+", "-", pin.name).lower(), pin.version
