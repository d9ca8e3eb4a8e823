"""Reads a WFDB header with wfdb, and refuses or mends what that would misread in silence."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import wfdb
from wfdb.io._header import _parse_record_line, _parse_signal_lines, _read_segment_lines
from wfdb.io.header import rx_record, rx_signal

from beatforge.plugin import SourceError

GAP = "~"
_SIGNAL_FIELDS = 8


class UnusableRecord(Exception):
    """A WFDB record cannot be used. The caller puts the record's name before the message."""


@contextmanager
def reading(what: object) -> Iterator[None]:
    try:
        yield
    except UnusableRecord as problem:
        raise SourceError(f"{what} {problem}.") from None
    except OSError:
        raise
    # wfdb raises whatever it happens to, down to a bare Exception.
    except Exception as error:
        raise SourceError(
            f"wfdb cannot read {what} ({type(error).__name__}: {error}). Leave it out."
        ) from error


def read_record_line(path: Path) -> dict[str, Any]:
    """Read only the fields of a header's first line, which is much quicker than all of it."""
    lines = _lines(path)
    if not lines:
        raise UnusableRecord(f"has nothing in {path.name}.hea. Get a whole copy")
    first, *rest = lines
    with first.named():
        fields, found = _parse_record_line(first.as_read), rx_record.match(first.as_read)
        if not found["base_time"] and first.is_split_at(found.end()):
            raise ValueError("a number is not written as WFDB has it")
    if len(rest) < (fields["n_seg"] or fields["n_sig"]):
        raise UnusableRecord(f"has a {path.name}.hea that is cut short. Get a whole copy")
    return dict(fields)


def read_header(path: Path) -> wfdb.Record | wfdb.MultiRecord:
    """Read the WFDB header of the record at `path`, which has no extension."""
    fields = read_record_line(path)
    try:
        return wfdb.rdheader(str(path))
    except Exception:
        for line in _lines(path)[1:]:
            with line.named():
                (_read_segment_lines if fields["n_seg"] else _parse_signal_lines)([line.as_read])
        raise


def unit_of(path: Path, header: wfdb.Record, signal: int) -> str:
    """Return a signal's unit, or refuse a line where wfdb takes a malformed number for a name."""
    line = _lines(path)[1 + signal]
    found = rx_signal.match(line.as_read)
    before, name = line.as_read[: found.start("sig_name")], found["sig_name"]
    is_a_number = len(before.split()) < _SIGNAL_FIELDS and re.match(r"[+-]?[\d.]+(\s|$)", name)
    with line.named():
        if is_a_number or line.is_split_at(len(before)):
            raise ValueError("a number is not written as WFDB has it")
    # wfdb drops the first letter of µV.
    written = "".join(line.text.split()[2:3]).partition("/")[2]
    return header.units[signal] if written.isascii() else written


@dataclass(frozen=True)
class _Line:
    file: Path
    number: int
    text: str

    @property
    def as_read(self) -> str:
        """The line as wfdb reads it, which is without anything that is not ASCII."""
        return self.text.encode("ascii", "ignore").decode().strip()

    def is_split_at(self, position: int) -> bool:
        """Whether `position` falls inside a field of this line, and not between two fields."""
        return bool(re.fullmatch(r"\S\S", self.as_read[position - 1 : position + 1]))

    @contextmanager
    def named(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise UnusableRecord(
                f"has a header that wfdb cannot read rightly. Line {self.number} of"
                f" {self.file.name} is {self.text[:200]!r} ({error}). Correct that line in a copy"
                " of the database, or leave the record out"
            ) from None


def _lines(path: Path) -> list[_Line]:
    """Return a header's lines, without empty ones and comments."""
    file = path.with_name(f"{path.name}.hea")
    # Where it is not UTF-8, the only letter that matters is Latin-1's micro sign.
    texts = (each.decode("utf-8-sig", "surrogateescape") for each in file.read_bytes().splitlines())
    lines = (_Line(file, n, text.replace("\udcb5", "µ")) for n, text in enumerate(texts, 1))
    return [line for line in lines if line.as_read and not line.as_read.startswith("#")]


def files_named_in(header: Path) -> list[str]:
    """Return the signal files that a header names, or the headers of its segments."""
    record = read_header(header.with_suffix(""))
    if isinstance(record, wfdb.MultiRecord):
        return [f"{name}.hea" for name in record.seg_name if name != GAP]
    return [name for name in record.file_name or () if name != GAP]
