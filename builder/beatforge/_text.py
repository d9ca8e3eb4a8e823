"""Text from a package, a log or a submission, on its way to a terminal."""

import re

_CREDENTIALS = re.compile(
    r"""(?<=://)
    (?! ([\w-]+\.[\w.-]+ | localhost) :\d+ [/?] )  # A host and its port.
    ( [^\s/:]*: [^\n@]* (@\S*)?  # People leave a password's own /, ? and @ unescaped.
    | [^\s/?]*
    ) @""",
    re.VERBOSE,
)


def printable(text: str) -> str:
    """One line, without control characters."""
    return "".join(c if c.isprintable() else " " for c in text)


def without_passwords(text: str) -> str:
    """Also without user names, as one may be a token."""
    return _CREDENTIALS.sub("", text)
