"""Emulators and gVisor stand between a program and Linux, and lack calls that isolation needs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from beatjudge._isolation.cell import Refusal

_GVISOR_VERSION = "#1 SMP Sun Jan 10 15:06:54 PST 2016"
_UNDER_GVISOR = (
    "the judge runs under gVisor, which lacks {call}. Run its container with runc: make that"
    " Docker's default runtime, or use nodes without gVisor"
)
_UNDER_EMULATION = (
    "the kernel refuses {call}, as under emulation (QEMU, Rosetta) of another processor. Use a host"
    " of this one, {machine}, or build the task for yours: on Apple Silicon or Graviton, with"
    " `beatforge package --platform linux/arm64`"
)


@contextmanager
def needing(call: str) -> Iterator[None]:
    """For a call that every real kernel has."""
    try:
        yield
    except OSError:
        system = os.uname()
        reason = _UNDER_GVISOR if system.version == _GVISOR_VERSION else _UNDER_EMULATION
        raise Refusal(reason.format(call=call, machine=system.machine)) from None
