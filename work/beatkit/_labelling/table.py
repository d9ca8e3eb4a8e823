"""Reads a table of samples as people save it: a row for each sample, a column for each signal."""

import csv
import operator
import re
from collections import Counter
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beatkit._kit import UsageError
from beatkit._labelling.leads import Lead, library

_START_CHARACTERS, _ROWS_AT_ONCE = 100_000, 500_000
_CLOCK = r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)"
_UNIT = re.compile(r"(?i)\W*([mu\xb5]?V|units?|-)\W*")
_NUMBER_OR_NONE = re.compile(r"(?i)([-+\u2212]?[\d.,]+(e[-+]?\d+)?)?|#\S+|nan?|n/a|null")


def leads_in_table(path: Path, rate: float, unit: str) -> list[Lead]:
    """A cell that is no number is a missing sample. A constant or a counter is no lead."""
    separator, skipped, names = _layout(path)
    as_text = {"dtype": str, "na_filter": False, "skipinitialspace": True}
    shape = {"names": range(len(names)), "skiprows": skipped, "skip_blank_lines": len(names) > 1}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        read = library("pandas").read_csv
        chunks = read(file, sep=separator, chunksize=_ROWS_AT_ONCE, **as_text, **shape)
        rows = (chunk[~chunk[0].str.startswith("# ")] for chunk in chunks)
        parts = [(each.apply(_numbers).to_numpy(float), (each == "").all(axis=1)) for each in rows]
    values, is_empty = map(np.concatenate, zip(*parts, strict=True))
    values = values[: len(np.trim_zeros(~np.isnan(values).all(axis=1), "b"))]
    if len(empty := np.flatnonzero(is_empty[: len(values)])):
        raise UsageError(
            f"row {empty[0] + 1} of the samples in {path} is empty. If it stands for a missing"
            " sample, write nan in it. If not, remove it"
        )
    leads = list[Lead]()
    for name, column in zip(names, values.T, strict=True):
        steps = np.diff(known := column[np.isfinite(column)])
        if not len(known) or np.isin(known, (known.min(), known.max())).all():
            continue
        # A time hardly ever falls, and a counter that wraps mostly rises by 1.
        if (steps < 0).sum() <= min(2, (steps > 0).sum() // 1000):
            _require_even_times(path, column, rate)
        elif np.mean(steps == 1) < 0.7:
            _require_plain_numbers(path, column)
            part = partial(lambda whole, first, last: whole[first:last], column)
            leads.append(Lead(name or f"lead {len(leads) + 1}", unit, rate, len(column), part))
    return leads


def _layout(path: Path) -> tuple[str, int, list[str]]:
    """Return the separator, how many lines stand above the samples, and each column's name."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(_START_CHARACTERS).split("\n")[:-1]
    late = [line for line in lines if re.search(r"\d", line) and "\0" not in line][-100:]
    if len(late) < 3:
        raise UsageError(f"{path} has no rows of numbers. Save it as CSV in UTF-8, a row a sample")
    separator = next((each for each in "\t;, " if each in max(late, key=len).strip()), "\t")
    # A whole number has no 0 in front, so these lines hold one number with a decimal comma.
    is_one = all(re.fullmatch(r"-?\d*(,\d+)?|#\S+", each.strip()) for each in late)
    separator = "\t" if is_one and re.search(r"(?m),0\d|^-0,", "\n".join(late)) else separator
    split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    rows = [next(split([each.strip() if separator == " " else each]), []) for each in lines]
    # A sample's row has a word or a time of day only where most rows have one.
    texts = [tuple(not _NUMBER_OR_NONE.fullmatch(cell.strip()) for cell in row) for row in rows]
    ((usual, _),) = Counter(compress(texts, map(any, rows))).most_common(1)
    fits = [len(each) == len(usual) and all(map(operator.le, each, usual)) for each in texts]
    first = next(n for n, row in enumerate(rows) if fits[n] and any(row))
    above = [n for n in range(first) if any(rows[n]) and len(rows[n]) == len(usual)]
    headings = [n for n in above if not any(re.fullmatch(r"-?[\d.,]+", cell) for cell in rows[n])]
    # Below the last heading, a row with a word in it is a sample too.
    first = headings[-1] + 1 if headings and {*range(headings[-1], first)} <= {*above} else first
    names = [[""] * len(usual), *(rows[n] for n in headings if not _UNIT.fullmatch(rows[n][-1]))][
        -1
    ]
    names = ["" if "," in name else name.strip(" '#") for name in names]
    return r"\s+" if separator == " " else separator, first, names


def _numbers(cells: Any) -> Any:
    """Return a column as numbers, with a time of day in seconds, and infinity for an odd number."""
    cells = cells.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    if cells.head(1).str.contains(r"\d:\d\d").any():
        return cells.str.extract(_CLOCK).astype(float).fillna({0: 0}) @ [3600, 60, 1]
    numbers = library("pandas").to_numeric(cells, errors="coerce").astype(float)
    numbers.loc[cells[numbers.isna()].loc[lambda text: text.str.match(r"[^#]*\d")].index] = np.inf
    return numbers


def _require_plain_numbers(path: Path, column: NDArray[np.float64]) -> None:
    """A few fractions among large whole numbers are thousands, as in 1,234."""
    is_fraction = np.nan_to_num(column, posinf=0, neginf=0) % 1 > 0
    are_thousands = is_fraction.mean() < 0.2 and np.nanmax(np.abs(column)) > 500
    if len(odd := np.flatnonzero(np.isinf(column) | (is_fraction & are_thousands))):
        raise UsageError(f"sample {odd[0] + 1} of {path} is no plain number. Write it as -1234.5")


def _require_even_times(path: Path, times: NDArray[np.float64], rate: float) -> None:
    """They may be in seconds, in thousandths, millionths or billionths of one, or in samples."""
    rows = np.flatnonzero(np.isfinite(times))
    steps = np.diff(times[rows]) / np.diff(rows)
    steps[np.isclose(steps, -86_400, 0, 2)] += 86_400
    is_a_gap = (steps > 3 * np.median(steps[steps > 0])) | (steps < 0)
    step = steps[~is_a_gap].mean()
    if not np.isclose(step, [1, *(1000.0**n / rate for n in range(4))], 0.01, 0).any():
        raise UsageError(
            f"the times in {path} rise by {step:.4g} a row, which contradicts RATE={rate:g}."
            f" If they are seconds, give RATE={1 / step:.4g}. If they are no times, remove them"
        )
    if is_a_gap.any():
        before, after = times[rows[is_a_gap.argmax() :][:2]]
        raise UsageError(
            f"{path} has a gap: its times jump from {before:.15g} to {after:.15g}. Label each part"
            " alone, or fill the gap with rows of nan"
        )
