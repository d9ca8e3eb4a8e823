"""The host has these and the images do not. No machine may let the solution see them."""

import importlib.util

from joblib import Parallel, delayed


def is_absent(name):
    return importlib.util.find_spec(name) is None


def fit(records):
    names = ["yaml", "jsonschema", "pip", "pytest", "beatforge"]
    assert all(map(is_absent, names)) and all(Parallel(2)(map(delayed(is_absent), names)))


def predict(record):
    return ["N"] * len(record.beats)
