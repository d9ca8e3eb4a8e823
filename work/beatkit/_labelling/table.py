"""Reads a table of samples as people save it: a line for each sample, a column for each lead."""

import csv
import math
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
# No ECG only rises for so many samples, so a column that does is the time.
_LINES_TO_LOOK_AT = 2000

_Row = tuple[int, list[str]]
"""A line's number, and its cells."""


@dataclass(frozen=True)
class _Table:
    path: Path
    separator: str
    first_line: int
    columns: int


def leads_in_table(path: Path, rate: float, unit: str) -> list[Lead]:
    start = list(islice(_lines(path), _LINES_TO_LOOK_AT))
    last = start[-1][1].strip() if start else ""
    separator = next((each for each in _SEPARATORS if each in last), ",")
    rows = list(_rows(start, separator))
    headings = list(takewhile(lambda row: not _numbers(row[1]), rows))
    if not (rows := rows[len(headings) :]):
        raise UsageError(
            f"{path} holds no numbers. Save it as CSV in UTF-8, a line for each sample"
        )
    table = _Table(path, separator, rows[0][0], len(rows[0][1]))
    names = _names(table, headings)
    samples = sum(1 for _ in _data(table))
    leads = []
    for column, cells in enumerate(zip(*(cells for _, cells in rows), strict=True)):
        steps = np.diff(list(filter(math.isfinite, _numbers(cells))))
        if len(steps) and not (steps.any() and (steps >= 0).all()):
            read = partial(_read, table, column)
            leads.append(Lead(names[column] or f"column {column + 1}", unit, rate, samples, read))
    return leads


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Without comments and empty rows."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS or "\0" in line:
                raise UsageError(
                    f"line {number} of {path} is no text in UTF-8, or has {MAX_LINE_CHARACTERS:,}"
                    " characters or more. Save it as CSV, with a line for each sample"
                )
            if line.strip(f'{_SEPARATORS}"\n') and not line.startswith(_COMMENTS):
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
    fitting = [names for names in rows if len(names) == table.columns]
    if headings and not fitting:
        raise UsageError(
            f"the heading of {table.path} and line {table.first_line} differ in their number of"
            " columns. If its commas are decimal ones, write points instead"
        )
    return min(fitting, key=lambda names: names.count(""), default=[""] * table.columns)


def _data(table: _Table) -> Iterator[_Row]:
    for number, cells in _rows(_lines(table.path), table.separator):
        if number < table.first_line:
            continue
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
                " Correct it, or leave the cell empty"
            ) from None

    return np.fromiter((value(n, cells[column]) for n, cells in _data(table)), np.float32)
