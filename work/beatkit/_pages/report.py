"""`make report`: one page of a run's mistakes, which needs no other file and no network."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html import escape
from itertools import islice, zip_longest
from pathlib import Path
from string import Template

import numpy as np
from numpy.typing import NDArray

from beatcommon.listing import FOLDER
from beatkit._pages import STYLESHEET
from beatkit._pages.strips import DASH_LEGEND, LEGEND, strip_figure
from beatkit._validation.history import HeldOutRun
from beatkit._validation.summary import TITLES, summarise, with_interval
from beatkit.detections import Comparison, ConditionRow, compare, is_mistake, name_of_mistake
from beatkit.holter import conditions_at
from beatkit.patients import patients_in, per_patient
from beatkit.records import Record
from beatkit.scoring import DETECTION_LABELS, FORMULAS, NO_BEAT, Confusion, Formula, labels_of
from beatkit.tables import column_title, row_title

_WORST_RECORDS = 8
_STRIPS_FOR_A_KIND, _STRIPS_FOR_A_CONDITION = 6, 2
_Kind = tuple[int, int]
"""The positions in DETECTION_LABELS of the reference and of the answer."""
_Chooser = Callable[[Record, Comparison], NDArray[np.bool_]]
_Strips = Callable[[_Chooser, int], str]
"""Draws so many of the chosen beats."""


def report_page(run: HeldOutRun, records: Sequence[Record], formula: Formula) -> str:
    summary = summarise(run, records, formula)
    compared = {record: compare(record, run.answers[str(record.name)]) for record in records}
    matrices, strips = [c.confusion() for c in compared.values()], partial(_strips, run, compared)
    pooled = np.sum(matrices, axis=0)
    score = partial(_score, records, formula)
    gains = {kind: score(_without(kind, matrices)) - score(matrices) for kind in _mistakes(pooled)}
    kinds = sorted(gains, key=lambda kind: (-gains[kind], -pooled[kind]))
    patient, conditions = summary["by_patient"], summary.get("conditions")
    by_patient = f"{patient['score']:.2f} ({with_interval(patient['interval'])})"
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        stylesheet=STYLESHEET,
        solution=escape(run.solution),
        title=TITLES[run.standing],
        score=f"{summary['score']:.2f}",
        interval=with_interval(summary["interval"]),
        by_patient=f"<br>By patient: {by_patient}." if formula == "pooled" else "",
        scope=f"{len(records)} records in {run.fold_count} fold{'s' * (run.fold_count > 1)}",
        caveat=f'<p class="warning">{escape(run.caveat)}</p>' if run.caveat else "",
        conditions=_condition_table(conditions) if conditions else "",
        worst_records="".join(_worst_records(records, matrices, score)),
        answers="".join(f"<th>{column_title(label)}</th>" for label in labels_of(formula)),
        confusion="".join(_confusion_rows(pooled)),
        legend=escape(f"{LEGEND} {DASH_LEGEND}" if conditions else LEGEND),
        galleries="".join(_gallery(kind, gains[kind], pooled[kind], strips) for kind in kinds)
        or "<p>There are none.</p>",
        condition_galleries=_condition_galleries(conditions, strips) if conditions else "",
    )


def _labels(kind: _Kind) -> tuple[str, str]:
    return DETECTION_LABELS[kind[0]], DETECTION_LABELS[kind[1]]


def _mistakes(matrix: Confusion) -> list[_Kind]:
    """The most frequent first."""
    kinds = [(int(row), int(column)) for row, column in np.argwhere(matrix)]
    return sorted((k for k in kinds if is_mistake(*_labels(k))), key=lambda kind: -matrix[kind])


def _name(kind: _Kind) -> str:
    return name_of_mistake(*_labels(kind))


def _link(kind: _Kind, text: str) -> str:
    return f'<a href="#{_name(kind).replace(" ", "-")}">{text}</a>'


def _score(records: Sequence[Record], formula: Formula, by_record: Sequence[Confusion]) -> float:
    return FORMULAS[formula](per_patient(by_record, patients_in(records))).score


def _without(kind: _Kind, matrices: Sequence[Confusion]) -> list[Confusion]:
    corrected, (row, column) = np.array(matrices), kind
    corrected[:, row, row] += corrected[:, row, column]
    corrected[:, row, column] = 0
    return list(corrected)


def _worst_records(
    records: Sequence[Record], matrices: list[Confusion], score: Callable[[list[Confusion]], float]
) -> Iterator[str]:
    now = score(matrices)
    gains = [
        score([*matrices[:n], np.diag(matrix.sum(axis=1)), *matrices[n + 1 :]]) - now
        for n, matrix in enumerate(matrices)
    ]
    for position in sorted(range(len(records)), key=lambda n: -gains[n])[:_WORST_RECORDS]:
        record, matrix = records[position], matrices[position]
        if kinds := _mistakes(matrix):
            common = ", ".join(_link(k, f"{matrix[k]:,} {_name(k)}") for k in kinds[:3])
            yield (
                f"<tr><th>{escape(str(record.name))}</th><td>{gains[position]:+.1f}</td>"
                f"<td>{len(record.beats):,}</td><td>{sum(matrix[kind] for kind in kinds):,}</td>"
                f'<td class="text">{common}</td></tr>'
            )


def _confusion_rows(pooled: Confusion) -> Iterator[str]:
    mistakes = _mistakes(pooled)
    for row, label in enumerate(DETECTION_LABELS[: len(pooled)]):
        counts = {(row, column): f"{count:,}" for column, count in enumerate(pooled[row])}
        cells = [_link(kind, text) if kind in mistakes else text for kind, text in counts.items()]
        yield f"<tr><th>{row_title(label)}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _condition_table(rows: Sequence[ConditionRow]) -> str:
    titles = ("Condition", "Score", "S", "V", "Finding", "Beats", "Missed", "Invented")
    lines = ["".join(f"<th>{title}</th>" for title in titles)]
    for row in rows:
        cells = [f"{row['score']:.1f}", *(f"{value:.3f}" for value in row["terms"].values())]
        cells += [f"{count:,}" for count in (row["beats"], row["missed"], row["invented"])]
        title = '<th><a href="#{0}">{0}</a></th>'.format(row["condition"])
        lines.append(title + "".join(f"<td>{cell}</td>" for cell in cells))
    table = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<h2>By condition</h2><div class="scrolls"><table>{table}</table></div>'


def _condition_galleries(rows: Sequence[ConditionRow], strips: _Strips) -> str:
    def lost(
        condition: str, is_missed: bool, record: Record, beats: Comparison
    ) -> NDArray[np.bool_]:
        within = conditions_at(record.conditions or (), beats.samples) == condition
        return np.asarray(within & ((beats.answers if is_missed else beats.reference) == NO_BEAT))

    sections = ["<h2>Missed and invented beats, by condition</h2>"]
    for row in rows:
        choosers = (partial(lost, row["condition"], is_missed) for is_missed in (True, False))
        figures = "".join(strips(chooser, _STRIPS_FOR_A_CONDITION) for chooser in choosers)
        note = f"{row['missed']:,} missed, {row['invented']:,} invented"
        sections.append(_section(row["condition"], note, figures))
    return "".join(sections)


def _gallery(kind: _Kind, gain: float, count: int, strips: _Strips) -> str:
    def of_the_kind(record: Record, beats: Comparison) -> NDArray[np.bool_]:
        reference, answer = _labels(kind)
        return np.asarray((beats.reference == reference) & (beats.answers == answer))

    note = f"{count:,} beat{'s' * int(count > 1)}; {gain:+.1f} points if right"
    return _section(_name(kind), note, strips(of_the_kind, _STRIPS_FOR_A_KIND))


def _section(title: str, note: str, figures: str) -> str:
    return (
        f'<section id="{title.replace(" ", "-")}"><h3>{title} <small>{note}</small></h3>'
        f'<div class="gallery">{figures}</div></section>'
    )


def _strips(
    run: HeldOutRun, compared: dict[Record, Comparison], chosen: _Chooser, count: int
) -> str:
    """From each record in turn, those with the most such beats first."""
    random, by_record = np.random.default_rng(0), []
    for record, beats in compared.items():
        positions = random.permutation(np.flatnonzero(chosen(record, beats)))
        by_record.append([(record, beats, position) for position in positions])
    turns = zip_longest(*sorted(by_record, key=len, reverse=True))
    examples = islice((example for turn in turns for example in turn if example), count)
    return "".join(_figure(run, *example) for example in examples)


def _figure(run: HeldOutRun, record: Record, beats: Comparison, position: int) -> str:
    sample = beats.samples[position]
    second = sample / record.fs
    facts = [f"Record {record.name} at {second:.1f} s"]
    if record.conditions:
        facts.append(str(conditions_at(record.conditions, sample)))
    if record.symbols is not None and beats.reference[position] != NO_BEAT:
        facts.append(f"symbol {record.symbols[record.beats.searchsorted(sample)]}")
    facts += [f"rhythm {name}" for start, name in record.rhythms or () if start <= sample][-1:]
    command = f"make plot RECORD={record.name} START={max(0, second - 5):.0f}"
    if run.solution != FOLDER:
        command += f" SOLUTION={shlex.quote(run.solution)}"
    return strip_figure(record, beats, position, ", ".join(facts), command)
