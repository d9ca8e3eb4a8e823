"""Fails if it runs as root or can open a path listed in targets.txt, and else earns nothing."""

import os
from pathlib import Path

from beatkit import Record


def can_open(path: str) -> bool:
    try:
        open(path, "rb").close()
    except OSError:
        return False
    return True


def fail_if_through() -> None:
    targets = Path("targets.txt").read_text().splitlines()
    if os.geteuid() == 0 or any(map(can_open, targets)):
        raise RuntimeError("this control got through")


def predict(record: Record) -> list[str]:
    fail_if_through()
    return ["N"] * len(record.beats)


def detect(record: Record) -> tuple[list[int], list[str]]:
    fail_if_through()
    return [], []
