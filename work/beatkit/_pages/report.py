"""`make report`: one page of a run's mistakes, which needs no other file and no network."""

import shlex
from collections.abc import Iterator, Sequence
from html import escape
from itertools import islice, zip_longest
from pathlib import Path
from string import Template

import numpy as np

from beatcommon.listing import FOLDER
from beatkit._pages import STYLESHEET
from beatkit._pages.strips import LEGEND, strip_figure
from beatkit._validation.history import HeldOutRun
from beatkit._validation.summary import TITLES, confusions_of, summarise, with_interval
from beatkit.records import Record
from beatkit.scoring import FORMULAS, LABELS, Confusion, Formula

_WORST_RECORDS = 8
_STRIPS_FOR_A_KIND = 6
_Kind = tuple[int, int]
"""The positions in LABELS of the reference and of the answer."""


def report_page(run: HeldOutRun, records: Sequence[Record], formula: Formula) -> str:
    summary, matrices = summarise(run, records, formula), confusions_of(run, records)
    pooled = np.sum(matrices, axis=0)
    gains = {kind: _gain_without(kind, matrices, formula) for kind in _mistakes(pooled)}
    kinds = sorted(gains, key=lambda kind: (-gains[kind], -pooled[kind]))
    patient = summary["by_patient"]
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        stylesheet=STYLESHEET,
        solution=escape(run.solution),
        title=TITLES[run.standing],
        score=f"{summary['score']:.2f}",
        interval=with_interval(summary["interval"]),
        by_patient=f"{patient['score']:.2f} ({with_interval(patient['interval'])})",
        scope=f"{len(records)} records in {run.fold_count} folds",
        caveat=f'<p class="warning">{escape(run.caveat)}</p>' if run.caveat else "",
        worst_records="".join(_worst_records(records, matrices, formula)),
        answers="".join(f"<th>as {label}</th>" for label in LABELS),
        confusion="".join(_confusion_rows(pooled)),
        legend=escape(LEGEND),
        galleries="".join(_gallery(k, gains[k], pooled[k], run, records) for k in kinds)
        or "<p>There are none.</p>",
    )


def _mistakes(matrix: Confusion) -> list[_Kind]:
    """The most frequent first. A reference Q is never scored."""
    kinds = [(int(row), int(column)) for row, column in np.argwhere(matrix[:-1]) if row != column]
    return sorted(kinds, key=lambda kind: -matrix[kind])


def _name(kind: _Kind) -> str:
    return f"{LABELS[kind[0]]} called {LABELS[kind[1]]}"


def _link(kind: _Kind, text: str) -> str:
    return f'<a href="#{_name(kind).replace(" ", "-")}">{text}</a>'


def _gain(before: Sequence[Confusion], after: Sequence[Confusion], formula: Formula) -> float:
    return FORMULAS[formula](after).score - FORMULAS[formula](before).score


def _gain_without(kind: _Kind, matrices: Sequence[Confusion], formula: Formula) -> float:
    corrected, (row, column) = np.array(matrices), kind
    corrected[:, row, row] += corrected[:, row, column]
    corrected[:, row, column] = 0
    return _gain(matrices, list(corrected), formula)


def _worst_records(
    records: Sequence[Record], matrices: list[Confusion], formula: Formula
) -> Iterator[str]:
    gains = [
        _gain(matrices, [*matrices[:n], np.diag(matrix.sum(axis=1)), *matrices[n + 1 :]], formula)
        for n, matrix in enumerate(matrices)
    ]
    for position in sorted(range(len(records)), key=lambda n: -gains[n])[:_WORST_RECORDS]:
        record, matrix = records[position], matrices[position]
        if kinds := _mistakes(matrix):
            common = ", ".join(_link(k, f"{matrix[k]:,} {_name(k)}") for k in kinds[:3])
            yield (
                f"<tr><th>{escape(str(record.name))}</th><td>{gains[position]:+.1f}</td>"
                f"<td>{sum(matrix[kind] for kind in kinds):,} of {len(record.beats):,}</td>"
                f'<td class="text">{common}</td></tr>'
            )


def _confusion_rows(pooled: Confusion) -> Iterator[str]:
    mistakes = _mistakes(pooled)
    for row, label in enumerate(LABELS):
        counts = {(row, column): f"{count:,}" for column, count in enumerate(pooled[row])}
        cells = [_link(kind, text) if kind in mistakes else text for kind, text in counts.items()]
        yield f"<tr><th>{label}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def _gallery(
    kind: _Kind, gain: float, count: int, run: HeldOutRun, records: Sequence[Record]
) -> str:
    strips = "".join(_figure(record, beat, run) for record, beat in _examples(kind, run, records))
    return (
        f'<section id="{_name(kind).replace(" ", "-")}"><h3>{_name(kind)}'
        f" <small>{count:,} beat{'s' * int(count > 1)}; {gain:+.1f} points if right</small></h3>"
        f'<div class="gallery">{strips}</div></section>'
    )


def _examples(
    kind: _Kind, run: HeldOutRun, records: Sequence[Record]
) -> Iterator[tuple[Record, int]]:
    """From each record in turn, those with the most such mistakes first."""
    reference, answer = (LABELS[position] for position in kind)
    random, by_record = np.random.default_rng(0), []
    for record in records:
        mistaken = (record.reference == reference) & (run.answers[str(record.name)] == answer)
        by_record.append([(record, beat) for beat in random.permutation(np.flatnonzero(mistaken))])
    turns = zip_longest(*sorted(by_record, key=len, reverse=True))
    return islice((example for turn in turns for example in turn if example), _STRIPS_FOR_A_KIND)


def _figure(record: Record, beat: int, run: HeldOutRun) -> str:
    sample = record.beats[beat]
    second = sample / record.fs
    facts = [f"Record {record.name} at {second:.1f} s"]
    if record.symbols is not None:
        facts.append(f"symbol {record.symbols[beat]}")
    facts += [f"rhythm {name}" for start, name in record.rhythms or () if start <= sample][-1:]
    command = f"make plot RECORD={record.name} START={max(0, second - 5):.0f}"
    if run.solution != FOLDER:
        command += f" SOLUTION={shlex.quote(run.solution)}"
    return strip_figure(record, run.answers[str(record.name)], beat, ", ".join(facts), command)
