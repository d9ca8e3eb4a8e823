"""The rules for the trace, in one pass that stops at the first violation."""

import io
import re
from datetime import datetime, timedelta
from fractions import Fraction

from beatjudge import InvalidSubmission

FILE_NAME = "heart_rate.csv"
MAX_BYTES = 200_000
HEADER = "timestamp,bpm"
ROWS = 1440
STEP_SECONDS = 60
BPM, MEAN, DEVIATION = (30, 200), (68, 72), (4, 6)

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\dZ", re.ASCII)
_PLAIN_INTEGER = re.compile(r"[1-9][0-9]{0,5}|0")


def check_trace(data: bytes) -> None:
    # Bytes that are not UTF-8 are kept, to be reported when the pass reaches their line.
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="surrogateescape")
    _check_header(_text(1, lines.readline()))
    rates: list[int] = []
    previous = None
    for number, line in enumerate(lines, 2):
        timestamp, bpm = _cells(number, _text(number, line))
        if len(rates) == ROWS:
            raise _violation("row_count", number, f"there are more than {ROWS:,} data rows")
        previous = _moment(number, timestamp, previous)
        rates.append(_rate(number, bpm))
    if len(rates) < ROWS:
        cause = f"the file ends after {len(rates):,} data rows; it needs {ROWS:,}"
        raise _violation("row_count", len(rates) + 1, cause)
    _check_statistics(rates)


def _violation(rule: str, line: int, cause: str) -> InvalidSubmission:
    return InvalidSubmission(rule, f"line {line}: {cause}")


def _text(number: int, line: str) -> str:
    if re.search("[\udc80-\udcff\0]", line):
        raise _violation("encoding", number, "this is not UTF-8 text. Save the file as UTF-8 CSV")
    return line.removesuffix("\n")


def _separator_hint(line: str) -> str:
    for separator, name in ((";", "semicolons"), ("\t", "tabs")):
        if separator in line:
            return f". Separate the values with commas, not {name}"
    return ""


def _check_header(line: str) -> None:
    if line != HEADER:
        cause = f"the header must be exactly {HEADER!r}, not {line[:40]!r}{_separator_hint(line)}"
        raise _violation("header", 1, cause)


def _cells(number: int, line: str) -> list[str]:
    if not line.replace(",", "").strip():
        raise _violation("blank_line", number, "blank lines are not allowed; remove it")
    cells = line.split(",")
    if len(cells) != 2:
        cause = f"a row needs two values, and this has {len(cells)}{_separator_hint(line)}"
        raise _violation("two_values", number, cause)
    return cells


def _moment(number: int, text: str, previous: datetime | None) -> datetime:
    try:
        moment = datetime.fromisoformat(text if _TIMESTAMP.fullmatch(text) else "")
    except ValueError:
        cause = f"{text[:40]!r} is not a time of the form YYYY-MM-DDTHH:MM:SSZ"
        raise _violation("timestamp", number, cause) from None
    if previous and moment - previous != timedelta(seconds=STEP_SECONDS):
        step = (moment - previous).total_seconds()
        cause = f"{text} is {step:.0f} s after the row before, not {STEP_SECONDS} s"
        raise _violation("timestamp", number, cause)
    return moment


def _rate(number: int, text: str) -> int:
    if not _PLAIN_INTEGER.fullmatch(text) or not BPM[0] <= int(text) <= BPM[1]:
        cause = f"bpm must be a plain integer from {BPM[0]} to {BPM[1]}, not {text[:40]!r}"
        raise _violation("bpm", number, cause)
    return int(text)


def _check_statistics(rates: list[int]) -> None:
    """Check the mean and the deviation, in exact fractions, so that a range includes its ends."""
    mean = Fraction(sum(rates), len(rates))
    variance = sum((rate - mean) ** 2 for rate in rates) / (len(rates) - 1)
    lines = f"lines 2 to {len(rates) + 1}"
    if not MEAN[0] <= mean <= MEAN[1]:
        raise InvalidSubmission(
            "mean", f"{lines}: the mean {float(mean):.4f} is not in {list(MEAN)}"
        )
    if not DEVIATION[0] ** 2 <= variance <= DEVIATION[1] ** 2:
        raise InvalidSubmission(
            "standard_deviation",
            f"{lines}: the sample standard deviation {float(variance) ** 0.5:.7f}"
            f" is not in {list(DEVIATION)}",
        )
