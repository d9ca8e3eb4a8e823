from beatkit import Record


def predict(record: Record) -> list[str]:
    raise RuntimeError("this control crashes")
