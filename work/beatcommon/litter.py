"""The small files that macOS and Windows add to folders and archives, unseen by their owner."""

import re
from pathlib import PurePosixPath

MAX_LITTER_BYTES = 64_000
"""A larger file is part of the submission, whatever its name."""
_NAMES = re.compile(
    r"\._.*|\.DS_Store|Icon\r|(eh)?thumbs\.db|desktop\.ini|.*:Zone\.Identifier", re.I | re.S
)
_BYTES_FOR_EACH_FILE = 4096


def is_litter(path: PurePosixPath, size: int) -> bool:
    return size <= MAX_LITTER_BYTES and bool(_NAMES.fullmatch(path.name))


def litter_allowance(files: int) -> int:
    """In bytes. macOS may write a block beside each file, and both systems a few larger ones."""
    return 4 * MAX_LITTER_BYTES + files * _BYTES_FOR_EACH_FILE
