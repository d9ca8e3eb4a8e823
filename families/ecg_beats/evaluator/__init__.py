"""Scores a heartbeat classifier on the hidden records."""

import json

from beatjudge import InvalidSubmission, Job, Result
from beatkit.protocol import SolutionFailed
from beatkit.records import read_record
from beatkit.scoring import FORMULAS, SCORED_CLASSES, Formula, Score, confusion

from .session import hidden_record_files, prefetched, trained_solution

# Once the solution has seen a hidden record, nothing that it chose may reach the result.
_HIDDEN_FAILURE = (
    "the solution failed on a hidden record. It raised, exited or returned unusable labels;"
    " no more is told. Try `make check`."
)


def evaluate(job: Job) -> Result:
    formula: Formula = json.loads((job.private / "task.json").read_bytes())["score"]
    confusions = []
    records = prefetched(read_record, hidden_record_files(job))
    with trained_solution(job) as (sandbox, client):
        for record in records:
            try:
                predicted = client.predict(record.hidden())
            except SolutionFailed:
                raise InvalidSubmission(
                    "hidden_records", sandbox.stop() or _HIDDEN_FAILURE
                ) from None
            confusions.append(confusion(record.reference, predicted))
    score = FORMULAS[formula](confusions)
    return Result.scored(score.score, _summary(score, formula), feedback_metrics(score, formula))


def feedback_metrics(score: Score, formula: Formula) -> dict[str, float]:
    rates = {"recall": score.recall, "precision": score.precision}
    if formula == "pooled":
        rates = {"f1": score.f1} | rates
    by_class = {f"{kind}_{c}": rates[kind][c] for c in SCORED_CLASSES[formula] for kind in rates}
    return {name: round(value, 2) for name, value in (score.terms | by_class).items()}


def _summary(score: Score, formula: Formula) -> str:
    classes = SCORED_CLASSES[formula]
    if formula == "pooled":
        return (
            f"score {score.score:.2f}, macro F1 {score.terms['macro_f1']:.2f},"
            f" minority F1 {score.terms['minority_f1']:.2f}; F1 "
            + ", ".join(f"{c} {score.f1[c]:.2f}" for c in classes)
        )
    return f"score {score.score:.2f}; " + "; ".join(
        f"{c} {score.terms[f'score_{c}']:.2f}, recall {score.recall[c]:.2f},"
        f" precision {score.precision[c]:.2f}"
        for c in classes
    )
