import h5py
import numpy as np


def fit(records):
    with h5py.File("beats.h5", "w") as file:
        file.create_dataset("beats", data=records[0].beats, compression="gzip")
    with h5py.File("beats.h5") as file:
        assert np.array_equal(file["beats"], records[0].beats)


def predict(record):
    return ["N"] * len(record.beats)
