"""Calls every beat normal: right nine times in ten, and of no use."""

from beatkit import Record


def predict(record: Record) -> list[str]:
    return ["N"] * len(record.beats)
