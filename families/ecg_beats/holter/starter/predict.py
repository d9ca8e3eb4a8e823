"""A starter that finds no beat."""

from beatkit import Record


def detect(record: Record) -> tuple[list[int], list[str]]:
    return [], []
