"""The contestant's library: the training records, folds of them, and the judge's own formula."""

from beatkit.folds import split_into_folds
from beatkit.records import Record, load_training
from beatkit.scoring import CLASSES, LABELS, Score, score
from beatkit.tables import confusion_table, score_tables

__all__ = [
    "CLASSES",
    "LABELS",
    "Record",
    "Score",
    "confusion_table",
    "load_training",
    "score",
    "score_tables",
    "split_into_folds",
]
