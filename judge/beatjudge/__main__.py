"""Run as `python JUDGE/beatjudge`, where JUDGE is the unpacked Judge payload."""

import gc
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    # The judge multiplies no matrices, and starting a thread pool for that is slow.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Imports make many objects and no garbage.
    gc.set_threshold(200_000)
    private = Path(__file__).resolve().parent.parent
    sys.path[0] = str(private)

    from beatjudge._main import main

    sys.exit(main(private))
