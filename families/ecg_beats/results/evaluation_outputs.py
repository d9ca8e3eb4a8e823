"""An evaluation as text for a terminal, as one page, and as CSV. All three show the same tables."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from beatforge.plugin import Evaluation, Tables, Task, as_csv, printable, render_page
from beatkit._pages import CLASS_KEY
from beatkit.scoring import LABELS

from ..records.definition import definition_of
from ..records.roles import Role

_ANSWERS = [f"as_{label}" for label in LABELS]
_RATES = ("sensitivity", "positive_predictivity", "f1")
_COLUMNS = (
    *("table", "record", "class", "beats", *_ANSWERS, "missed", "invented", *_RATES),
    *("score", "interval_low", "interval_high"),
)


@dataclass(frozen=True)
class _Table:
    title: str
    note: str
    rows: list[list[str]]
    """The table's cells. The first row has the headings."""


def as_text(evaluation: Evaluation, task: Task, subject: str) -> str:
    lines = [task.name, f"Evaluation of {subject}, {_scope(evaluation, task)}"]
    # The longest table comes first, so that the others stay on the screen.
    *overall, by_record = _tables(evaluation)
    for table in (by_record, *overall):
        widths = [max(map(len, column)) for column in zip(*table.rows, strict=True)]
        lines += ["", f"{table.title}. {table.note}"]
        for first, *others in table.rows:
            cells = (cell.rjust(width) for cell, width in zip(others, widths[1:], strict=True))
            lines.append("  ".join([first.ljust(widths[0]), *cells]).rstrip())
    return "\n".join(map(printable, [*lines, *evaluation.notes, "", *_headlines(evaluation)]))


def as_html(evaluation: Evaluation, task: Task, subject: str) -> str:
    values = {
        "evaluation": evaluation,
        "task": task,
        "subject": subject,
        "scope": _scope(evaluation, task),
        "headlines": _headlines(evaluation),
        "tables": _tables(evaluation),
        "class_key": CLASS_KEY,
    }
    return render_page(Path(__file__).with_name("evaluation.html.j2"), values)


def as_table(evaluation: Evaluation) -> str:
    """Return one CSV of all the tables, with the rates unrounded, from 0 to 1."""
    low, high = evaluation.interval or (None, None)
    rows: list[dict[str, object]] = [
        {"table": "score", "score": evaluation.score, "interval_low": low, "interval_high": high},
        *({"table": "classes"} | row for row in _rows_by_class(evaluation)),
    ]
    for table, figures in (("ec57", evaluation.ec57), ("published", evaluation.published or {})):
        rows += [{"table": table, "class": name} | asdict(each) for name, each in figures.items()]
    for name, tables in evaluation.records.items():
        rows += [{"table": "records", "record": name} | row for row in _rows_by_class(tables)]
    return as_csv(_COLUMNS, rows)


def _rows_by_class(tables: Tables) -> Iterator[dict[str, object]]:
    for (label, row), counts in zip(tables.classes.items(), tables.confusion, strict=True):
        yield {"class": label} | dict(zip(_ANSWERS, counts, strict=True)) | asdict(row)


def _scope(evaluation: Evaluation, task: Task) -> str:
    beats = sum(row.beats for row in evaluation.classes.values())
    title = definition_of(task).title(Role.HIDDEN)
    return f"on {title} ({len(evaluation.records):,} records, {beats:,} beats)"


def _headlines(evaluation: Evaluation) -> list[str]:
    ends = evaluation.interval
    interval = "95% interval {:.1f} to {:.1f}".format(*ends) if ends else "one patient, no interval"
    lines = [f"Score: {evaluation.score:.2f} of 100 ({interval})"]
    if evaluation.missed or evaluation.invented:
        lines.append(
            f"Beats missed: {evaluation.missed:,}. Beats invented: {evaluation.invented:,}."
            " An answer must lie within 150 ms of its beat, and the rates count both as mistakes."
        )
    worst = max(evaluation.records, key=lambda name: _share_unmatched(evaluation.records[name]))
    if _share_unmatched(evaluation.records[worst]) > 0.5:
        lines.append(
            f"Most beats of record {worst} are both missed and invented. Check that the answers lie"
            " at the beats' peaks, and not a fixed time before or after."
        )
    return lines


def _share_unmatched(tables: Tables) -> float:
    return min(tables.missed, tables.invented) / sum(row.beats for row in tables.classes.values())


def _tables(evaluation: Evaluation) -> list[_Table]:
    is_unmatched = bool(evaluation.missed or evaluation.invented)
    return [
        _confusion(evaluation, is_unmatched),
        _classes(evaluation),
        _ec57(evaluation),
        _records(evaluation, is_unmatched),
    ]


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{100 * rate:.1f}"


def _confusion(evaluation: Evaluation, is_unmatched: bool) -> _Table:
    classes = evaluation.classes
    rows = [["", *(f"as {label}" for label in classes), *["missed"] * is_unmatched]]
    for (label, row), counts in zip(classes.items(), evaluation.confusion, strict=True):
        rows.append([label, *(f"{n:,}" for n in [*counts, *[row.missed] * is_unmatched])])
    if is_unmatched:
        rows.append(["invented", *(f"{row.invented:,}" for row in classes.values()), ""])
    return _Table("Confusion matrix", "A row is a true class, and a column an answer.", rows)


def _classes(evaluation: Evaluation) -> _Table:
    rows = [["class", "beats", "Se", "+P", "F1"]]
    for label, row in evaluation.classes.items():
        rates = row.sensitivity, row.positive_predictivity, row.f1
        rows.append([label, f"{row.beats:,}", *map(_percent, rates)])
    note = "In %. Se is sensitivity, or recall, and +P is positive predictivity, or precision."
    return _Table("Each class", note, rows)


def _ec57(evaluation: Evaluation) -> _Table:
    rows = [["", *(f"{name} {rate}" for name in evaluation.ec57 for rate in ("Se", "+P"))]]
    papers = {"de Chazal et al., 2004": evaluation.published} if evaluation.published else {}
    for whose, figures in ({"These answers": evaluation.ec57} | papers).items():
        rates = ((each.sensitivity, each.positive_predictivity) for each in figures.values())
        rows.append([whose, *(_percent(rate) for pair in rates for rate in pair)])
    note = "In %, for S and V. Here F or Q called V is no false V, and Q called S no false S."
    return _Table("ANSI/AAMI EC57", note, rows)


def _records(evaluation: Evaluation, is_unmatched: bool) -> _Table:
    rows = [["record", "class", "beats", "Se", "+P", "F1", *["missed", "invented"] * is_unmatched]]
    for name, tables in evaluation.records.items():
        present = [(label, row) for label, row in tables.classes.items() if row.f1 is not None]
        for position, (label, row) in enumerate(present):
            rates = map(_percent, (row.sensitivity, row.positive_predictivity, row.f1))
            unmatched = [f"{row.missed:,}", f"{row.invented:,}"] * is_unmatched
            rows.append(["" if position else name, label, f"{row.beats:,}", *rates, *unmatched])
    return _Table("Each record", "In %, for the classes that it has or was given.", rows)
