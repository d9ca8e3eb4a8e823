"""Decides whether the folds really hid their records from a solution, and says why not."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from beatkit._running.launcher import Solution
from beatkit.detections import Answer, Detections, match_beats
from beatkit.records import Labels, Record
from beatkit.weights import NOTE_SUFFIX

ScoreValidity = Literal["cross-validated", "held-out", "unproven", "training"]
"""How far a local score can be trusted. docs/reference/kit.md explains the four values."""
# This is a share of the beats that either run calls abnormal. A model that learns from its labels
# stays far below it.
_UNCHANGED_SHARE = 0.8
# No file of a reference solution has even 200 numbers.
_MOST_NUMBERS_IN_CODE = 500
_MOST_BYTES_OF_CODE = 1_000_000
_NUMBER_IN_TEXT = re.compile(r"(?P<packed>[A-Za-z]\S{40,})|\d+(?:\.\d+)?")
# A float32 takes about this many characters in Base64.
_CHARACTERS_FOR_A_NUMBER = 5


_HOLDS_NO_WEIGHTS = re.compile(
    r"(?i)(.*/)?(.*\.(md|rst)|\.[^/]*|(licen[cs]e|notice|readme|requirements[\w-]*)(\.txt)?)"
)


@dataclass(frozen=True)
class Suspicion:
    """The signs that a solution got at its held-out records, as seen in one fold."""

    doubt: str | None
    outside_file: str | None


def labels_at_beats(record: Record, answer: Answer) -> Labels:
    """Return the answer's label at each reference beat. A missed beat counts as N."""
    if not isinstance(answer, Detections):
        return answer
    return np.append(answer.labels, "N")[match_beats(record.beats, answer.samples)]


def standing_of(
    solution: Solution,
    suspicions: Sequence[Suspicion],
    answers: dict[str, Labels],
    after_scrambling: dict[str, Labels] | None,
    follows_notes: bool = False,
) -> tuple[ScoreValidity, str | None]:
    if solution.noted_weights and not follows_notes:
        return "training", (
            "By their notes, the solution's weights were trained on every one of these records, so"
            " the figure says nothing about other patients. Keep some back with beatkit.hold_out()."
        )
    if doubt := next((each.doubt for each in suspicions if each.doubt), None):
        return "training", f"The solution {doubt}. {_worth_without_learning()}"
    if path := next((each.outside_file for each in suspicions if each.outside_file), None):
        return "unproven", (
            f"The solution opens {path!r}, through which one fold may learn from another."
            " Keep its files in solution/ or in tempfile.gettempdir(), which each fold gets afresh."
        )
    if follows_notes:
        return _unless_more_is_shipped(solution, "held-out")
    if after_scrambling is None:
        return "unproven", (
            "The solution fails when fit is given shuffled labels, so it could not be tested"
            " whether its answers come from what fit is given."
        )
    if _unchanged_share(answers, after_scrambling) >= _UNCHANGED_SHARE:
        return "training", (
            "The answers do not depend on what fit is given as labels: shuffled ones change little."
            f" {_worth_without_learning()}"
        )
    return _unless_more_is_shipped(solution, "cross-validated")


def _unless_more_is_shipped(
    solution: Solution, standing: ScoreValidity
) -> tuple[ScoreValidity, str | None]:
    shipped = [name for name in solution.files if _may_hold_weights(solution, name)]
    if shipped:
        return "unproven", (
            f"This is cross-validation only if nothing learnt from these records is in"
            f" {', '.join(map(repr, shipped[:3]))}{' or the like' * (len(shipped) > 3)}."
        ) + " Code with so many numbers may hold weights." * any(n.endswith(".py") for n in shipped)
    return standing, None


def _worth_without_learning() -> str:
    return (
        "So the folds may have hidden nothing. For weights that were trained on these records the"
        " figure means nothing. For rules that were tuned on them it is too high, the more so the"
        " more you tuned. It is fair if nothing came from them but through fit. For an honest"
        " figure from weights, use beatkit.hold_out and beatkit.note_training."
    )


def _unchanged_share(answers: dict[str, Labels], others: dict[str, Labels]) -> float:
    """Return the share of abnormal labels that two sets of answers agree on.

    It is the pooled share or the median record's, whichever is higher, as folds that ran at once
    may not have shared a cache.
    """
    same = []
    for name, second in others.items():
        first = answers[name]
        if (abnormal := (first != "N") | (second != "N")).any():
            same.append((first == second)[abnormal])
    if not same:
        return 0.0
    return float(max(np.concatenate(same).mean(), np.median([each.mean() for each in same])))


def _may_hold_weights(solution: Solution, name: str) -> bool:
    if name.endswith(NOTE_SUFFIX) or name + NOTE_SUFFIX in solution.files:
        return False
    path = solution.staged / name
    if path.suffix.lower() == ".py":
        return path.stat().st_size > _MOST_BYTES_OF_CODE or numbers_in(path) > _MOST_NUMBERS_IN_CODE
    return not _HOLDS_NO_WEIGHTS.fullmatch(name) and path.stat().st_size > 0


def numbers_in(module: Path) -> int:
    """Count the numbers that are written into Python code, also those packed into strings."""
    try:
        tree = ast.parse(module.read_bytes())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _numbers_in(module.read_bytes())
    return sum(_numbers_in(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))


def _numbers_in(constant: object) -> int:
    if isinstance(constant, bytes):
        return len(constant) if not constant.isascii() else _numbers_in(constant.decode())
    if isinstance(constant, str):
        found = _NUMBER_IN_TEXT.finditer(constant)
        return sum(len(each["packed"] or "") // _CHARACTERS_FOR_A_NUMBER or 1 for each in found)
    return 1 + constant.bit_length() // 64 if type(constant) is int else type(constant) is float
