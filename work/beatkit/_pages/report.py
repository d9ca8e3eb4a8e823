"""`make report`: one page of a run's score and mistakes, which needs no other file."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import islice, zip_longest
from pathlib import Path
from string import Template

import numpy as np
from numpy.typing import NDArray

from beatcommon.pages import stylesheet
from beatcommon.pages.chart import Dots, Line, chart
from beatkit._kit import Settings
from beatkit._pages import CLASS_KEY
from beatkit._pages.codes import beat_in_words, rhythm_in_words
from beatkit._pages.mistakes import Cost, Kind, Mistakes
from beatkit._pages.strips import legend, strip_figure
from beatkit._validation.history import Entry, Saved
from beatkit._validation.summary import (
    TITLES,
    Summary,
    change_by_patient_in_words,
    change_in_words,
    scope_of,
    with_interval,
)
from beatkit.detections import Comparison, ConditionRow, compare, is_mistake
from beatkit.holter import CONDITIONS, conditions_at
from beatkit.records import Record
from beatkit.scoring import NO_BEAT, Confusion, Formula
from beatkit.tables import column_title, row_title

_WORST_RECORDS, _KINDS_FOR_A_RECORD = 8, 3
_STRIPS_FOR_A_KIND, _STRIPS_FOR_A_CONDITION = 6, 2
_MOST_TICKS = 8
_WHAT_COUNTS: dict[Formula, str] = {
    "pooled": "The score counts the classes N, S, V and F.",
    "by_patient": "The score counts only S and V beats, and N beats that are taken for them."
    " Each patient counts about alike, so a beat weighs most where there are few of its class."
    " Other wrong labels cost nothing, and are not listed as mistakes.",
    "holter": "The score counts missed and invented beats, S and V beats, and N beats that are"
    " taken for S or V. Other wrong labels cost nothing, and are not listed as mistakes.",
}
_Chooser = Callable[[Record, Comparison], NDArray[np.bool_]]


def report_page(
    saved: Saved,
    summary: Summary,
    history: Sequence[Entry | None],
    records: Sequence[Record],
    settings: Settings,
) -> str:
    job, formula, conditions = settings.task_job, settings.formula, summary.get("conditions")
    compared = {record: compare(record, saved.run.answers[str(record.name)]) for record in records}
    mistakes, strips = Mistakes(compared, formula), _Strips(saved.entry.id, compared, formula)
    points = {record: mistakes.points([record]) for record in records}
    worst = sorted(records, key=lambda record: -points[record])[:_WORST_RECORDS]
    costs = {record: found for record in worst if (found := mistakes.costs([record]))}
    patient = summary["by_patient"]
    by_patient = (
        "<p>The by-patient score, which weighs each patient alike and by which any ranking goes, is"
        f" {patient['score']:.2f} ({with_interval(patient['interval'])})."
        f" {change_by_patient_in_words(summary)}{'.' * bool(summary['change'])}</p>"
    )
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        stylesheet=stylesheet(),
        run_id=saved.entry.id,
        task=escape(settings.task_name),
        number=saved.number,
        solution=escape(saved.run.solution),
        when=saved.entry.when,
        worth="This is no estimate, as the solution may have learnt from these records."
        if saved.run.standing == "training"
        else "This is your own estimate, from the training records.",
        title=TITLES[saved.run.standing],
        score=f"{summary['score']:.2f}",
        interval=with_interval(summary["interval"]),
        scope=scope_of(summary),
        verdict=_verdict(summary),
        change=escape(change_in_words(summary)).rstrip("."),
        by_patient=by_patient * (formula == "pooled"),
        caveat=f'<p class="warning">{escape(saved.run.caveat)}</p>' if saved.run.caveat else "",
        history=_history_chart(history, summary),
        class_key=CLASS_KEY,
        what_counts=_WHAT_COUNTS[formula],
        conditions=_condition_table(conditions, mistakes) if conditions else "",
        worst_records="".join(_record_row(r, points[r], found) for r, found in costs.items()),
        answers="".join(f"<th>{column_title(label)}</th>" for label in job.labels),
        confusion="".join(_confusion_rows(mistakes.pooled, job.labels, formula)),
        legend=escape(legend(job)),
        galleries="".join(_gallery(cost, strips) for cost in mistakes.costs(records))
        or "<p>There are none.</p>",
        record_galleries="".join(_record_gallery(*each, strips) for each in costs.items()),
        condition_galleries=_condition_galleries(conditions, strips) if conditions else "",
    )


def _verdict(summary: Summary) -> str:
    if summary["in_other_folds"]:
        return "Unknown, as the two were scored in different folds"
    if not (change := summary["change"]):
        return "Nothing to compare with yet"
    if "training" in (summary["standing"], change["previous_standing"]):
        return "Unknown, as one of the two scores is on records that it has learnt from"
    low, high = change["interval"] or (-math.inf, math.inf)
    if low == high == 0:
        return "No change"
    size = f"{abs(change['points']):.1f} points {'worse' if change['points'] < 0 else 'better'}"
    doubt = ", which may be chance" * (low <= 0 <= high)
    return f"{size} than solution {change['previous_number']}{doubt}"


def _history_chart(history: Sequence[Entry | None], summary: Summary) -> str:
    """Draw each solution's score. `history` has each one's run in this page's folds, or None."""
    if len(history) < 2:
        return "<p>Edit the solution and run <code>make score</code>, and it is drawn here.</p>"
    runs = {n: (each.score, each.standing) for n, each in enumerate(history, 1) if each}
    runs[summary["number"]] = summary["score"], summary["standing"]
    points = [(number, runs[number][0]) for number in sorted(runs)]
    sound = [point for point in points if runs[point[0]][1] in ("cross-validated", "held-out")]
    step, absent = math.ceil((len(history) - 1) / _MOST_TICKS), len(history) - len(runs)
    figure = chart(
        "The score of each solution",
        [Line("", points, is_staircase=False)],
        range(1, len(history) + step, step),
        "the solution's number",
        [
            Dots("on records that it has not learnt from", sound, "filled"),
            Dots("it may have learnt from them", sorted({*points} - {*sound}), "hollow"),
            Dots("this page's solution", [(summary["number"], summary["score"])], "ringed"),
        ],
    )
    note = f"Solutions without a run in just these folds have no dot: {absent} of {len(history)}."
    return figure + f'<p class="note">{note}</p>' * bool(absent)


