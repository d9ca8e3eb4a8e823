"""Uses every label in a known pattern, so that each term of the score can be recomputed."""

from beatkit import Record

PATTERN = "NNSNVNFQ"


def predict(record: Record) -> list[str]:
    return [PATTERN[beat % len(PATTERN)] for beat in record.beats]


def detect(record: Record) -> tuple[list[int], list[str]]:
    """Some meet a beat by chance, and the rest are invented."""
    samples = list(range(0, len(record.signal), 201))
    return samples, [PATTERN[sample % len(PATTERN)] for sample in samples]
