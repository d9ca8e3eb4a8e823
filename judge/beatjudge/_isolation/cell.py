"""Where a solution runs, and what it may touch there."""

import os
import site
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from glob import glob

DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# Only these parts of an installation's prefix are shown, as /usr/src/app, say, may hold the ZIP.
_PREFIX_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_SYSTEM_PATTERNS = (
    "/usr/share",
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/group",
    "/etc/ld.so.*",
    "/etc/localtime",
    "/etc/matplotlibrc",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/python3*",
    "/sys/devices/system/cpu",
)


class Refusal(Exception):
    """This machine lacks a layer of isolation that no solution may run without."""


@dataclass(frozen=True)
class Cell:
    home: str
    """The solution's home folder, which holds `solution` and `tmp`."""
    user: int | None
    """The user ID to switch to. None inside a user namespace, which has done that already."""
    readable: list[str]
    shared: list[str]
    """Writable folders outside `home`."""
    hidden: list[str]
    """Paths below `readable` that Landlock has to leave out."""
    namespaced: bool
    exposed: bool
    """Whether only Landlock protects the host's files and sockets, as there are no namespaces."""


def user_packages() -> list[str]:
    return [site.getusersitepackages()] if site.ENABLE_USER_SITE else []


def program_paths(extra: Iterable[str]) -> list[str]:
    """Return the paths that Python, its packages and a compiler need to read, parents first."""
    prefixes = {"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix}
    # An environment's python is often a chain of links through other prefixes.
    link = sys.executable
    while os.path.islink(link):
        link = os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))
        prefixes.add(os.path.dirname(os.path.dirname(link)))
    paths = {os.path.join(prefix, part) for prefix in prefixes for part in _PREFIX_PARTS}
    paths.update(extra, user_packages(), *map(glob, _SYSTEM_PATTERNS))
    paths.update([os.path.realpath(path) for path in paths])
    outermost = (path for path in paths if not any(is_below(path, other) for other in paths))
    return sorted(filter(os.path.exists, outermost))


def is_below(path: str, folder: str) -> bool:
    return path.startswith(folder + "/")