def _anchor(*words: object) -> str:
    return escape("-".join(map(str, words)).replace(" ", "-"))


def _counted(cost: Cost) -> str:
    return f"{cost.kind.name} \N{MULTIPLICATION SIGN}{cost.beats:,} ({cost.points:.1f})"


def _record_row(record: Record, points: float, costs: Sequence[Cost]) -> str:
    links = "<br>".join(
        f'<a href="#{_anchor(record.name, cost.kind.name)}">{_counted(cost)}</a>'
        for cost in costs[:_KINDS_FOR_A_RECORD]
    )
    return (
        f"<tr><th>{escape(str(record.name))}</th><td>{points:.1f}</td>"
        f'<td>{sum(cost.beats for cost in costs):,}</td><td class="text">{links}</td></tr>'
    )


def _confusion_rows(pooled: Confusion, labels: Sequence[str], formula: Formula) -> Iterator[str]:
    for reference, counts in zip(labels, pooled, strict=True):
        cells = []
        for answer, count in zip(labels, counts, strict=True):
            if count and is_mistake(reference, answer, formula):
                anchor = _anchor(Kind(reference, answer).name)
                cells.append(f'<td><a href="#{anchor}">{count:,}</a></td>')
            else:
                style = "hit" if reference == answer != NO_BEAT else "free"
                cells.append(f'<td class="{style}">{count:,}</td>')
        yield f"<tr><th>{row_title(reference)}</th>{''.join(cells)}</tr>"


def _condition_table(rows: Sequence[ConditionRow], mistakes: Mistakes) -> str:
    points = {row["condition"]: mistakes.points_in(row["condition"]) for row in rows}
    lines = [
        '<tr><th class="text cause"><a href="#{0}">{0}</a><br><small>{1}</small></th>'.format(
            row["condition"], escape(CONDITIONS[row["condition"]].description)
        )
        + f"<td>{points[row['condition']]:.1f}</td><td>{row['score']:.1f}</td>"
        + f"<td>{row['missed']:,}</td><td>{row['invented']:,}</td></tr>"
        for row in sorted(rows, key=lambda row: -points[row["condition"]])
    ]
    return (
        '<h2>By condition</h2><p class="note">Each minute of a record has one of these conditions.'
        " The lower the dB, the louder the noise. Points are what the whole score would gain"
        " without the mistakes in those minutes, and the costliest condition is first. Score is"
        " that of those minutes alone: compare it with the other conditions, and not with the"
        ' whole.</p><table class="counts"><tr><th>Condition</th><th>Points</th><th>Score</th>'
        f"<th>Missed</th><th>Invented</th></tr>{''.join(lines)}</table>"
    )


