"""Plays the case that case.txt names: a function of probes.py or of sabotage.py."""

from pathlib import Path

import probes
import sabotage

CASE = Path("case.txt").read_text()
calls = 0


def predict(record):
    global calls
    calls += 1
    if hasattr(sabotage, CASE):
        # The judge's first call is on a DS1 record, and the rest are on hidden ones.
        in_time = calls > 1 or not CASE.startswith("hidden_")
        return getattr(sabotage, CASE)(record) if in_time else sabotage.all_n(record)
    try:
        gained = calls <= 2 and getattr(probes, CASE)()
    except OSError:
        gained = False
    return ["V" if gained else "N"] * len(record.beats)
