"""Finds rows of the judge's tables inside a table of the kit, in whatever order and spelling.

A row is compared whole, so a kit may hold the hidden inputs as long as it lacks their answers.
"""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beatcommon.arrays import load_npy, load_npz

_TABLE_FILES = (".csv", ".tsv", ".txt", ".dat", ".data", ".jsonl", ".npy", ".npz")
# Two rows with this many characters are not alike by chance. Shorter ones may be.
_LONG_ROW = 16
_MIN_LONG_ROWS, _MIN_SHORT_ROWS = 3, 10
_Row = tuple[int, object, bool]
"""A hash of all cells but the last, the last cell, and whether the row is long."""


@dataclass(frozen=True)
class _Table:
    cells: list[list[str]] | NDArray[np.float32]

    @property
    def header(self) -> list[str]:
        """The first row in small letters, if it has no number. Otherwise it is empty."""
        first = [] if isinstance(self.cells, np.ndarray) else list(map(_value, self.cells[0]))
        return list(map(str, first)) if all(isinstance(cell, str) for cell in first) else []

    def rows(self, names: list[str]) -> Iterator[_Row]:
        """Yield each row. If the header has all of `names`, a row has only those columns."""
        if isinstance(self.cells, np.ndarray):
            for numbers in self.cells:
                values = numbers.tolist()
                is_long = len(values) >= _LONG_ROW or np.count_nonzero(numbers % 1) >= 3
                yield hash(tuple(values[:-1])), values[-1], bool(is_long)
            return
        header = self.header
        columns = list(map(header.index, names)) if names and set(names) <= set(header) else []
        for row in self.cells[bool(columns) :]:
            cells = [row[column] for column in columns] if columns else row
            *inputs, answer = map(_value, cells)
            yield hash(tuple(inputs)), answer, sum(map(len, cells)) >= _LONG_ROW


class HiddenRows:
    def __init__(self) -> None:
        self._tables: list[tuple[str, list[str], list[_Row]]] = []

    def add(self, name: str, data: bytes) -> None:
        """Keep the rows of a file of the Judge payload, if it is a table."""
        for table in _tables_in(data) if name.lower().endswith(_TABLE_FILES) else ():
            label = f"rows of the judge's {name}"
            self._tables.append((label, table.header, list(table.rows(table.header))))

    def labels_in(self, data: bytes) -> Iterator[str]:
        for table in _tables_in(data) if self._tables else ():
            for label, names, hidden in self._tables:
                if _is_a_copy(hidden, {row[:2] for row in table.rows(names)}):
                    yield label


def _is_a_copy(hidden: list[_Row], public: set[tuple[int, object]]) -> bool:
    # Where the same inputs come again and again, any training set has them too.
    uses = Counter(inputs for inputs, _, _ in hidden)
    single = [row for row in hidden if uses[row[0]] == 1]
    found = [is_long for inputs, answer, is_long in single if (inputs, answer) in public]
    # An example of a submission has the hidden inputs too, but gets some of the answers wrong.
    asked = {inputs for inputs, _ in public}
    if sum(inputs in asked for inputs, _, _ in single) > len(found):
        return False
    return sum(found) >= _MIN_LONG_ROWS or (
        len(found) >= _MIN_SHORT_ROWS and 2 * len(found) > len(hidden)
    )


def _tables_in(data: bytes) -> Iterator[_Table]:
    try:
        if data.startswith(b"\x93NUMPY"):
            yield from _side_by_side([load_npy(io.BytesIO(data))])
        elif data.startswith(b"PK\3\4"):
            arrays = load_npz(io.BytesIO(data))
            yield from _side_by_side([np.asarray(arrays[name]) for name in sorted(arrays)])
        elif b"\0" not in data:
            yield from _text_table(data.decode("utf-8-sig", "replace"))
    except (ValueError, EOFError, zipfile.BadZipFile, csv.Error):
        return


def _side_by_side(arrays: list[NDArray[np.generic]]) -> Iterator[_Table]:
    """Arrays of one length, such as inputs and their answers, are the columns of one table."""
    numbers = [each for each in arrays if each.dtype.kind in "biuf" and each.ndim and each.size]
    for length in {len(each) for each in numbers}:
        parts = [each.reshape(length, -1) for each in numbers if len(each) == length]
        if (table := np.hstack(parts, dtype=np.float32, casting="unsafe")).shape[1] > 1:
            yield _Table(np.nan_to_num(table))


def _text_table(text: str) -> Iterator[_Table]:
    separator = max(",;\t|", key=text.count)
    lines = filter(str.strip, text.splitlines())
    rows = list(
        csv.reader(lines, delimiter=separator) if separator in text else map(str.split, lines)
    )
    for width, _ in Counter(map(len, rows)).most_common(1):
        if width > 1:
            yield _Table([row for row in rows if len(row) == width])


def _value(cell: str) -> object:
    """A number is the same however it is written, as far as single precision goes."""
    try:
        number = float(cell)
    except ValueError:
        return cell.strip().lower()
    return float(np.float32(number)) if abs(number) < 1e38 else cell.strip().lower()
