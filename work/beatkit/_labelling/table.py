"""Reads a table of samples as people save it: a line for each sample, a column for each lead."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beatkit._kit import UsageError
from beatkit._labelling.leads import Lead

MAX_LINE_CHARACTERS = 4096
_SEPARATORS = "\t;, "
_COMMENTS = ("#", "sep=")
_LINES_TO_LOOK_AT = 2000
_RISES_OF_A_COUNTER = 0.9
_WITH_A_DECIMAL_COMMA = re.compile(r"-?\d+,\d+\s*")

_Row = tuple[int, list[str]]
"""A line's number, and its cells."""


@dataclass(frozen=True)
class _Table:
    path: Path
    separator: str
    first_line: int
    columns: int


def leads_in_table(path: Path, rate: float, unit: str) -> list[Lead]:
    lines = (line for line in _lines(path) if not _is_empty(line[1]))
    start = list(islice(lines, _LINES_TO_LOOK_AT))
    last = start[-1][1].strip() if start else ""
    separator = next((each for each in _SEPARATORS if each in last), ",")
    rows = list(_rows(start, separator))
    if not any(_numbers(cells) for _, cells in rows):
        raise UsageError(
            f"{path} holds no numbers. Save it as CSV in UTF-8, a line for each sample"
        )
    first = _first_sample([cells for _, cells in rows])
    table = _Table(path, separator, rows[first][0], len(rows[first][1]))
    names = _names(table, rows[:first])
    if not any(names) and all(_WITH_A_DECIMAL_COMMA.fullmatch(line) for _, line in start[first:]):
        raise UsageError(
            f"{path} may have two columns, or one with decimal commas. Name the two in a first"
            " line, or write points in place of the commas"
        )
    samples, leads = sum(1 for _ in _data(table)), list[Lead]()
    for column, cells in enumerate(zip(*(cells for _, cells in rows[first:]), strict=True)):
        if _may_be_a_lead(cells):
            name, read = names[column] or f"lead {len(leads) + 1}", partial(_read, table, column)
            leads.append(Lead(name, unit, rate, samples, read))
    return leads


def _first_sample(rows: Sequence[list[str]]) -> int:
    """The row below the columns' names, or else the first that is like most."""
    shapes = {n: _shape(cells) for n, cells in enumerate(rows) if _numbers(cells)}
    usual = Counter(shapes.values()).most_common(1)[0][0]
    first = min(n for n in shapes if shapes[n] == usual)
    for above in takewhile(lambda n: len(rows[n]) == len(usual), reversed(range(first))):
        if above not in shapes:
            return above + 1
    return first


def _may_be_a_lead(cells: Iterable[str]) -> bool:
    """A time never falls, and a counter that wraps seldom does. An ECG often does."""
    steps = np.diff(list(filter(math.isfinite, _numbers(cells))))
    is_a_time = steps.any() and (steps.min() >= 0 or (steps > 0).mean() > _RISES_OF_A_COUNTER)
    return bool(len(steps) and not is_a_time)


def _shape(cells: Sequence[str]) -> tuple[bool, ...]:
    """Which of them hold words."""
    return tuple(bool(cell.strip()) and not _numbers([cell]) for cell in cells)


def _is_empty(line: str) -> bool:
    return not line.strip(f'{_SEPARATORS}"\n')


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Without comments and blank lines."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS or "\0" in line:
                raise UsageError(
                    f"line {number} of {path} is no text in UTF-8, or has {MAX_LINE_CHARACTERS:,}"
                    " characters or more. Save it as CSV, with a line for each sample"
                )
            if line.strip() and not line.startswith(_COMMENTS):
                yield number, line


def _rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[_Row]:
    for number, line in lines:
        if separator == " ":
            yield number, line.split()
        elif '"' in line:
            yield number, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            yield number, line.split(separator)


def _number(cell: str) -> float:
    """A comma that is left in a cell is a decimal one."""
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _numbers(cells: Iterable[str]) -> list[float]:
    numbers = []
    for cell in cells:
        with suppress(ValueError):
            numbers.append(_number(cell))
    return numbers


def _names(table: _Table, headings: Sequence[_Row]) -> list[str]:
    """Of the first heading that names the most columns, as a title above it names one."""
    rows = ([cell.strip().strip("'") for cell in cells] for _, cells in headings)
    fitting = [names for names in rows if len(names) == table.columns and not _numbers(names)]
    return min(fitting, key=lambda names: names.count(""), default=[""] * table.columns)


def _data(table: _Table) -> Iterator[_Row]:
    empty_row = None
    for number, cells in _rows(_lines(table.path), table.separator):
        if number < table.first_line:
            continue
        if not any(map(str.strip, cells)):
            empty_row = empty_row or number
            continue
        if empty_row:
            raise UsageError(
                f"line {empty_row} of {table.path} has only empty cells. If it stands for a"
                " missing sample, write nan in them. If not, remove it"
            )
        if len(cells) != table.columns:
            raise UsageError(
                f"line {number} of {table.path} does not have as many columns as line"
                f" {table.first_line} ({len(cells)} for {table.columns}). Correct or remove it"
            )
        yield number, cells


def _read(table: _Table, column: int, first: int, last: int) -> NDArray[np.float32]:
    return _column(table, column)[first:last]


@cache
def _column(table: _Table, column: int) -> NDArray[np.float32]:
    def value(number: int, cell: str) -> float:
        try:
            return _number(cell.strip() or "nan")
        except ValueError:
            raise UsageError(
                f"line {number} of {table.path} has {cell.strip()!r:.40} in place of a number."
                " Correct it, or write nan"
            ) from None

    return np.fromiter((value(n, cells[column]) for n, cells in _data(table)), np.float32)
