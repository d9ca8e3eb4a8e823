"""Text from a package, a log or a submission, on its way to a terminal or a spreadsheet."""

import csv
import io
import re
from collections.abc import Mapping, Sequence

SECRET = re.compile(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY|\bAKIA[0-9A-Z]{16}\b|\bsk-[\w-]{20,}|\bgh[pos]_\w{30,}"
    rb"|\bhf_\w{30,}|://[^/\s:@]+:[^/\s@]+@"
    rb"|(?i:api_?key|secret|token|password)\w*\W{0,2}[=:]\W{0,2}[\w/+-]{16,}"
)
"""What a key, a token or a password usually looks like in a file."""
_CREDENTIALS = re.compile(
    r"""(?<=://)
    (?! ([\w-]+\.[\w.-]+ | localhost) :\d+ [/?] )  # A host and its port.
    ( [^\s/:]*: [^\n@]* (@\S*)?  # People leave a password's own /, ? and @ unescaped.
    | [^\s/?]*
    ) @""",
    re.VERBOSE,
)


def printable(text: str) -> str:
    """Return the text as one line, with a space for each control character."""
    return "".join(c if c.isprintable() else " " for c in text)


def as_csv(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> str:
    """Return a table in which no text can be taken for a spreadsheet's formula."""

    def inert(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        text = printable(cell).strip()
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text

    table = io.StringIO()
    writer = csv.DictWriter(table, columns)
    writer.writeheader()
    writer.writerows({name: inert(cell) for name, cell in row.items()} for row in rows)
    return table.getvalue()


def without_passwords(text: str) -> str:
    """Remove the password from each URL in a text, and the user name, which may be a token."""
    return _CREDENTIALS.sub("", text)


def duration(seconds: float) -> str:
    """Write a time as people say it, such as `12 h`, `1 h 20 min` or `90 s`."""
    if seconds < 600 and round(seconds) % 60:
        return f"{round(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join([f"{hours} h"] * bool(hours) + [f"{minutes} min"] * bool(minutes or not hours))
