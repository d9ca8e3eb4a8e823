"""Reads a table of samples as people save it: a row for each sample, a column for each signal."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beatkit._kit import UsageError
from beatkit._labelling.leads import MAX_RATE, MIN_RATE, Lead, library

_START_CHARACTERS, _ROWS_AT_ONCE = 100_000, 500_000
_CLOCK = r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
_ERROR = r"#[A-Z/0!?#]+$"
_OF_A_SAMPLE = re.compile(rf"$|[-+\u2212(\[.,']*\d|{_ERROR}|(?i:nan?|n/a|null)$")
# A cell that holds a unit, or a key and its value, is no column's name.
_NO_NAME = re.compile(r"(?i)\W*([mu\xb5]?V|units?|-)\W*$|\w+,\S")
_OF_TIMES = re.compile(r"(?i)time|zeit|stamp|sec|^(t|m?s)?(\W|_|$)")
# Times may be in seconds, in thousandths, millionths or billionths of one, in minutes or in days.
_PER_SECOND = np.array([1, 1e3, 1e6, 1e9, 1 / 60, 1 / 86_400])


def leads_in_table(path: Path, rate: float, unit: str) -> list[Lead]:
    """Read a table's leads, without constants and counters. A cell that is no number is missing."""
    separator, skipped, names = _layout(path)
    as_text = {"dtype": str, "na_filter": False, "skipinitialspace": True, "sep": separator}
    shape = {"names": range(len(names)), "skiprows": skipped, "skip_blank_lines": len(names) > 1}
    # Between spaces, nothing shows which cell of a short row is the empty one.
    fewest = len(names) if separator == r"\s+" else 1
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        chunks = library("pandas").read_csv(file, chunksize=_ROWS_AT_ONCE, **as_text, **shape)
        rows = (each[~each[0].str.match(f"(?!{_ERROR})#")] for each in chunks)
        parts = [(r.apply(_numbers).to_numpy(float), (r != "").sum(axis=1) < fewest) for r in rows]
    values, is_empty = map(np.concatenate, zip(*parts, strict=True))
    values = values[: len(np.trim_zeros(~np.isnan(values).all(axis=1), "b"))]
    if len(empty := np.flatnonzero(is_empty[: len(values) - 1])):
        cure = "If it stands for a missing sample, write nan there. If not, remove it"
        raise UsageError(f"row {empty[0] + 1} of the samples in {path} is empty or short. {cure}")
    leads = list[Lead]()
    for name, column in zip(names, values.T, strict=True):
        steps = np.diff(known := column[np.isfinite(column)])
        if not len(known) or np.isin(known, (known.min(), known.max())).all():
            continue
        # Times hardly ever fall, and a counter that wraps mostly rises by 1.
        is_rising, is_a_counter = (
            20 * np.sum(steps < 0) < np.sum(steps > 0),
            np.mean(steps == 1) > 0.7,
        )
        if is_rising and _OF_TIMES.search(name) and (name or not is_a_counter):
            _require_even_times(path, column, rate)
        elif not (is_rising or is_a_counter):
            leads.append(_lead(path, name or f"lead {len(leads) + 1}", column, rate, unit))
    return leads


