"""From a submission's answers to the figures that the audit reports."""

from collections.abc import Sequence

import numpy as np

from beatkit.records import Labels
from beatkit.scoring import FORMULAS, LABELS, Confusion, class_rates, confusion, record_f1

from .alterations import SIGNAL_TO_NOISE_DB, kept_beats
from .answers import Answers, disguise_seed
from .data import AuditData, StoredRecord
from .findings import (
    Assessment,
    Diagnostics,
    Failures,
    Memorisation,
    NoiseLevel,
    RecordRow,
    Sealed,
    Tables,
)
from .flags import reasons_for
from .runner import Answer
from .statistics import ec57, nsv_f1, nsv_score, nsv_score_interval, task_score_interval


def predicted_labels(answer: Answer, beats: int) -> Labels:
    """A record that the solution failed on has every beat missed."""
    return np.array(list(answer.get("labels", "Q" * beats)), "U1")


def _confusions(references: Sequence[Labels], answers: Sequence[Answer]) -> list[Confusion]:
    pairs = zip(references, answers, strict=True)
    return [confusion(labels, predicted_labels(answer, len(labels))) for labels, answer in pairs]


def _failures(records: Sequence[StoredRecord], answers: Sequence[Answer]) -> Failures:
    pairs = zip(records, answers, strict=True)
    return {record.name: answer["failure"] for record, answer in pairs if "failure" in answer}


def assess(name: str, answers: Answers, data: AuditData) -> Assessment:
    """The scores and the memorisation check."""
    if answers.invalid:
        return Assessment(
            name=name,
            sha256=answers.sha256,
            valid=False,
            flagged=False,
            reasons=[],
            score=0,
            summary=answers.invalid,
        )
    visible = _confusions([record.labels for record in data.visible], answers.visible)
    sealed = _confusions([record.labels for record in data.sealed], answers.sealed)
    plain, disguised = _plain_and_disguised(answers, data)
    before, after = (FORMULAS[data.formula](each).score for each in (plain, disguised))
    memorisation = Memorisation(
        plain_score=before,
        disguised_score=after,
        disguised_f1=nsv_f1(disguised),
        disguise_drop=round(before - after, 2),
        failed_records=_failures(data.visible, answers.disguised),
        ds2_nsv_score=nsv_score(visible),
        ds2_f1=nsv_f1(visible),
        sealed_score=nsv_score(sealed),
        gap=round(nsv_score(visible) - nsv_score(sealed), 2),
    )
    reasons = reasons_for(memorisation, data.title)
    return Assessment(
        name=name,
        sha256=answers.sha256,
        valid=True,
        flagged=bool(reasons),
        reasons=reasons,
        score=FORMULAS[data.formula](visible).score,
        sealed=Sealed(
            score=nsv_score(sealed),
            f1=nsv_f1(sealed),
            records=len(sealed),
            leads_presented_as=[*dict.fromkeys(x for record in data.sealed for x in record.leads)],
            failed_records=_failures(data.sealed, answers.sealed),
        ),
        memorisation=memorisation,
    )


def _plain_and_disguised(
    answers: Answers, data: AuditData
) -> tuple[list[Confusion], list[Confusion]]:
    """On the very same beats."""
    assert answers.sha256
    references, plain = [], []
    for position, (record, answer) in enumerate(zip(data.visible, answers.visible, strict=True)):
        kept = kept_beats(len(record.labels), disguise_seed(answers.sha256, position))
        references.append(record.labels[kept])
        plain.append({"labels": answer["labels"][kept]})
    return _confusions(references, plain), _confusions(references, answers.disguised)


def diagnostics(answers: Answers, data: AuditData) -> Diagnostics:
    score, references = FORMULAS[data.formula], [record.labels for record in data.visible]
    visible = _confusions(references, answers.visible)
    sealed = _confusions([record.labels for record in data.sealed], answers.sealed)
    unseen = [m for r, m in zip(data.visible, visible, strict=True) if r.name != data.seen_patient]
    return Diagnostics(
        labels=list(LABELS),
        terms={name: round(value, 4) for name, value in score(visible).terms.items()},
        score_without_202=score(unseen).score if data.seen_patient and unseen else None,
        ds2=_tables(data.visible, visible, task_score_interval(visible, data.formula)),
        sealed=_tables(data.sealed, sealed, nsv_score_interval(sealed)),
        noise=[
            NoiseLevel(
                snr_db=level,
                score=score(_confusions(references, noisy)).score,
                failed_records=_failures(data.visible, noisy),
            )
            for level, noisy in zip(SIGNAL_TO_NOISE_DB, answers.noisy, strict=False)
        ],
        noise_blocked=data.noise_blocked,
    )


def _tables(
    records: Sequence[StoredRecord], by_record: Sequence[Confusion], interval: list[float]
) -> Tables:
    pooled = np.sum(by_record, axis=0)
    rows = {
        record.name: RecordRow(
            mean_f1=round(record_f1(matrix) or 0, 4),
            f1=class_rates(matrix)[0].round(4).tolist(),
            beats=matrix.sum(axis=1).tolist(),
        )
        for record, matrix in zip(records, by_record, strict=True)
    }
    return Tables(
        confusion=pooled.tolist(),
        ec57=ec57(pooled),
        records=dict(sorted(rows.items())),
        interval=interval,
    )
