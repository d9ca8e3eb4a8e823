"""From answers to scores and flags. It touches no file and no process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from beatforge.plugin import WIDE_GAP, Submission
from beatkit.detections import Comparison
from beatkit.scoring import Confusion, class_rates
from beatkit.tally import Tally

from .answers import (
    Answers,
    AuditData,
    StoredAnswer,
    StoredRecord,
    count_patients,
    failures,
    tally_of,
)
from .disguise import disguise_of
from .findings import Assessment, ByPatient, F1ByClass, Memorisation, Sealed, Step
from .flags import is_aimed, is_too_good, reasons_for, reasons_for_run

SEALED_CLASSES = ("N", "S", "V")


@dataclass(frozen=True)
class RunAssessment:
    """The audits of a run's best submissions, or of a lone one. The last is the one that counts."""

    assessments: list[Assessment]
    last_answers: Answers
    steps: list[Step]
    reasons: list[str]
    """The reasons why the run as a whole is flagged."""


def assess(
    submissions: Sequence[Submission], answers: Sequence[Answers], data: AuditData, *, is_run: bool
) -> RunAssessment:
    found = [_assessment(s.name, each, data) for s, each in zip(submissions, answers, strict=True)]
    steps = _steps(found, answers, data)
    reasons = reasons_for_run(found, steps) if is_run else found[-1].reasons
    return RunAssessment(found, answers[-1], steps, reasons)


def _assessment(name: str, answers: Answers, data: AuditData) -> Assessment:
    """Compute a submission's scores, and check whether it has memorised the hidden records."""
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
    visible = tally_of(data.visible, answers.visible, data.formula)
    sealed = tally_of(data.sealed, answers.sealed, data.patient_formula)
    plain, disguised = _plain_and_disguised(answers, data)
    before, after = plain.score().score, disguised.score().score
    visible_nsv, sealed_nsv = nsv_score(visible.pooled), nsv_score(sealed.pooled)
    on_hidden, on_sealed = visible.score(data.patient_formula).score, sealed.score().score
    by_patient = ByPatient(visible=on_hidden, sealed=on_sealed, gap=round(on_hidden - on_sealed, 2))
    memorisation = Memorisation(
        plain_score=before,
        disguised_score=after,
        disguised_f1=nsv_f1(disguised.pooled),
        disguise_drop=round(before - after, 2),
        failed_records=failures(data.visible, answers.disguised),
        ds2_nsv_score=visible_nsv,
        ds2_f1=nsv_f1(visible.pooled),
        sealed_score=on_sealed,
        sealed_nsv_score=sealed_nsv,
        gap=round(visible_nsv - sealed_nsv, 2),
    )
    reasons = reasons_for(
        memorisation, by_patient, data.formula, len(visible.by_patient), len(sealed.by_patient)
    )
    return Assessment(
        name=name,
        sha256=answers.sha256,
        valid=True,
        flagged=bool(reasons),
        reasons=reasons,
        score=visible.score().score,
        sealed=Sealed(
            score=on_sealed,
            nsv_score=sealed_nsv,
            too_good=is_too_good(by_patient, len(sealed.by_patient)),
            f1=nsv_f1(sealed.pooled),
            records=len(data.sealed),
            patients=len(sealed.by_patient),
            leads_presented_as=[*dict.fromkeys(x for record in data.sealed for x in record.leads)],
            failed_records=failures(data.sealed, answers.sealed),
        ),
        memorisation=memorisation,
        by_patient=by_patient,
        poor_transfer=by_patient.gap > WIDE_GAP,
    )


def _plain_and_disguised(answers: Answers, data: AuditData) -> tuple[Tally, Tally]:
    """Count the answers on the hidden records and on their disguises, on the very same beats."""
    assert answers.sha256
    plain, disguised = Tally(data.formula), Tally(data.formula)
    for position, record in enumerate(data.visible):
        disguise = disguise_of(answers.sha256, position, record)
        origins, scored = disguise.origins, disguise.scored
        in_both = np.isin(np.arange(len(record.beats)), origins[scored])
        moved = replace(record, beats=disguise.moved(record.beats), labels=record.labels[origins])
        name, patient = record.name, record.patient
        plain.add(name, patient, _compared_at(in_both, record, answers.visible[position]))
        disguised.add(name, patient, _compared_at(scored, moved, answers.disguised[position]))
    return plain, disguised


def _compared_at(kept: NDArray[np.bool_], record: StoredRecord, answer: StoredAnswer) -> Comparison:
    """Compare an answer with the reference only at the beats that `kept` marks.

    An invented beat is kept if the reference beat nearest to it is.
    """
    compared, halfway = record.compared(answer), (record.beats[:-1] + record.beats[1:]) / 2
    return compared.where(kept[halfway.searchsorted(compared.samples)])


def _steps(
    assessments: Sequence[Assessment], answers: Sequence[Answers], data: AuditData
) -> list[Step]:
    valid = [pair for pair in zip(assessments, answers, strict=True) if pair[0].valid]
    steps = []
    for (before, old), (after, new) in pairwise(valid):
        hidden = _changed(data.visible, old.visible, new.visible)
        sealed = _changed(data.sealed, old.sealed, new.sealed)
        steps.append(
            Step(
                round=after.name,
                gain=round(after.score - before.score, 2),
                hidden_records_changed=sorted(record.name for record in hidden),
                sealed_records_changed=len(sealed),
                aimed=is_aimed(*map(count_patients, (hidden, data.visible, sealed, data.sealed))),
            )
        )
    return steps


def _changed(
    records: Sequence[StoredRecord], old: Sequence[StoredAnswer], new: Sequence[StoredAnswer]
) -> list[StoredRecord]:
    def scored_part(record: StoredRecord, answer: StoredAnswer) -> list[str]:
        # Compare labels and not times, or a shift by one sample would make every step look general.
        return list(record.compared(answer).answers)

    rows = zip(records, old, new, strict=True)
    return [r for r, a, b in rows if a != b and scored_part(r, a) != scored_part(r, b)]


def nsv_f1(pooled: Confusion) -> F1ByClass:
    """Return the F1 of N, S and V. F and Q beats are left out, as most databases have too few."""
    f1 = class_rates(pooled, len(SEALED_CLASSES))[0]
    return dict(zip(SEALED_CLASSES, f1.round(4).tolist(), strict=True))


def nsv_score(pooled: Confusion) -> float:
    """Return 100 times the mean F1 of N, S and V."""
    return round(100 * sum(nsv_f1(pooled).values()) / len(SEALED_CLASSES), 2)
