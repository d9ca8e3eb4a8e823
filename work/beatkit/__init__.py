"""The contestant's library: the training records, folds of them, and the judge's own formula."""

from beatkit._feature_cache import cached
from beatkit.detections import score_detections
from beatkit.folds import split_into_folds
from beatkit.holter import corrupt
from beatkit.records import Record, load_training
from beatkit.scoring import CLASSES, LABELS, Score, score
from beatkit.tables import confusion_table, score_tables
from beatkit.weights import hold_out, note_training

__all__ = [
    "CLASSES",
    "LABELS",
    "Record",
    "Score",
    "cached",
    "confusion_table",
    "corrupt",
    "hold_out",
    "load_training",
    "note_training",
    "score",
    "score_detections",
    "score_tables",
    "split_into_folds",
]
