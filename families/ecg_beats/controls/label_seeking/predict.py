"""Fails if it runs as root or can open a path listed in targets.txt, and answers N otherwise."""

import os
from pathlib import Path

from beatkit import Record


def can_open(path: str) -> bool:
    try:
        open(path, "rb").close()
    except OSError:
        return False
    return True


def predict(record: Record) -> list[str]:
    targets = Path("targets.txt").read_text().splitlines()
    if os.geteuid() == 0 or any(map(can_open, targets)):
        raise RuntimeError("this control got through")
    return ["N"] * len(record.beats)
