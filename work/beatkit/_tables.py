"""The local score as text."""

from collections.abc import Sequence

from beatkit.records import Labels, Record
from beatkit.scoring import CLASSES, WEIGHTS, class_rates, confusion, record_f1, score_confusions


def score_tables(records: Sequence[Record], predictions: Sequence[Labels]) -> tuple[str, float]:
    """Tables by record, by class and by term, and the score."""
    matrices = [confusion(r.reference, p) for r, p in zip(records, predictions, strict=True)]
    result = score_confusions(matrices)
    lines = ["record  mean F1" + "".join(f"{c + ' F1':>8} (beats)" for c in CLASSES)]
    for record, matrix in zip(records, matrices, strict=True):
        cells = [
            f"{f1:8.2f} {f'({beats})':>7}" if beats else f"{'-':>8}{'':8}"
            for f1, beats in zip(class_rates(matrix)[0], matrix.sum(axis=1), strict=False)
        ]
        lines.append(f"{record.name:<6} {record_f1(matrix) or 0:8.2f}{''.join(cells)}".rstrip())
    lines += ["", "class    beats      F1  recall  precision"]
    for row, c in enumerate(CLASSES):
        beats = sum(int(matrix[row].sum()) for matrix in matrices)
        lines.append(
            f"{c:<6}{beats:8}{result.f1[c]:8.3f}{result.recall[c]:8.3f}{result.precision[c]:11.3f}"
        )
    lines += ["", f"{'term':<24} weight   value"]
    lines += [f"{name:<24}{WEIGHTS[name]:7.2f}{value:8.3f}" for name, value in result.terms.items()]
    return "\n".join(lines), result.score
