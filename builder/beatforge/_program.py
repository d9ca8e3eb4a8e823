"""What only the owner of the process may do."""

import os
import signal
from collections.abc import Callable

from beatcommon.tuning import tuned_for_a_short_life


def run_as_owner(main: Callable[[], int]) -> int:
    # Or OpenBLAS's threads spin on the other cores as NumPy is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Before and after the command there is nothing to unwind, and so no traceback to show.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    with tuned_for_a_short_life():
        return main()
