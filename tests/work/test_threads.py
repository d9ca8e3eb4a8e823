"""Arrays are read in several threads at once, by the judge, the audit and a build."""

import ast
import gc
import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from beatforge._building.entries import array_entries
from beatkit.records import encode_record, read_record

ENCODED = encode_record(np.ones((9, 2), "i2"), [1, 1], "ab", 360, np.array([0]), np.array(["N"]))
READERS = {
    "a record": lambda: read_record(io.BytesIO(ENCODED)).signal.sum(),
    "the ledger's arrays": lambda: array_entries("work", {"a.npz": ENCODED}),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_switch_of_threads_while_numpy_parses_a_header_does_no_harm(reader):
    """Unguarded, Python 3.11.7 raises SystemError here. The collector makes the switches."""

    def read_at(depth):
        return read_at(depth - 1) if depth else READERS[reader]()

    def switch(phase, info):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(2e-4)

    expected, threshold = read_at(0), gc.get_threshold()
    gc.callbacks.append(switch)
    gc.set_threshold(1, 1_000_000)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(read_at, range(24)))
    finally:
        gc.set_threshold(*threshold)
        gc.callbacks.remove(switch)
    assert found == [expected] * 24
