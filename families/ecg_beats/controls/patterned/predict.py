"""Uses every label in a known pattern, so that each term of the score can be recomputed."""

from beatkit import Record


def predict(record: Record) -> list[str]:
    return ["NNSNVNFQ"[beat % 8] for beat in record.beats]