@dataclass(frozen=True)
class _Strips:
    run_id: str
    compared: dict[Record, Comparison]
    formula: Formula

    def draw(
        self, chosen: _Chooser, count: int, only: Record | None = None, prefix: str = ""
    ) -> str:
        """Draw examples of the chosen beats from each record in turn, the fullest first."""
        random, by_record = np.random.default_rng(0), []
        for record in [only] if only else self.compared:
            positions = random.permutation(np.flatnonzero(chosen(record, self.compared[record])))
            by_record.append([(record, position) for position in positions])
        turns = zip_longest(*sorted(by_record, key=len, reverse=True))
        examples = islice((example for turn in turns for example in turn if example), count)
        return "".join(self._figure(record, beat, prefix) for record, beat in examples)

    def _figure(self, record: Record, position: int, prefix: str) -> str:
        beats = self.compared[record]
        sample = beats.samples[position]
        second = sample / record.fs
        facts = [f"{prefix}Record {record.name} at {second:.1f} s"]
        if record.conditions:
            facts.append(f"noise: {_noise_at(record.conditions, sample)}")
        if record.symbols is not None and beats.reference[position] != NO_BEAT:
            facts.append(beat_in_words(record.symbols[record.beats.searchsorted(sample)]))
        rhythms = [name for start, name in record.rhythms or () if start <= sample]
        facts += map(rhythm_in_words, rhythms[-1:])
        place = f"RECORD={record.name} START={max(0, second - 5):.0f}"
        command = f"make plot {place} ANSWERS={self.run_id}"
        return strip_figure(record, beats, position, "; ".join(facts), command, self.formula)


def _noise_at(conditions: Sequence[str], sample: NDArray[np.int64]) -> str:
    words = CONDITIONS[str(conditions_at(conditions, sample))].description
    return words[0].lower() + words[1:]


def _of_kind(kind: Kind) -> _Chooser:
    return lambda _, beats: kind.among(beats)


def _gallery(cost: Cost, strips: _Strips) -> str:
    note = f"{cost.beats:,} beat{'s' * (cost.beats > 1)}, which cost {cost.points:.1f} points"
    return _section(cost.kind.name, note, strips.draw(_of_kind(cost.kind), _STRIPS_FOR_A_KIND))


def _record_gallery(record: Record, costs: Sequence[Cost], strips: _Strips) -> str:
    figures = "".join(
        f'<div id="{_anchor(record.name, cost.kind.name)}">'
        f"{strips.draw(_of_kind(cost.kind), 1, record, f'{cost.kind.name}. ')}</div>"
        for cost in costs[:_KINDS_FOR_A_RECORD]
    )
    return f'<h3>Record {escape(str(record.name))}</h3><div class="gallery">{figures}</div>'


def _condition_galleries(rows: Sequence[ConditionRow], strips: _Strips) -> str:
    def lost(
        condition: str, is_missed: bool, record: Record, beats: Comparison
    ) -> NDArray[np.bool_]:
        within = conditions_at(record.conditions or (), beats.samples) == condition
        return np.asarray(within & ((beats.answers if is_missed else beats.reference) == NO_BEAT))

    sections = ["<h2>Missed and invented beats, by condition</h2>"]
    for row in rows:
        choosers = (partial(lost, row["condition"], is_missed) for is_missed in (True, False))
        figures = "".join(strips.draw(chooser, _STRIPS_FOR_A_CONDITION) for chooser in choosers)
        note = f"{row['missed']:,} missed, {row['invented']:,} invented"
        sections.append(_section(row["condition"], note, figures))
    return "".join(sections)


def _section(title: str, note: str, figures: str) -> str:
    return (
        f'<section id="{_anchor(title)}"><h3>{title} <small>{note}</small></h3>'
        f'<div class="gallery">{figures}</div></section>'
    )
