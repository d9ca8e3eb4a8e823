"""A ranking as a table for the terminal, as CSV, and as one page that is fit to publish."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from beatcommon.pages.chart import Line, chart
from beatforge.plugin import NOTICE, Ranking, Row, printable, render_page

from .ranked_runs import sealed_at
from .ranking import SINGLE_RUN

# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


def place_of(row: Row) -> str:
    return "-" if row.place is None else f"{row.place}{'=' * row.tied}"


def marks_of(row: Row) -> list[str]:
    """What a reader of the table alone must not miss."""
    runs, left_out = row.by_run, row.runs_left_out
    marks = {
        "untouched starter": [run.untouched_starter for run in runs],
        "other settings": [run.other_settings for run in runs],
        "ended early": [run.ended_early for run in runs],
        "unfinished": [run.counted == "unfinished" for run in runs],
        "counted as 0": [run.counted == "zero" for run in runs],
    }
    return [
        words if all(applies) else f"{words}: {sum(applies)} of {len(runs)}"
        for words, applies in marks.items()
        if any(applies)
    ] + [f"left out: {left_out} of {len(runs) + left_out}"] * bool(left_out)


def as_text(ranking: Ranking) -> str:
    lines = ["      sealed  95% interval     hidden  runs"]
    for row in ranking.rows:
        flag = "  FLAGGED" * row.flagged
        lines.append(f"{place_of(row):>4}  {_figures(row):<45}  {row.name}{flag}")
        lines += [f"      {remark}" for remark in _remarks(row) if remark]
    if known := [f"{b.name} {b.sealed:.2f}" for b in ranking.baselines if b.sealed is not None]:
        lines.append(f"For comparison: {', '.join(known)}.")
    if any(row.tied for row in ranking.rows):
        lines.append("Rows marked = share a place, as they cannot be told apart.")
    lines.append("Both scores are by patient: on the sealed records, and on the hidden ones.")
    return "\n".join(map(printable, lines + ranking.notes))


def _figures(row: Row) -> str:
    if row.status == "unfinished":
        return f"{row.sealed:6.2f}  so far"
    if row.status != "ranked":
        return "counted as 0" if row.counted == "zero" else row.counted
    ends = "{:5.1f} to {:<5.1f}".format(*row.interval) if row.interval else "none".center(14)
    spread = "" if row.spread is None else f" (sd {row.spread:.1f})"
    return f"{row.sealed:6.2f}  {ends}  {row.visible_by_patient:7.2f}  {row.runs}{spread}"


def _remarks(row: Row) -> Iterator[str]:
    if row.by_run and None not in row.at_hours.values():
        yield ", ".join(f"{score:.1f} at {hour} h" for hour, score in row.at_hours.items())
    yield from row.notes
    yield row.detail.partition("\n")[0]


def as_csv(ranking: Ranking) -> str:
    def inert(text: str | None) -> str:
        text = printable(text or "").strip()
        return f"'{text}" if text.startswith(_FORMULA_STARTS) else text

    def cells(row: Row) -> dict[str, object]:
        low, high = row.interval or (None, None)
        figures = {
            "sealed": row.sealed,
            "interval_low": low,
            "interval_high": high,
            "spread": row.spread,
            "visible": row.visible,
            "visible_by_patient": row.visible_by_patient,
            "tied_with_next": row.tied_with_next,
        }
        return {
            "rank": row.place,
            "name": inert(row.name),
            **(figures if row.status in ("ranked", "unfinished") else dict.fromkeys(figures)),
            "flagged": row.flagged,
            "runs": row.runs,
            "status": row.status,
            "agent": inert(row.agent),
            "model": inert(row.model),
            "note": inert(row.note),
            "tied": row.tied,
            "counted": row.counted,
            **{f"at_{hour}_hours": score for hour, score in row.at_hours.items()},
            "note_on_all_rows": " ".join(ranking.notes),
        }

    table, rows = io.StringIO(), list(map(cells, ranking.rows))
    writer = csv.DictWriter(table, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()


def as_html(ranking: Ranking, credits: list[str]) -> str:
    ranked = [row for row in ranking.rows if row.by_run]
    timed = [row for row in ranked if row.at_hours and None not in row.at_hours.values()]
    lines = [each for each in ranking.baselines if each.sealed is not None]
    levels = {each.name: each.sealed or 0 for each in lines}
    values: dict[str, object] = {
        "ranking": ranking,
        "ranked": ranked,
        "timed": timed,
        "lines": lines,
        "against_the_starter": _against_the_starter(ranked, levels.get("starter")),
        "notes_under_the_table": {SINGLE_RUN} & {note for row in ranked for note in row.notes},
        "curves": timed and _curves(timed, levels, ranking.hours or 0),
    }
    functions = {each.__name__: each for each in (place_of, marks_of)}
    return render_page(
        Path(__file__).with_name("ranking.html.j2"),
        values | functions | {"credits": credits, "notice": NOTICE},
    )


def _against_the_starter(rows: list[Row], starter: float | None) -> str:
    if starter is None or not rows:
        return ""
    above = sum(row.sealed > starter for row in rows)
    count = f"{above} of the {len(rows)} rows" if len(rows) > 1 else "The row"
    subject = f"{count} {'are' if above > 1 else 'is'}" if above else "No row is"
    return f"{subject} above the starter, which is the solution that every contestant is given."


def _curves(rows: list[Row], baselines: dict[str, float], last_hour: float) -> str:
    steps = len(rows[0].at_hours)
    ticks = [last_hour * step / steps for step in range(steps + 1)]

    def mean_of_the_runs(row: Row) -> Line:
        bests = (best.hours for run in row.by_run for best in run.bests)
        hours = sorted({hour for hour in bests if hour <= ticks[-1] + 1e-4})
        return Line(row.name, [(0, 0), *((hour, sealed_at(hour, row.by_run)) for hour in hours)])

    lines = list(map(mean_of_the_runs, rows))
    return chart("Each model's mean sealed score over time", lines, ticks, "hours", (), baselines)
