"""The tests read the real records in place. `make` runs this file first, so it needs no package."""

import os
import sys
from pathlib import Path

FOLDERS = ("mitdb/1.0.0", "svdb/1.0.0", "nstdb/1.0.0", "sleep-edfx/1.0.0")


def problem_with(source):
    """It does not repeat the source, as a URL may hold a password."""
    needed = f"a folder that holds {', '.join(FOLDERS)}"
    if not source:
        return f"This needs the real records. Add SOURCE= with {needed}."
    folder = Path(source).expanduser()
    if not (lacking := [name for name in FOLDERS if not os.path.isdir(folder / name)]):
        return None
    cause = f"It lacks {lacking[0]}" if os.path.isdir(folder) else "It is no folder"
    return (
        f"This reads the records in place, so SOURCE= or BEATFORGE_SOURCE must be {needed}."
        f" {cause}.\nA URL or an archive will do for `make package`. With neither setting,"
        " `make test` needs no data."
    )


if __name__ == "__main__":
    sys.exit(problem_with(os.environ.get("BEATFORGE_SOURCE")))
