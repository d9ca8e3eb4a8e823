"""Finds no beat. That is valid, and scores 0."""

from beatkit import Record


def detect(record: Record) -> tuple[list[int], list[str]]:
    return [], []
