"""A ranking as a table for the terminal, as CSV, and as one page that is fit to publish."""

from collections.abc import Iterator
from pathlib import Path

from beatcommon.pages.chart import Line, chart
from beatforge._package.ledger import NOTICE
from beatforge._ranking.ranked_runs import STEPS, sealed_at
from beatforge._ranking.rows import SINGLE_RUN
from beatforge._runs.outcomes import RankedRun, Ranking, Row
from beatforge._task.task import Task
from beatforge._templates import render_page
from beatforge._text import as_csv, duration, printable


def place_of(row: Row) -> str:
    return "-" if row.place is None else f"{row.place}{'?' if row.too_few_runs else '=' * row.tied}"


def marks_of(row: Row) -> list[str]:
    """Return the short warnings that stand beside a row, for readers who skip the notes."""
    runs, left_out = row.by_run, row.runs_left_out
    marks = {
        "untouched starter": [run.untouched_starter for run in runs],
        "other conditions": [bool(row.conditions)],
        "ended early": [run.ended_early for run in runs],
        "unfinished": [row.counted == "unfinished"],
        "counted as 0": [run.counted == "zero" for run in runs],
    }
    return [
        words if all(applies) else f"{words}: {sum(applies)} of {len(runs)}"
        for words, applies in marks.items()
        if any(applies)
    ] + [f"left out: {left_out} of {len(runs) + left_out}"] * bool(left_out)


def _key_to_the_places(ranking: Ranking) -> Iterator[str]:
    signs = {place_of(row)[-1] for row in ranking.rows}
    if "=" in signs:
        yield "Rows marked = share a place, as they cannot be told apart."
    if "?" in signs:
        yield "Rows marked ? share a place only because there are too few runs to tell them apart."


def _hour_titles(ranking: Ranking) -> list[str]:
    steps = range(1, STEPS + 1) if ranking.hours else ()
    return [duration(3600 * (ranking.hours or 0) * step / STEPS) for step in steps]


def _runs_behind(row: Row, ranking: Ranking) -> list[RankedRun]:
    return row.by_run or [run for run in ranking.runs if run.id == row.run_id]


def _has_score(row: Row, ranking: Ranking) -> bool:
    return all(run.has_score for run in _runs_behind(row, ranking))


def as_text(ranking: Ranking) -> str:
    lines = ["      sealed  95% interval     hidden  runs"]
    for row in ranking.rows:
        flag = "  FLAGGED" * row.flagged
        lines.append(f"{place_of(row):>4}  {_figures(row, ranking):<45}  {row.name}{flag}")
        lines += [f"      {remark}" for remark in _remarks(row, ranking) if remark]
    if known := [f"{b.name} {b.sealed:.2f}" for b in ranking.baselines if b.sealed is not None]:
        lines.append(f"For comparison: {', '.join(known)}.")
    lines += _key_to_the_places(ranking)
    lines.append("Both scores are by patient: on the sealed records, and on the hidden ones.")
    return "\n".join(map(printable, lines + ranking.notes))


def _figures(row: Row, ranking: Ranking) -> str:
    if row.status != "ranked":
        words = {"zero": "counted as 0", "internet": "internet on"}.get(row.counted, row.counted)
        has_its_own = _has_score(row, ranking) and row.counted != "zero"
        return f"{row.sealed:6.2f}  {words}" if has_its_own else words
    ends = "{:5.1f} to {:<5.1f}".format(*row.interval) if row.interval else "none".center(14)
    spread = "" if row.spread is None else f" (sd {row.spread:.1f})"
    return f"{row.sealed:6.2f}  {ends}  {row.visible_by_patient:7.2f}  {row.runs}{spread}"


def _remarks(row: Row, ranking: Ranking) -> Iterator[str]:
    if row.status in ("ranked", "unfinished"):
        scores = zip(row.at_hours.values(), _hour_titles(ranking), strict=True)
        yield ", ".join(f"{score:.1f} at {time}" for score, time in scores if score is not None)
    yield from row.notes
    yield row.detail.partition("\n")[0]


def as_table(ranking: Ranking) -> str:
    def cells(row: Row) -> dict[str, object]:
        low, high = row.interval if row.interval and row.by_run else (None, None)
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
            "name": row.name,
            **(figures if _has_score(row, ranking) else dict.fromkeys(figures)),
            "flagged": row.flagged,
            "runs": row.runs,
            "status": row.status,
            "agent": row.agent,
            "model": row.model,
            "note": row.note,
            "tied": row.tied,
            "counted": row.counted,
            **{f"at_{hour}_hours": score for hour, score in row.at_hours.items()},
            "note_on_all_rows": " ".join(ranking.notes),
            "conditions": ", ".join(row.conditions),
            "too_few_runs": row.too_few_runs,
        }

    rows = list(map(cells, ranking.rows))
    return as_csv(list(rows[0]), rows)


def as_html(ranking: Ranking, task: Task) -> str:
    ranked = [row for row in ranking.rows if row.by_run]
    in_the_table = [row for row in ranking.rows if row.status in ("ranked", "unfinished")]
    timed = [
        row for row in in_the_table if ranking.hours and _runs_behind(row, ranking)[0].settings
    ]
    lines = [each for each in ranking.baselines if each.sealed is not None]
    levels = {each.name: each.sealed or 0 for each in lines}
    values: dict[str, object] = {
        "ranking": ranking,
        "task": task,
        "ranked": ranked,
        "in_the_table": in_the_table,
        "hours": _hour_titles(ranking) if timed else [],
        "lines": lines,
        "against_the_starter": _against_the_starter(ranked, levels.get("starter")),
        "key_to_the_places": list(_key_to_the_places(ranking)),
        "notes_under_the_table": {SINGLE_RUN} & {note for row in ranked for note in row.notes},
        "curves": _curves(timed, ranking, levels) if timed else "",
        "notice": NOTICE,
    }
    functions = {each.__name__: each for each in (place_of, marks_of, duration)}
    return render_page(Path(__file__).with_name("ranking.html.j2"), values | functions)


def _against_the_starter(rows: list[Row], starter: float | None) -> str:
    if starter is None or not rows:
        return ""
    above = sum(row.sealed > starter for row in rows)
    count = f"{above} of the {len(rows)} rows" if len(rows) > 1 else "The row"
    subject = f"{count} {'are' if above > 1 else 'is'}" if above else "No row is"
    return f"{subject} above the starter, which is the solution that every contestant is given."


def _curves(rows: list[Row], ranking: Ranking, baselines: dict[str, float]) -> str:
    last_hour = ranking.hours or 0
    step = round(3600 * last_hour / STEPS)
    unit, per_hour = (
        ("hours", 1) if step % 1800 == 0 else ("minutes", 60) if step >= 60 else ("seconds", 3600)
    )

    def mean_of_the_runs(row: Row) -> Line:
        runs = _runs_behind(row, ranking)
        bests = (best.hours for run in runs for best in run.bests)
        hours = sorted({hour for hour in bests if hour <= last_hour + 1e-4})
        points = [(0, 0), *((hour * per_hour, sealed_at(hour, runs)) for hour in hours)]
        known = runs[0].last_known_hour
        return Line(
            row.name, points, end=None if known is None else min(known, last_hour) * per_hour
        )

    ticks = [per_hour * last_hour * number / STEPS for number in range(STEPS + 1)]
    lines = list(map(mean_of_the_runs, rows))
    return chart("Each model's mean sealed score over time", lines, ticks, unit, (), baselines)
