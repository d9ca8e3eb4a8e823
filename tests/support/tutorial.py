"""Follows the tutorial in a fresh copy of the project."""

import re
import shutil

from support import REPOSITORY, run

PAGE = REPOSITORY / "docs/tutorial.md"


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", PAGE.read_text())


def follow(folder, source):
    """Returns all that it printed."""
    listing = "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    for name in run(*listing, cwd=REPOSITORY).stdout.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    ours = dict.fromkeys(("BEATFORGE_TASKS", "PYTHONPATH", "MAKEFLAGS", "MAKELEVEL"), "")
    script = "".join(["exec 2>&1\n", *blocks("sh")])
    environment = ours | {"BEATFORGE_SOURCE": str(source)}
    return run("bash", "-ec", script, cwd=folder, env=environment, timeout=1800).stdout
