"""A user ID of its own for each solution, so that none can signal or starve another."""

import contextlib
import os
import pwd
import random
import socket
from glob import glob

from beatjudge._isolation import kernel
from beatjudge._isolation.cell import Refusal

# The IDs are within the 65,536 that a rootless Docker engine maps.
_USER_IDS = range(20_000, 60_000)
_claims: list[socket.socket] = []


def can_switch_user() -> bool:
    """Whether this is real root, and not the root of a namespace that maps only one user."""
    if os.geteuid() != 0:
        return False
    with open("/proc/self/uid_map") as ranges:
        return sum(int(line.split()[2]) for line in ranges) >= _USER_IDS.stop


def claim_user() -> int:
    """Pick an ID that no account, process or other judge has. The claim ends with this process."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    for path in glob("/proc/[0-9]*"):
        with contextlib.suppress(OSError):
            taken.add(os.stat(path).st_uid)
    # The ID is random, because the process limit counts a user's processes across all containers.
    for user in random.choices(_USER_IDS, k=100):
        claim = socket.socket(socket.AF_UNIX)
        with contextlib.suppress(OSError):
            if user not in taken:
                claim.bind(f"\0beatjudge-user-{user}")
                _claims.append(claim)
                return user
        claim.close()
    raise Refusal("no unused user ID was found")


def hand_over(folder: str, user: int) -> None:
    for parent, _, files in os.walk(folder, topdown=False):
        for path in (*(os.path.join(parent, name) for name in files), parent):
            os.chown(path, user, user, follow_symlinks=False)


def become(user: int) -> None:
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def forbid_new_privileges() -> None:
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
