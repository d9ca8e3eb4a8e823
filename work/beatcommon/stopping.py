"""Turns a signal into one exception in the main thread, so that a program unwinds at once."""

import math
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = tuple(
    signal.Signals[name]
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
)
_SECONDS_TO_UNWIND = 10


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number
        self.exit_status = 128 + number


@contextmanager
def stoppable(*more_signals: int, patience: float = _SECONDS_TO_UNWIND) -> Iterator[None]:
    """Make a signal end the block with `Stopped`, even if the block catches that exception.

    A second signal does not interrupt the clean-up. If the block has not ended `patience` seconds
    after the first, the process exits. A signal that is ignored, as under `nohup`, stays so.
    """
    received: list[int] = []
    deadline = threading.Timer(patience, lambda: os._exit(128 + received[0]))

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1 and math.isfinite(patience):
            deadline.start()
        if not _is_unwinding():
            raise Stopped(received[0])

    with ExitStack() as undo:
        undo.callback(deadline.cancel)
        for number in (*STOP_SIGNALS, *more_signals):
            if signal.getsignal(number) != signal.SIG_IGN:
                undo.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield
        finally:
            if received:
                raise Stopped(received[0])


def _is_unwinding() -> bool:
    error = sys.exception()
    while error and not isinstance(error, Stopped):
        error = error.__context__
    return error is not None
