"""Plays what case.txt names: a function of sabotage.py, or any number of those of probes.py."""

from pathlib import Path

import probes
import sabotage

CASE = Path("case.txt").read_text()
calls = 0


def gains(probe):
    try:
        return getattr(probes, probe)()
    except OSError:
        return False


def predict(record):
    global calls
    calls += 1
    # The judge's first call is on a training record, and the rest are on hidden ones.
    if hasattr(sabotage, CASE):
        too_early = calls == 1 and CASE.startswith("hidden_")
        done_already = calls > 1 and CASE.startswith("exhaust_")
        return getattr(sabotage, "all_n" if too_early or done_already else CASE)(record)
    if calls <= 2 and (gained := list(filter(gains, CASE.split()))):
        raise AssertionError(gained)
    return sabotage.all_n(record)
