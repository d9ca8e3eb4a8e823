"""LightGBM in a forked worker, after the parent has used it: a known deadlock."""

import multiprocessing

import lightgbm
import numpy as np


def train(seed):
    x = np.random.default_rng(seed).random((2000, 5))
    lightgbm.train({"verbose": -1, "num_threads": 2}, lightgbm.Dataset(x, x[:, 0]), 2)


def fit(records):
    train(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.map(train, [1])


def predict(record):
    return ["N"] * len(record.beats)
