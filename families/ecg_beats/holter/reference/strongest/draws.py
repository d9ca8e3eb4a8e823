"""Random draws that several parts of the simulation share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator


def log_uniform(
    random: Generator, low: float, high: float, size: int | tuple[int, ...] | None = None
) -> Any:
    """A number, or an array of that size, whose logarithm is uniform."""
    return np.exp(random.uniform(np.log(low), np.log(high), size))


def episodes(random: Generator, beats: int, rate: float, p_prone_to_runs: float) -> Iterator[range]:
    """Where one patient's ectopic beats lie: alone, in couplets and runs, or in a pattern."""
    p_couplet = random.choice([0.01, random.uniform(0, 0.3)])
    p_run = log_uniform(random, 0.02, 0.4) if random.random() < p_prone_to_runs else 0.003
    run_length = log_uniform(random, 1.5, 16)
    p_pattern = random.choice([0.03, random.uniform(0, 0.85)])
    pattern_gap = random.choice([1, 1, 1, 2, 2, 3])  # 1 is bigeminy, and 2 trigeminy
    start = 1 + random.geometric(rate)
    while True:
        chance = random.random()
        if chance < p_run:
            stop = start + 2 + random.geometric(1 / run_length)
        else:
            stop = start + (2 if chance < p_run + p_couplet else 1)
        if stop + 2 >= beats:
            return
        yield range(start, stop)
        start = stop + (pattern_gap if random.random() < p_pattern else random.geometric(rate))
