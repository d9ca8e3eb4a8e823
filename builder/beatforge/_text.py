"""Text from a package, a log or a submission, on its way to a terminal."""


def printable(text: str) -> str:
    """One line, without control characters."""
    return "".join(c if c.isprintable() else " " for c in text)
