from typing import NoReturn

from beatkit import Record


def predict(record: Record) -> NoReturn:
    raise RuntimeError("this control crashes")


detect = predict
