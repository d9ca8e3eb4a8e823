"""Reads NumPy's files from any thread."""

import threading
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

# NumPy reads an array's header with `ast`, which fails in Python 3.11.7 if two threads are in it.
_reading = threading.Lock()


def load_npz(file: Path | IO[bytes], *names: str) -> dict[str, NDArray[Any]]:
    """Read the named arrays of a .npz file, or all of them."""
    with _reading, np.load(file) as arrays:
        return {name: arrays[name] for name in names or arrays}


def load_npy(file: IO[bytes]) -> NDArray[Any]:
    with _reading:
        return np.asarray(np.load(file))
