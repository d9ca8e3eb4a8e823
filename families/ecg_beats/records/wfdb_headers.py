"""Reads a WFDB header with wfdb, and refuses or mends what that would misread in silence."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import wfdb
from wfdb.io._header import _parse_record_line, _parse_signal_lines, _read_segment_lines

from beatforge.plugin import SourceError

GAP = "~"
_NUMBER = r"(\d+\.?\d*|\.\d+)"
# wfdb takes the start of a field that it does not understand, and defaults for the rest.
_RATE_AND_LENGTH = re.compile(rf"\S+\s+\d+(\s+{_NUMBER}(/\S+)?(\s+\d+(\s.*)?)?)?")
_GAIN = re.compile(rf"\S+\s+\S+(\s+-?{_NUMBER}(e[+-]?\d+)?(\(-?\d+\))?(/(?P<unit>\S+))?(\s.*)?)?")


class UnusableRecord(Exception):
    """The text follows the record's name."""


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


def read_header(path: Path) -> wfdb.Record | wfdb.MultiRecord:
    """`path` has no extension."""
    file = path.with_name(f"{path.name}.hea")
    # Where it is not UTF-8, a header's only letter beyond ASCII is Latin-1's micro sign.
    text = file.read_bytes().decode("utf-8-sig", "surrogateescape").replace("\udcb5", "µ")
    numbered = enumerate(map(str.strip, text.splitlines()), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith("#")]
    if not lines:
        raise UnusableRecord(f"has nothing in {file.name}. Get a whole copy")
    (number, first), *rest = lines
    with _naming(file, number, first):
        fields = _parse_record_line(_checked(_RATE_AND_LENGTH, first).string)
    if len(rest) < (fields["n_seg"] or fields["n_sig"]):
        raise UnusableRecord(f"has a {file.name} that is cut short. Get a whole copy")
    units = []
    for number, line in rest:
        with _naming(file, number, line):
            units.append(None if fields["n_seg"] else _checked(_GAIN, line)["unit"])
    try:
        header = wfdb.rdheader(str(path))
    except Exception:
        for number, line in rest:
            with _naming(file, number, line):
                (_read_segment_lines if fields["n_seg"] else _parse_signal_lines)([line])
        raise
    if isinstance(header, wfdb.Record) and rest:
        # wfdb drops the first letter of µV.
        header.units = [unit or usual for unit, usual in zip(units, header.units, strict=True)]
    return header


def _checked(pattern: re.Pattern[str], line: str) -> re.Match[str]:
    if not (found := pattern.fullmatch(line)):
        raise ValueError("a number is not written as WFDB has it")
    return found


@contextmanager
def _naming(file: Path, number: int, line: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UnusableRecord(
            f"has a header that wfdb cannot parse. Line {number} of {file.name} is {line[:200]!r}"
            f" ({error}). Correct that line in a copy of the database, or leave the record out"
        ) from None


def files_named_in(header: Path) -> list[str]:
    """The signal files of a header, or the headers of its segments."""
    record = read_header(header.with_suffix(""))
    if isinstance(record, wfdb.MultiRecord):
        return [f"{name}.hea" for name in record.seg_name if name != GAP]
    return [name for name in record.file_name or () if name != GAP]
