"""An allow-list of files, enforced by Landlock as far as the kernel's version of it goes."""

import os
import struct
from collections.abc import Iterator

from beatjudge._isolation import kernel
from beatjudge._isolation.cell import DEVICES, Cell, is_below

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
# Landlock's version 1 has 13 rights. Version 2 adds moving between folders, 3 truncating, and 9
# connecting to a Unix socket by its path.
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: 1 << 13, 3: _TRUNCATE, 9: 1 << 16}
_MOVES_SINCE, _TCP_SINCE, _SCOPES_SINCE = 2, 4, 6


def version() -> int:
    try:
        return kernel.call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def restrict(cell: Cell) -> None:
    abi = version()
    # Version 1 refuses every move between folders, so it is used only if nothing else hides the
    # files.
    if abi < (1 if cell.exposed else _MOVES_SINCE):
        return
    everything = sum(rights for since, rights in _RIGHTS_SINCE.items() if abi >= since)
    bind_and_connect = 3 if abi >= _TCP_SINCE else 0
    abstract_sockets_and_signals = 3 if abi >= _SCOPES_SINCE else 0
    handled = struct.pack("3Q", everything, bind_and_connect, abstract_sockets_and_signals)
    ruleset = kernel.call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    rules = [(path, everything) for path in (cell.home, *cell.shared, *DEVICES)]
    for path in (*cell.readable, "/proc"):
        rules += _read_rules(os.path.realpath(path), cell.hidden)
    for path, rights in rules:
        if os.path.exists(path):
            descriptor = os.open(path, os.O_PATH)
            allowed = rights if os.path.isdir(path) else rights & _FILE_RIGHTS
            kernel.call(
                "syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0
            )
            os.close(descriptor)
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _read_rules(path: str, hidden: list[str]) -> Iterator[tuple[str, int]]:
    """Yield the rules that let a path be read, except for the hidden paths below it.

    Landlock has no exceptions, so a folder that holds a hidden path is allowed entry by entry.
    """
    if path in hidden:
        return
    if not any(is_below(secret, path) for secret in hidden):
        yield path, _EXECUTE | _READ_FILE | _READ_DIR
        return
    yield path, _READ_DIR
    for entry in list(os.scandir(path)):
        if not entry.is_symlink():
            yield from _read_rules(entry.path, hidden)
