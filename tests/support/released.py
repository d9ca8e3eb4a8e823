"""The released commits, from git's history."""

import tempfile

from support import REPOSITORY, run

FIRST, SECOND, LATEST = RELEASED = ("8624c5d", "496d68a", "a3d5ee6")


def is_in_the_history(commit):
    found = run("sh", "-c", f"git cat-file -e {commit}", cwd=REPOSITORY, status=None)
    return found.returncode == 0


def check_out(commit, folder):
    folder.mkdir()
    with tempfile.NamedTemporaryFile() as archive:
        run("git", "archive", "--output", archive.name, commit, cwd=REPOSITORY)
        run("tar", "-xf", archive.name, "-C", folder)
    return folder


def as_released(checkout):
    """The environment in which `python -m beatforge` is that commit's."""
    path = ":".join(str(checkout / part) for part in ("builder", "judge", "work"))
    return {"PYTHONPATH": path, "BEATFORGE_TASKS": ""}
