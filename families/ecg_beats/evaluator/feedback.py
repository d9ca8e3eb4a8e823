"""All that a contestant learns from the hidden records."""

from collections.abc import Mapping

from beatjudge import Result
from beatkit.scoring import SCORED_CLASSES, Formula, Score
from beatkit.tally import Tally


def result_of(tally: Tally, databases: Mapping[str, str]) -> Result:
    """Return the judge's result. If the records have noise, `databases` has each one's database."""
    score = tally.score()
    summary, metrics = _summary(score, tally.formula), _metrics(score, tally.formula)
    for kind, scores in _partial_scores(tally, databases).items():
        summary += f"; by {kind}: " + ", ".join(f"{n} {s:.2f}" for n, s in scores.items())
        metrics |= {f"{kind}_{name}": value for name, value in scores.items()}
    return Result.scored(score.score, summary, metrics)


def _partial_scores(tally: Tally, databases: Mapping[str, str]) -> dict[str, dict[str, float]]:
    if not (conditions := tally.conditions()):
        return {}
    by_database: dict[str, set[str]] = {}
    for record in tally.by_record:
        by_database.setdefault(databases[record], set()).add(record)
    return {
        "condition": {row["condition"]: row["score"] for row in conditions},
        "database": {n: tally.among(by_database[n]).score().score for n in sorted(by_database)},
    }


def _metrics(score: Score, formula: Formula) -> dict[str, float]:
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
    parts = [f"score {score.score:.2f}"]
    parts += [
        f"{c} {score.terms[f'score_{c}']:.2f}, recall {score.recall[c]:.2f},"
        f" precision {score.precision[c]:.2f}"
        for c in classes
    ]
    parts += [f"finding {score.terms['finding']:.2f}"] if "finding" in score.terms else []
    return "; ".join(parts)
