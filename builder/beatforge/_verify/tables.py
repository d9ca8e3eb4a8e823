"""Reads the tables in a file of a payload, as text, JSON or NumPy, so that their rows compare."""

import csv
import io
import json
import struct
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from beatcommon.arrays import load_npy, load_npz

# Past this, single precision would take neighbouring numbers, such as two IDs, for one.
_LARGEST_EXACT_NUMBER = 1 << 24
_CHARACTERS_OF_A_FRACTION, _MOST_CHARACTERS = 8, 255


@dataclass(frozen=True)
class Table:
    header: list[str]
    """The columns' names in lower case, or none if the table has no header."""
    cells: NDArray[np.unsignedinteger]
    """For each row and column, the bits of a number in single precision, or a hash of text."""
    characters: NDArray[np.uint8]
    """For each row and column, about how long the cell is when it is written out."""

    def with_only(self, names: Sequence[str]) -> "Table | None":
        """Return these columns in this order, or None if the header lacks one of them."""
        if not names or not set(names) <= set(self.header):
            return None
        return self._columns(list(map(self.header.index, names)))

    def without_row_numbers(self) -> "Table":
        """Drop a first column that only counts the rows, as each file may count anew.

        In a table of two columns it stays, as there it tells which input an answer belongs to.
        """
        first, width = self.cells[:, 0], self.cells.shape[1]
        counts = any((first == _bits(np.arange(len(first)) + n)).all() for n in (0, 1))
        return self._columns(list(range(1, width))) if counts and width > 2 else self

    def _columns(self, chosen: list[int]) -> "Table":
        header = [self.header[column] for column in chosen] if self.header else []
        return Table(header, self.cells[:, chosen], self.characters[:, chosen])


def tables_in(data: bytes) -> Iterator[Table]:
    """Yield each table of two or more columns. Most files have none."""
    try:
        if data.startswith(b"\x93NUMPY"):
            yield from _side_by_side([load_npy(io.BytesIO(data))])
        elif data.startswith(b"PK\3\4"):
            arrays = load_npz(io.BytesIO(data))
            yield from _side_by_side([np.asarray(arrays[name]) for name in sorted(arrays)])
        elif b"\0" not in data and (text := data.decode("utf-8-sig", "replace").strip()):
            yield from _table_of(_json_rows(text) if text[0] in "[{" else _delimited_rows(text))
    except (ValueError, EOFError, RecursionError, zipfile.BadZipFile, csv.Error):
        return


def _side_by_side(arrays: list[NDArray[Any]]) -> Iterator[Table]:
    """Take arrays of one length, such as inputs and their answers, for the columns of one table."""
    numbers = [each for each in arrays if each.dtype.kind in "biuf" and each.ndim and each.size]
    for length in {len(each) for each in numbers}:
        parts = [each.reshape(length, -1) for each in numbers if len(each) == length]
        if (cells := np.hstack(parts, dtype=np.float32, casting="unsafe")).shape[1] > 1:
            is_whole = cells == np.rint(cells)
            characters = np.where(is_whole, np.uint8(1), np.uint8(_CHARACTERS_OF_A_FRACTION))
            yield Table([], _bits(cells), characters)


def _delimited_rows(text: str) -> list[list[str]]:
    separator = max(",;\t|", key=text.count)
    lines = filter(str.strip, text.splitlines())
    if separator in text:
        return list(csv.reader(lines, delimiter=separator))
    return [line.split() for line in lines]


def _json_rows(text: str) -> list[list[Any]]:
    """Read a list of rows, a row on each line, or a mapping of keys to answers or to columns."""
    try:
        document = json.loads(text)
    except ValueError:
        document = [json.loads(line) for line in text.splitlines() if line.strip()]
    match document:
        case [dict() as first, *_]:
            named = (row for row in document if isinstance(row, dict))
            return [list(first), *([row.get(name) for name in first] for row in named)]
        case list():
            return [row for row in document if isinstance(row, list)]
        case dict() if all(isinstance(column, list) for column in document.values()):
            return [list(document), *map(list, zip(*document.values(), strict=False))]
    return [list(pair) for pair in document.items()]


def _table_of(rows: list[list[Any]]) -> Iterator[Table]:
    """Keep the rows of the usual width. The first is the header if it has no number."""
    for width, count in Counter(map(len, rows)).most_common(1):
        if width > 1 and count > 1:
            texts = [[str(c).strip().lower() for c in row] for row in rows if len(row) == width]
            header = texts.pop(0) if all(_number(text) is None for text in texts[0]) else []
            cells = np.array([list(map(_cell, row)) for row in texts], np.uint64)
            lengths = np.array([list(map(len, row)) for row in texts]).clip(max=_MOST_CHARACTERS)
            yield Table(header, cells, lengths.astype(np.uint8))


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _cell(text: str) -> int:
    if (number := _number(text)) is not None and abs(number) <= _LARGEST_EXACT_NUMBER:
        return int.from_bytes(struct.pack(">f", number + 0))
    return hash(text if number is None else repr(number)) % (1 << 64)


def _bits(numbers: NDArray[Any]) -> NDArray[np.uint32]:
    # Adding 0 turns -0.0 into 0.0.
    return (numbers.astype(np.float32) + np.float32(0)).view(np.uint32)
