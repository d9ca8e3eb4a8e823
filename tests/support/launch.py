"""Runs a command as if on another machine: launch.py [--user] [--without CALL]... -- COMMAND

As root it first makes this Python reachable for other users, in a mount namespace of its own,
so that no folder of the host changes its mode.
"""

import argparse
import errno
import os
import sys
from pathlib import Path

import pyseccomp

from beatjudge._isolation import identity, kernel, namespaces

BIND_RECURSIVE, PRIVATE_RECURSIVE = 0x5000, 0x44000
NOBODY = 65534


def open_the_way_to(paths):
    kernel.call("unshare", namespaces.NEW_MOUNTS)
    kernel.call("mount", None, "/", None, PRIVATE_RECURSIVE, None)
    handles = {path: os.open(path, os.O_PATH) for path in sorted(paths)}
    for path, handle in handles.items():
        for parent in reversed(path.parents):
            if parent.exists() and not parent.stat().st_mode & 0o001:
                kernel.call("mount", "tmpfs", str(parent), "tmpfs", 0, "mode=755")
        if not path.exists():
            path.mkdir(parents=True)
            kernel.call("mount", f"/proc/self/fd/{handle}", str(path), None, BIND_RECURSIVE, None)


parser = argparse.ArgumentParser()
parser.add_argument("--user", action="store_true")
parser.add_argument("--without", action="append", default=[])
parser.add_argument("command", nargs="+")
options = parser.parse_args()
if os.geteuid() == 0:
    open_the_way_to({Path(sys.base_prefix), Path(sys.prefix), Path(__file__).resolve().parents[2]})
if options.without:
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    rules.set_attr(pyseccomp.Attr.CTL_NNP, int(os.geteuid() != 0))
    for call in options.without:
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
    rules.load()
if options.user and os.geteuid() == 0:
    identity.become(NOBODY)
os.chdir("/")
os.execv(options.command[0], options.command)
