import numpy as np


class Constant:
    def __init__(self, label):
        self.label = label

    def predict(self, rows):
        return np.full(len(rows), self.label, object)
