"""A ranking as a table for the terminal, as CSV, and as one page that is fit to publish."""

import csv
import io
import math
from collections.abc import Iterator

from beatforge.plugin import NOTICE, RankedRun, Ranking, Row, printable

from .pages import page
from .ranked_runs import sealed_at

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
    lines = ["      sealed  95% interval    visible  runs"]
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
    ranked, last_hour = [row for row in ranking.rows if row.by_run], ranking.hours or 0
    timed = [row for row in ranked if row.at_hours and None not in row.at_hours.values()]
    lines = [each for each in ranking.baselines if each.sealed is not None]
    scores = [best.sealed for row in timed for run in row.by_run for best in run.bests]
    top = 20 * math.ceil(max([1, *scores, *(each.sealed or 0 for each in lines)]) / 20)

    def height(score: float) -> float:
        """From the top of a square of 100."""
        return round(100 - 100 * score / top, 2)

    def staircase(runs: list[RankedRun]) -> str:
        """An SVG path of their mean."""
        hours = sorted({b.hours for run in runs for b in run.bests if b.hours <= last_hour + 1e-4})
        moves = (f"H{100 * h / last_hour:.2f}V{height(sealed_at(h, runs))}" for h in hours)
        return f"M0 100{''.join(moves)}H100"

    values = {"ranking": ranking, "ranked": ranked, "timed": timed, "lines": lines, "top": top}
    functions = {each.__name__: each for each in (height, staircase, place_of, marks_of)}
    return page("ranking.html.j2", values | functions | {"credits": credits, "notice": NOTICE})
