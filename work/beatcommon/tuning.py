"""Makes a program that runs for a few seconds spend less of them on Python's housekeeping."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def tuned_for_a_short_run() -> Iterator[None]:
    """Tune Python for the block, which must be a whole program, as the settings are global."""
    # Imports make many objects and no garbage, so the collector may look less often.
    gc.set_threshold(200_000)
    # Once glibc has freed so large a block, it keeps smaller ones for reuse, as mallopt(3) says.
    # Otherwise it asks the kernel for fresh pages for each record's arrays.
    bytes(30_000_000)
    # A thread that comes back from reading or unpacking would else wait 5 ms for its turn.
    sys.setswitchinterval(0.0002)
    yield
    # Otherwise Python goes through all objects once more as it ends.
    gc.freeze()
