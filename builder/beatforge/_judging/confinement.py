"""Keeps the code of a stranger's ZIP from the network, and from the user's environment and files.

The code sees Python, the system's programs and the folders that it is given. All that it writes
goes to a file system in memory, which is gone when it ends.
"""

import json
import os
import site
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import beatcommon
import beatjudge
from beatcommon.machine import MemoryGroup
from beatcommon.scratch import scratch_folder
from beatjudge._isolation.cell import program_paths

# pyseccomp finds its library with /sbin/ldconfig, and a judge reads its cgroup's limit of memory.
_NEEDED_BY_A_JUDGE = ("/sbin", "/usr/sbin", "/sys/fs/cgroup")
# In the usual temporary folder, a judge would take its own payloads for leftovers and remove them.
_HOME = "/confined"


def confined(
    command: Sequence[str],
    empty_folder: Path,
    *,
    readable: Sequence[Path] = (),
    copied: Sequence[Path] = (),
    hidden: Sequence[Path] = (),
    working_folder: Path = Path("/"),
) -> tuple[list[str], dict[str, str]]:
    """Return the command line and the environment that run `command` confined.

    Every folder has its usual path inside. `readable` ones must be open to all users. Of `copied`
    ones the command gets its own copies. `hidden` is left out of Python's packages.
    """
    user_packages = {"PYTHONUSERBASE": site.getuserbase()} if site.ENABLE_USER_SITE else {}
    plan = {
        "command": list(command),
        "folder": str(working_folder),
        "environment": {
            "PATH": f"{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/bin:/bin",
            "HOME": _HOME,
            "TMPDIR": _HOME,
            "LANG": "C.UTF-8",
            **user_packages,
        },
        "root": str(empty_folder),
        "readable": program_paths([*_NEEDED_BY_A_JUDGE, *map(str, readable)]),
        "copied": list(map(str, copied)),
        "hidden": list(map(str, hidden)),
        "bytes": int(MemoryGroup.find().machine_bytes // 2),
    }
    start = Path(__file__).with_name("confined_start.py")
    libraries = (str(Path(each.__path__[0]).parent) for each in (beatjudge, beatcommon))
    environment = {"PYTHONPATH": ":".join(libraries), "LANG": "C.UTF-8"}
    return [sys.executable, "-P", str(start), json.dumps(plan)], environment


@cache
def obstacle_to_confinement() -> str | None:
    """Return why this machine cannot confine code, or None if it can. It finds out by trying."""
    if sys.platform != "linux":
        return "that needs Linux"
    with scratch_folder() as root:
        command, environment = confined([sys.executable, "-S", "-c", ""], root)
        done = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
    last_words = done.stderr.strip().rpartition("\n")[2]
    return (
        (last_words or f"a trial ended with status {done.returncode}") if done.returncode else None
    )
