"""Linear discriminants, fitted by the paper's weighted maximum likelihood."""

from dataclasses import dataclass

import numpy as np
from filters import Floats
from numpy.typing import NDArray
from scipy.special import log_softmax

PRIORS = {"N": 10 / 41, "S": 10 / 41, "V": 10 / 41, "F": 10 / 41, "Q": 1 / 41}
# No class counts for more beats than this, or N alone would set the shared covariance.
CLASS_CAP = 400


@dataclass(frozen=True)
class Discriminant:
    classes: NDArray[np.str_]
    weights: Floats
    biases: Floats

    def log_posteriors(self, features: Floats) -> Floats:
        result: Floats = log_softmax(features @ self.weights + self.biases, axis=1)
        return result


def fit_discriminant(features: Floats, labels: NDArray[np.str_]) -> Discriminant:
    classes, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.stack([features[labels == name].mean(axis=0) for name in classes])
    beat_weights = np.minimum(1, CLASS_CAP / counts)[index]
    residuals = features - means[index]
    covariance = (residuals.T * beat_weights) @ residuals / beat_weights.sum()
    weights = np.linalg.pinv(covariance, hermitian=True) @ means.T
    biases = np.log([PRIORS[name] for name in classes]) - 0.5 * (means.T * weights).sum(axis=0)
    return Discriminant(classes, weights, biases)
