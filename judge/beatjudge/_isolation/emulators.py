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
    "the kernel refuses {call} ({cause}), as under emulation (QEMU, Rosetta). This is an {machine}"
    " program: run it on such a processor, or build the task for yours, as with"
    " `beatforge package --platform linux/{other}`"
)


@contextmanager
def explain_emulator_failure(call: str) -> Iterator[None]:
    """Explain the failure of a call that every real kernel has: an emulator or gVisor lacks it."""
    try:
        yield
    except OSError as error:
        system = os.uname()
        reason = _UNDER_GVISOR if system.version == _GVISOR_VERSION else _UNDER_EMULATION
        other = "arm64" if system.machine == "x86_64" else "amd64"
        cause = os.strerror(error.errno or 0)
        raise Refusal(
            reason.format(call=call, cause=cause, machine=system.machine, other=other)
        ) from None
