"""Turns a signal into one exception in the main thread, so that a program unwinds at once."""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = tuple(
    signal.Signals[name]
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
)
_SECONDS_BETWEEN_REMINDERS = 0.1
_SECONDS_TO_UNWIND = 10


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number
        self.exit_status = 128 + number


@contextmanager
def stoppable(*more_signals: int, patience: float = _SECONDS_TO_UNWIND) -> Iterator[None]:
    """After a signal, the block ends with Stopped, whatever it makes of the exception.

    A second signal does not interrupt the clean-up. If that takes more than `patience` seconds,
    the process exits. A signal that is ignored, as under `nohup`, stays so.
    """
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        if not _is_unwinding():
            raise Stopped(received[0])

    numbers = [n for n in (*STOP_SIGNALS, *more_signals) if signal.getsignal(n) != signal.SIG_IGN]
    with ExitStack() as undo:
        for number in numbers:
            undo.callback(signal.signal, number, signal.signal(number, stop))
        if os.name == "posix":
            undo.enter_context(_reminders(numbers, patience))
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


@contextmanager
def _reminders(numbers: list[int], patience: float) -> Iterator[None]:
    """Sends a signal to the main thread again and again, as the first may be lost.

    The kernel may give it to another thread, which leaves the main one asleep in its system
    call. And Python drops an exception that is raised inside a finaliser.
    """
    main, sending, is_over = threading.get_ident(), threading.Lock(), False
    arrivals, wakeup = os.pipe()

    def remind() -> None:
        with open(arrivals, "rb", buffering=0) as stream:
            while (arrived := stream.read(1)) and arrived[0] not in numbers:
                pass
            deadline = time.monotonic() + patience
            while arrived:
                time.sleep(_SECONDS_BETWEEN_REMINDERS)
                with sending:
                    if is_over:
                        return
                    if time.monotonic() > deadline:
                        os._exit(128 + arrived[0])
                    signal.pthread_kill(main, arrived[0])

    os.set_blocking(wakeup, False)
    earlier = signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    # Unknown to `threading`: it holds no lock while it waits, so it is no reason not to fork.
    _thread.start_new_thread(remind, ())
    try:
        yield
    finally:
        with sending:
            is_over = True
        signal.set_wakeup_fd(earlier)
        os.close(wakeup)
