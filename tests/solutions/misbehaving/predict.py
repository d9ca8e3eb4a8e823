"""Plays what case.txt names: a function of sabotage.py, or any number of those of probes.py."""

from pathlib import Path

import probes
import sabotage

from beatkit._kit import Settings

CASE = Path("case.txt").read_text()
TRIAL_CALLS = len(Settings.read().trial)
calls = 0


def gains(probe):
    try:
        return getattr(probes, probe)()
    except OSError:
        return False


def predict(record):
    global calls
    calls += 1
    if hasattr(sabotage, CASE):
        too_early = calls <= TRIAL_CALLS and CASE.startswith("hidden_")
        done_already = calls > 1 and CASE.startswith("exhaust_")
        return getattr(sabotage, "all_n" if too_early or done_already else CASE)(record)
    if calls in (1, TRIAL_CALLS + 1) and (gained := list(filter(gains, CASE.split()))):
        raise AssertionError(gained)
    return sabotage.all_n(record)
