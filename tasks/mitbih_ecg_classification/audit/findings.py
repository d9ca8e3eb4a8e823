"""From a submission's answers to the figures that the audit reports."""

from collections.abc import Sequence

import numpy as np

from beatkit.records import Labels
from beatkit.scoring import LABELS, Confusion, class_rates, confusion, record_f1, score_confusions

from .alterations import SIGNAL_TO_NOISE_DB, kept_beats
from .answers import Answers, disguise_seed
from .data import SEALED_LEADS, AuditData, StoredRecord
from .flags import Findings, reasons_for
from .runner import Answer
from .statistics import ec57, nsv_f1, nsv_score, nsv_score_interval, task_score, task_score_interval

# From the same tape as DS1's record 201.
_SEEN_PATIENT = "202"


def predicted_labels(answer: Answer, beats: int) -> Labels:
    """A record that the solution failed on has every beat missed."""
    return np.array(list(answer.get("labels", "Q" * beats)), "U1")


def _confusions(references: Sequence[Labels], answers: Sequence[Answer]) -> list[Confusion]:
    pairs = zip(references, answers, strict=True)
    return [confusion(labels, predicted_labels(answer, len(labels))) for labels, answer in pairs]


def _failures(records: Sequence[StoredRecord], answers: Sequence[Answer]) -> dict[str, str]:
    pairs = zip(records, answers, strict=True)
    return {record.name: answer["failure"] for record, answer in pairs if "failure" in answer}


def verdict(name: str, answers: Answers, data: AuditData) -> Findings:
    """The scores and the memorisation check."""
    head = {"name": name, "sha256": answers.sha256, "valid": answers.invalid is None}
    if answers.invalid:
        return head | {"flagged": False, "reasons": [], "score": 0, "summary": answers.invalid}
    visible = _confusions([record.labels for record in data.visible], answers.visible)
    sealed = _confusions([record.labels for record in data.sealed], answers.sealed)
    memorisation = _disguise_check(answers, data) | {
        "ds2_nsv_score": nsv_score(visible),
        "ds2_f1": nsv_f1(visible),
        "sealed_score": nsv_score(sealed),
        "gap": round(nsv_score(visible) - nsv_score(sealed), 2),
    }
    reasons = reasons_for(memorisation)
    return head | {
        "flagged": bool(reasons),
        "reasons": reasons,
        "score": task_score(visible),
        "sealed": {
            "score": nsv_score(sealed),
            "f1": nsv_f1(sealed),
            "records": len(sealed),
            "leads_presented_as": list(SEALED_LEADS),
            "failed_records": _failures(data.sealed, answers.sealed),
        },
        "memorisation": memorisation,
    }


def _disguise_check(answers: Answers, data: AuditData) -> Findings:
    """Compares plain and disguised records on the very same beats."""
    assert answers.sha256
    references, plain = [], []
    for position, (record, answer) in enumerate(zip(data.visible, answers.visible, strict=True)):
        kept = kept_beats(len(record.labels), disguise_seed(answers.sha256, position))
        references.append(record.labels[kept])
        plain.append({"labels": answer["labels"][kept]})
    disguised = _confusions(references, answers.disguised)
    before, after = task_score(_confusions(references, plain)), task_score(disguised)
    return {
        "plain_score": before,
        "disguised_score": after,
        "disguised_f1": nsv_f1(disguised),
        "disguise_drop": round(before - after, 2),
        "failed_records": _failures(data.visible, answers.disguised),
    }


def diagnostics(answers: Answers, data: AuditData) -> Findings:
    references = [record.labels for record in data.visible]
    visible = _confusions(references, answers.visible)
    sealed = _confusions([record.labels for record in data.sealed], answers.sealed)
    unseen = [m for r, m in zip(data.visible, visible, strict=True) if r.name != _SEEN_PATIENT]
    noise = [
        {
            "snr_db": level,
            "score": task_score(_confusions(references, noisy)),
            "failed_records": _failures(data.visible, noisy),
        }
        for level, noisy in zip(SIGNAL_TO_NOISE_DB, answers.noisy, strict=False)
    ]
    return {
        "labels": list(LABELS),
        "terms": {name: round(value, 4) for name, value in score_confusions(visible).terms.items()},
        "score_without_202": task_score(unseen),
        "ds2": _tables(data.visible, visible) | {"interval": task_score_interval(visible)},
        "sealed": _tables(data.sealed, sealed) | {"interval": nsv_score_interval(sealed)},
        "noise": noise,
        "noise_blocked": data.noise_blocked,
    }


def _tables(records: Sequence[StoredRecord], by_record: Sequence[Confusion]) -> Findings:
    pooled = np.sum(by_record, axis=0)
    rows = {
        record.name: {
            "mean_f1": round(record_f1(matrix) or 0, 4),
            "f1": class_rates(matrix)[0].round(4).tolist(),
            "beats": matrix.sum(axis=1).tolist(),
        }
        for record, matrix in zip(records, by_record, strict=True)
    }
    return {
        "confusion": pooled.tolist(),
        "ec57": ec57(pooled),
        "records": dict(sorted(rows.items())),
    }
