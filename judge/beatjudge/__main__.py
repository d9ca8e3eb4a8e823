"""Run as `python JUDGE/beatjudge`, where JUDGE is the unpacked Judge payload."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    # The judge multiplies no matrices, and starting a thread pool for that is slow.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    private = Path(__file__).resolve().parent.parent
    sys.path[0] = str(private)

    from beatcommon.tuning import tuned_for_a_short_run

    with tuned_for_a_short_run():
        from beatjudge._main import main

        status = main(private)
    sys.exit(status)
