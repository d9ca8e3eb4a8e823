"""Finds rows of the judge's tables inside a table of the kit, in whatever order and spelling.

A row is compared whole, so a kit may hold the hidden inputs as long as it lacks their answers.
The last column is taken for the answer, and the others for the inputs.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from beatforge._verify.tables import Cell, Table, tables_in

_TABLE_FILES = (".csv", ".tsv", ".txt", ".dat", ".data", ".json", ".jsonl", ".npy", ".npz")
# Two rows with this many characters are not alike by chance. Shorter ones may be.
_CHARACTERS_OF_A_LONG_ROW = 16
_MIN_LONG_ROWS, _MIN_SHORT_ROWS = 3, 10
_FOUND_FOR_EACH_WRONG_ANSWER = 100


class _Row(NamedTuple):
    inputs: int
    """A hash of their values."""
    answer: Cell
    is_long: bool


class HiddenRows:
    def __init__(self) -> None:
        self._tables: list[tuple[str, list[str], list[_Row]]] = []

    def add(self, name: str, data: bytes) -> None:
        """Keep the rows of a file of the Judge payload, if it is a table."""
        for whole in tables_in(data) if name.lower().endswith(_TABLE_FILES) else ():
            table = whole.without_row_numbers()
            self._tables.append((f"rows of the judge's {name}", table.header, _rows_of(table)))

    def labels_in(self, data: bytes) -> Iterator[str]:
        """Name each hidden table that this file holds rows of."""
        for table in tables_in(data) if self._tables else ():
            for label, header, hidden in self._tables:
                comparable = table.with_only(header) or table.without_row_numbers()
                if _is_a_copy(hidden, _rows_of(comparable)):
                    yield label


def _rows_of(table: Table) -> list[_Row]:
    def is_long(row: list[Cell]) -> bool:
        # Each cell has at least one character, so the first few decide.
        first = row[:_CHARACTERS_OF_A_LONG_ROW]
        texts = (cell if isinstance(cell, str) else f"{cell:.7g}" for cell in first)
        return sum(map(len, texts)) >= _CHARACTERS_OF_A_LONG_ROW

    return [_Row(hash(tuple(row[:-1])), row[-1], is_long(row)) for row in table.rows()]


def _is_a_copy(hidden: list[_Row], public: list[_Row]) -> bool:
    # Where the same inputs come again and again, any training set has them too.
    uses = Counter(row.inputs for row in hidden)
    single = [row for row in hidden if uses[row.inputs] == 1]
    public_rows, public_inputs = set(public), {row.inputs for row in public}
    found = [row for row in single if row in public_rows]
    # An example of a submission has the hidden inputs too, but gets some of the answers wrong.
    wrong = sum(row.inputs in public_inputs for row in single) - len(found)
    is_one_guess = len({row.answer for row in found}) == 1
    if wrong and (is_one_guess or _FOUND_FOR_EACH_WRONG_ANSWER * wrong > len(found)):
        return False
    is_most = len(found) >= _MIN_SHORT_ROWS and 2 * len(found) > len(hidden)
    return is_most or sum(row.is_long for row in found) >= _MIN_LONG_ROWS
