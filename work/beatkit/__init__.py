"""The contestant's library: the training records and the judge's own score formula."""

from beatkit.records import Record, load_training
from beatkit.scoring import CLASSES, LABELS, Score, score

__all__ = ["CLASSES", "LABELS", "Record", "Score", "load_training", "score"]
