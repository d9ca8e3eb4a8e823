"""A ranking as a table for the terminal, as CSV, and as one page that is fit to publish."""

import csv
import io
import math

from beatforge.plugin import NOTICE, Best, Ranking, Row, printable

from .pages import page

_TICKS_HOURS = (0.1, 0.2, 0.5, 1, 2, 4, 6, 8, 12, 24)
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(ranking: Ranking) -> str:
    lines = ["     sealed  95% interval    visible  runs"]
    for place, row in enumerate(ranking.rows, 1):
        if row.status == "ranked":
            spread = "" if row.spread is None else f" (sd {row.spread:.1f})"
            lines.append(
                f"{place:>3}  {row.sealed:6.2f}  {row.interval[0]:5.1f} to {row.interval[1]:<5.1f}"
                f"  {row.visible_by_patient:7.2f}  {f'{row.runs}{spread}':<12}  {row.name}"
                + ("  FLAGGED" if row.flagged else "")
            )
        else:
            lines.append(f"  -  {row.status:<47}{row.name}")
        remarks = [row.note, row.detail.partition("\n")[0]]
        remarks += [f"{run.id}: {note}" for run in row.by_run for note in run.notes]
        remarks += ["~ cannot be told apart from the next"] if row.tied_with_next else []
        lines += [f"     {remark}" for remark in remarks if remark]
    lines.append("Both scores are by patient: on the sealed records, and on the hidden ones.")
    return "\n".join(map(printable, lines))


def as_csv(ranking: Ranking) -> str:
    def inert(text: str | None) -> str:
        text = printable(text or "").strip()
        return f"'{text}" if text.startswith(_FORMULA_STARTS) else text

    def cells(place: int, row: Row) -> dict[str, object]:
        figures = {
            "sealed": row.sealed,
            "interval_low": row.interval[0],
            "interval_high": row.interval[1],
            "spread": row.spread,
            "visible": row.visible,
            "visible_by_patient": row.visible_by_patient,
            "tied_with_next": row.tied_with_next,
        }
        is_ranked = row.status == "ranked"
        return {
            "rank": place if is_ranked else None,
            "name": inert(row.name),
            **(figures if is_ranked else dict.fromkeys(figures)),
            "flagged": row.flagged,
            "runs": row.runs,
            "status": row.status,
            "agent": inert(row.agent),
            "model": inert(row.model),
            "note": row.note,
        }

    table, rows = io.StringIO(), [cells(place, row) for place, row in enumerate(ranking.rows, 1)]
    writer = csv.DictWriter(table, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return table.getvalue()


def as_html(ranking: Ranking, credits: list[str]) -> str:
    bests = [best for row in ranking.rows for run in row.by_run for best in run.bests]
    longest = max((best.hours for best in bests), default=0)
    hours = next((tick for tick in _TICKS_HOURS if tick > longest), math.ceil(longest) + 1)

    def staircase(run: list[Best]) -> str:
        """An SVG path in a square of 100. The last best holds to the right edge."""
        moves = (f"H{100 * best.hours / hours:.2f}V{100 - best.sealed:.2f}" for best in run[1:])
        return f"M{100 * run[0].hours / hours:.2f} {100 - run[0].sealed:.2f}{''.join(moves)}H100"

    values = {"ranking": ranking, "hours": hours, "staircase": staircase, "credits": credits}
    return page("ranking.html.j2", values | {"notice": NOTICE})
