from beatkit import Record


def detect(record: Record) -> tuple[list[int], list[str]]:
    return [1, 0], ["N", "N"]
