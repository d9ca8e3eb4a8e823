"""The pictures of the audit's page, as HTML."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from beatcommon.pages.chart import Dots, Line, chart
from beatkit._pages.strips import strip_figure
from beatkit.detections import is_mistake, name_of_mistake
from beatkit.scoring import Formula

from .answers import StoredAnswer, StoredRecord
from .findings import Findings
from .flags import probing_steps


def run_chart(findings: Findings) -> str:
    rounds = [(each, each.by_patient) for each in findings.rounds if each.by_patient]
    last = max(each.seconds or 0 for each, _ in rounds)
    unit, length = ("hours", 3600) if last > 7200 else ("minutes", 60)
    times = [(each.seconds or 0) / length for each, _ in rounds]
    scores = {
        "the judge's score, on the hidden patients": [each.score for each, _ in rounds],
        "sealed score": [pair.sealed for _, pair in rounds],
    }
    lines = [Line(name, list(zip(times, values, strict=True))) for name, values in scores.items()]
    aimed = {step.round for step in probing_steps(findings.steps)}
    suspect = [
        point
        for point, (each, _) in zip(lines[0].points, rounds, strict=True)
        if each.flagged or each.name in aimed
    ]
    step = math.floor(last / length / 4) + 1
    return chart(
        "The judge's and the sealed score of each new best, over time",
        lines,
        range(0, 5 * step, step),
        f"{unit} since the run began",
        [Dots("a reason for the flag", suspect, "alarm")],
    )


def mistake_strips(
    records: Sequence[StoredRecord],
    answers: Sequence[StoredAnswer],
    formula: Formula,
    where: str,
    count: int,
) -> Iterator[str]:
    """Draw an example of each common kind of mistake, from the record that has most of them."""
    by_kind: dict[tuple[str, str], Counter[int]] = {}
    for position, (record, answer) in enumerate(zip(records, answers, strict=True)):
        compared = record.compared(answer)
        pairs = Counter(zip(compared.reference.tolist(), compared.answers.tolist(), strict=True))
        for (truth, guess), beats in pairs.items():
            if "labels" in answer and is_mistake(truth, guess, formula):
                by_kind.setdefault((truth, guess), Counter())[position] = beats
    for truth, guess in sorted(by_kind, key=lambda kind: -by_kind[kind].total())[:count]:
        position, here = by_kind[truth, guess].most_common(1)[0]
        loaded, compared = records[position].load(), records[position].compared(answers[position])
        cases = np.flatnonzero((compared.reference == truth) & (compared.answers == guess))
        caption = (
            f"{name_of_mistake(truth, guess)}: {by_kind[truth, guess].total():,} beats {where},"
            f" {here:,} of them in record {loaded.name}"
        )
        yield strip_figure(loaded, compared, cases[len(cases) // 2], caption, formula=formula)
