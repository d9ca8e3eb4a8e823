"""Finds rows of the judge's tables inside a table of the kit, in whatever order and spelling.

A row is compared whole, so a kit may hold the hidden inputs as long as it lacks their answers.
The last column is taken for the answer, and the others for the inputs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beatforge._files import Files
from beatforge._verify.tables import Table, tables_in

_TABLE_FILES = (".csv", ".tsv", ".txt", ".dat", ".data", ".json", ".jsonl", ".npy", ".npz")
# Two rows with this many characters are not alike by chance. Shorter ones may be.
_CHARACTERS_OF_A_LONG_ROW = 16
_MIN_LONG_ROWS, _MIN_SHORT_ROWS = 3, 10
_FOUND_FOR_EACH_WRONG_ANSWER = 100
_Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class _HiddenTable:
    """The rows of a judge's table that occur only once. Any training set has the others too."""

    label: str
    all_rows: int
    inputs: _Hashes
    rows: _Hashes
    answers: NDArray[np.unsignedinteger]
    is_long: NDArray[np.bool_]

    @classmethod
    def of(cls, label: str, table: Table) -> "_HiddenTable":
        inputs, rows = _hashes(table)
        _, first, uses = np.unique(inputs, return_index=True, return_counts=True)
        kept = first[uses == 1]
        is_long = table.characters[kept].sum(axis=1) >= _CHARACTERS_OF_A_LONG_ROW
        return cls(label, len(rows), inputs[kept], rows[kept], table.cells[kept, -1], is_long)

    def is_copied_to(self, inputs: _Hashes, rows: _Hashes) -> bool:
        is_found = np.isin(self.rows, rows)
        found = int(is_found.sum())
        # An example of a submission has the hidden inputs too, but gets some of the answers wrong.
        wrong = int(np.isin(self.inputs, inputs).sum()) - found
        is_one_guess = len(np.unique(self.answers[is_found])) == 1
        if wrong and (is_one_guess or _FOUND_FOR_EACH_WRONG_ANSWER * wrong > found):
            return False
        is_most = found >= _MIN_SHORT_ROWS and 2 * found > self.all_rows
        return is_most or int(self.is_long[is_found].sum()) >= _MIN_LONG_ROWS


class _Index:
    """Tells which hidden tables have a row, so that no table is compared with every other."""

    def __init__(self, tables: list[_HiddenTable]) -> None:
        rows = np.concatenate([table.rows for table in tables])
        owners = np.repeat(np.arange(len(tables)), [len(table.rows) for table in tables])
        order = np.argsort(rows, kind="stable")
        self._tables, self._rows, self._owners = tables, rows[order], owners[order]

    def tables_with_any(self, rows: _Hashes) -> list[_HiddenTable]:
        places = self._rows.searchsorted(rows)
        is_known = self._rows.take(places, mode="clip") == rows
        return [self._tables[number] for number in np.unique(self._owners[places[is_known]])]


class HiddenRows:
    def __init__(self, judge: Files) -> None:
        """Index the tables among these files of the Judge payload."""
        by_header: dict[tuple[str, ...], list[_HiddenTable]] = {}
        for name, data in judge.items():
            for whole in tables_in(data) if name.lower().endswith(_TABLE_FILES) else ():
                table = whole.without_row_numbers()
                if len((hidden := _HiddenTable.of(f"rows of the judge's {name}", table)).rows):
                    by_header.setdefault(tuple(table.header), []).append(hidden)
        self._indexes = {header: _Index(tables) for header, tables in by_header.items()}

    def labels_in(self, data: bytes) -> Iterator[str]:
        """Name each hidden table that this file holds rows of."""
        for table in tables_in(data) if self._indexes else ():
            whole = _hashes(table.without_row_numbers())
            for header, index in self._indexes.items():
                inputs, rows = _hashes(chosen) if (chosen := table.with_only(header)) else whole
                suspects = index.tables_with_any(rows)
                yield from (each.label for each in suspects if each.is_copied_to(inputs, rows))


def _hashes(table: Table) -> tuple[_Hashes, _Hashes]:
    """Return a hash of each row's inputs, and one of the whole row."""
    draws = np.random.default_rng(0).integers(1 << 64, size=table.cells.shape[1], dtype=np.uint64)
    factors: _Hashes = np.bitwise_or(draws, np.uint64(1))
    inputs = np.einsum("ij,j->i", table.cells[:, :-1], factors[:-1])
    return inputs, inputs + table.cells[:, -1] * factors[-1:]
