import labels
from parts.counting import count


def predict(record):
    return (labels.NORMAL,) * count(record)
