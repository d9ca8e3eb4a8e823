"""Plans the trial run: training records, changed to have each oddity of the hidden ones."""

from collections.abc import Collection, Mapping
from itertools import cycle

from beatkit._kit import TrialStep
from beatkit.records import SAMPLING_RATE

from .prompt_facts import EncodedRecord


def plan_trial(
    training: Mapping[str, EncodedRecord], hidden: Collection[EncodedRecord]
) -> list[TrialStep]:
    """Of the hidden records it tells which lead pairs occur, and lengths to a power of two."""
    every, names = [*training.values(), *hidden], sorted(training)
    shortest = _power_of_two_below(min(record.seconds for record in every))
    longest = 2 * _power_of_two_below(max(record.seconds for record in every))
    usual = training[names[0]].leads
    pairs = sorted({record.leads for record in every} - {usual})
    # A long record and a short one, whatever the leads. Any more are short, to spare the time.
    pairs += [usual] * (2 - len(pairs))
    lengths = [longest, *[shortest] * (len(pairs) - 1)]
    steps, others = [TrialStep(record=names[0])], cycle([*names[1:], names[0]])
    for leads, seconds in zip(pairs, lengths, strict=True):
        name = next((n for n in names[1:] if training[n].leads == leads), None) or next(others)
        steps.append(TrialStep(record=name, samples=seconds * SAMPLING_RATE))
        if training[name].leads != leads:
            steps[-1]["leads"] = list(leads)
    return steps


def _power_of_two_below(seconds: float) -> int:
    return 1 << max(1, int(seconds)).bit_length() - 1