def _layout(path: Path) -> tuple[str, int, list[str]]:
    """Return the separator, how many lines stand above the samples, and each column's name."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.strip(" ") for line in file.read(_START_CHARACTERS).split("\n")[:-1]]
    late = [line for line in lines if re.search(r"\d", line) and "\0" not in line][-100:]
    if len(late) < 3:
        raise UsageError(f"{path} has no rows of numbers. Save it as CSV in UTF-8, a row a sample")
    separator = next((each for each in "\t;, " if each in max(late, key=len)), "\t")
    if separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?|#\S+", each) for each in late):
        separator = _separator_of_pairs(path, lines)
    rows = [next(csv.reader([each], delimiter=separator, skipinitialspace=True)) for each in lines]
    width = len(rows[lines.index(max(late, key=len))])
    # A word that comes again and again, such as "lead off", is no heading.
    uses = Counter(cell for row in rows for cell in set(row))
    full = [n for n, row in enumerate(rows) if len(row) == width and any(row)]
    first = next(n for n in full if all(uses[c] > 1 or _OF_A_SAMPLE.match(c) for c in rows[n]))
    above = max((n for n in range(first) if any(rows[n])), default=-1)
    nearest = (rows[n] for n in full if above - 1 <= n < first)
    headings = [row for row in nearest if not any(map(_NO_NAME.match, row))]
    names = [name.strip(" '#") for name in headings[-1]] if headings else [""] * width
    # One empty line may end the headings. Any more could be samples.
    return separator.replace(" ", r"\s+"), first if first - above <= 2 else above + 1, names


def _separator_of_pairs(path: Path, lines: list[str]) -> str:
    """Tell whether lines like 17,641 hold two numbers, or one with a decimal comma."""
    heading = [line for line in lines if line and not _OF_A_SAMPLE.match(line)][-1:]
    if re.search(r"(?m)^(-?\d+,0\d+|-0,\d+)$", "\n".join(lines)) or "," not in [*heading, ","][0]:
        return "\t"
    if heading and not _NO_NAME.match(heading[0].rpartition(",")[2]):
        return ","
    raise UsageError(
        f"{path} has two columns or decimal commas. Name each column in its first line"
    )


def _numbers(cells: Any) -> Any:
    """Return a column's numbers, with a clock's time in seconds, and infinity for an odd number."""
    cells = cells.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    if cells.head(100).str.contains(r"\d:\d\d").mean() > 0.5:
        return cells.str.extract(_CLOCK).astype(float).fillna({0: 0}) @ [3600, 60, 1]
    numbers = library("pandas").to_numeric(cells, errors="coerce").astype(float)
    unread = cells[~np.isfinite(numbers)]
    numbers.loc[unread.index] = np.where(unread.str.match(r"[-(]?\d"), np.inf, np.nan)
    return numbers


def _lead(path: Path, name: str, column: NDArray[np.float64], rate: float, unit: str) -> Lead:
    size = np.abs(np.nan_to_num(column, posinf=0))
    # If only small numbers have a fraction, and whole ones reach 900, then 1,024 has a thousands
    # separator and no decimal comma.
    are_thousands = (size % 1 > 0) & (size[size % 1 > 0].max(initial=0) < 100 < 900 < size.max())
    if len(odd := np.flatnonzero(np.isinf(column) | are_thousands)):
        cure = "Write numbers like -1234.5, with nothing between the thousands"
        raise UsageError(f"sample {odd[0] + 1} of {name!r} in {path} is no plain number. {cure}")
    return Lead(name, unit, rate, len(column), lambda first, last: column[first:last])


def _require_even_times(path: Path, times: NDArray[np.float64], rate: float) -> None:
    rows = np.flatnonzero(np.isfinite(times))
    # Over a few seconds, it does not matter that times are rounded or come in bursts.
    apart = max(1, int(min(len(rows) // 4, 5 * rate)))
    step = np.median((times[rows[apart:]] - times[rows[:-apart]]) / (rows[apart:] - rows[:-apart]))
    rates = _PER_SECOND / step
    if not (fits := np.isclose(rates, rate, 0.02)).any():
        cures = [f"give RATE={each:.4g}" for each in rates if MIN_RATE <= each <= MAX_RATE]
        cure = " or ".join([*cures, "remove that column"])
        raise UsageError(f"the times in {path} contradict RATE={rate:g}: {cure}")
    seconds = np.diff(times[rows]) / _PER_SECOND[fits][0]
    # A clock starts again at midnight, and one without hours every hour.
    jumps = np.abs(seconds - np.diff(rows) / rate + [[0], [3600], [86_400]]).min(axis=0)
    if len(gaps := np.flatnonzero(jumps > max(0.25, 1.5 * np.median(seconds[seconds > 0])))):
        before, after = times[rows[gaps[0] :][:2]]
        raise UsageError(
            f"{path} has a gap: its times jump from {before:.15g} to {after:.15g}. Label each part"
            " alone, or fill the gap with rows of nan"
        )
