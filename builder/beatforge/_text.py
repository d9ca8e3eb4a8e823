"""Text from a package, a log or a submission, on its way to a terminal."""

import re

# Up to the last @, as people leave a password's own /, ? and @ unescaped.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]*)@")


def printable(text: str) -> str:
    """One line, without control characters."""
    return "".join(c if c.isprintable() else " " for c in text)


def without_passwords(text: str) -> str:
    """Also without user names, as one may be a token."""
    return _CREDENTIALS.sub("", text)
