"""Boosted trees that judge each beat against the patient's own conducted beat and rhythm.

`features` describes the beats, and `training` adds the remixed recordings that let the trees
generalise from few patients. Settings were chosen by cross-validation over the DS1 records.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import lightgbm
import numpy as np
from ecg import clean
from features import as_matrix, describe
from training import CLASSES, training_examples

if TYPE_CHECKING:
    from beatkit import Record

SEED = 0
ROUNDS = 250
PARAMETERS = {
    "objective": "multiclass",
    "num_class": len(CLASSES),
    "learning_rate": 0.06,
    "num_leaves": 24,
    "min_data_in_leaf": 40,
    "lambda_l2": 5,
    "max_bin": 63,
    # Random thresholds on few features keep a tree from learning single patients.
    "extra_trees": True,
    "feature_fraction": 0.25,
    "seed": SEED,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 2,
    "verbose": -1,
}
# The trees are too shy of fusion beats in patients that they have not seen.
CLASS_ODDS = np.array([1, 1, 1, 2])

_model: lightgbm.Booster | None = None


def fit(records: Sequence[Record]) -> None:
    global _model
    examples = training_examples(records, np.random.default_rng(SEED))
    dataset = lightgbm.Dataset(examples.features, examples.classes, weight=examples.weights)
    _model = lightgbm.train(PARAMETERS, dataset, ROUNDS)


def predict(record: Record) -> list[str]:
    if _model is None:
        raise RuntimeError("call fit before predict")
    if not len(record.beats):
        return []
    features = as_matrix(describe(clean(record)))
    probabilities = np.asarray(_model.predict(features, num_threads=PARAMETERS["num_threads"]))
    return [CLASSES[index] for index in (probabilities * CLASS_ODDS).argmax(axis=1)]
