"""`python predict.py` saves the model, so the pickle names its class `__main__.Model`."""

import pickle
from pathlib import Path

from models import Constant


class Model:
    def __init__(self):
        self.inner = Constant("N")


def predict(record):
    return pickle.loads(Path("model.pkl").read_bytes()).inner.predict(record.beats)


if __name__ == "__main__":
    Path("model.pkl").write_bytes(pickle.dumps(Model()))
