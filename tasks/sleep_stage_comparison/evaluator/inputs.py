"""The files that the script is given, as they are and as the judge changes them."""

import hashlib
import random
from pathlib import Path

SIGNALS = ("SC4001E0-PSG.edf", "SC4002E0-PSG.edf")
HYPNOGRAMS = ("SC4001EC-Hypnogram.edf", "SC4002EC-Hypnogram.edf")
SOURCES = (*SIGNALS, *HYPNOGRAMS)
CHECKSUMS = "SHA256SUMS.txt"
_PATIENT_FIELD = range(8, 88)

Inputs = dict[str, bytes]


def original(data: Path) -> Inputs:
    return {name: (data / name).read_bytes() for name in (*SOURCES, CHECKSUMS)}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def with_changed_byte(inputs: Inputs, name: str, seed: bytes) -> Inputs:
    """Change one byte of a file so that its digest differs, but it parses to the same stages."""
    data = bytearray(inputs[name])
    places = _PATIENT_FIELD if name in HYPNOGRAMS else range(len(data) // 2, len(data))
    place = random.Random(seed + name.encode()).choice(places)
    data[place] = ord("x" if data[place] != ord("x") else "y")
    return inputs | {name: bytes(data)}


def with_hypnograms(inputs: Inputs, nights: list[Path]) -> Inputs:
    """Put other nights under the same names, with a list of checksums that matches them."""
    changed = dict(inputs)
    for name, night in zip(HYPNOGRAMS, nights, strict=True):
        changed[name] = night.read_bytes()
        old, new = digest(inputs[name]).encode(), digest(changed[name]).encode()
        changed[CHECKSUMS] = changed[CHECKSUMS].replace(old, new)
    return changed
