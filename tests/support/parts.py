"""Every test is in one part. `make test`, `.ci/run` and `make release-check` run parts by name."""

import json
from collections import Counter

import pytest

BLOCKED = 77
"""The exit status of a part that this machine cannot run. pytest has no such status itself."""
MARKERS = {
    "slow": "repeats a case in real processes, or waits for a limit, so `make test` leaves it out",
    "ci": "too long for `make test`, so `.ci/run` runs it: as root, and on the real records",
}
# The first that fits counts: the start of a test's path, or one of its markers.
_BY_PATH = {
    "tests/e2e/kubernetes/": "kubernetes",
    "tests/e2e/test_harbor.py": "harbor",
    "tests/e2e/test_edgebench.py": "edgebench",
    "tests/e2e/test_container_sample.py": "container-sample",
    "tests/e2e/": "containers",
    "tests/arm64/": "arm64",
    "tests/project/test_tutorial": "tutorial",
    "tests/families/test_calibration_holter.py": "holter",
    "tests/families/test_calibration.py": "calibration",
}
_BY_MARKER = {
    "ci": "ci",
    "extras": "libraries",
    "real_data": "records",
    **dict.fromkeys(("slow", "root", "browser", "compiler"), "processes"),
}
NAMES = ["quick", *dict.fromkeys([*_BY_MARKER.values(), *_BY_PATH.values()])]


def part_of(item):
    by_path = (part for start, part in _BY_PATH.items() if item.nodeid.startswith(start))
    by_marker = (part for name, part in _BY_MARKER.items() if item.get_closest_marker(name))
    return next(by_path, None) or next(by_marker, "quick")


class Journal:
    """Each test's outcome, written as it ends, so that a later run can leave out what passed."""

    def __init__(self, path):
        self._path = path
        self._outcomes = {}

    def read(self):
        lines = self._path.read_text().splitlines(keepends=True) if self._path.exists() else []
        # A machine that went down may have cut a line short.
        return dict(json.loads(line) for line in lines if line.endswith('"]\n'))

    def counts(self):
        return Counter(self.read().values())

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self._outcomes[report.nodeid] = report.outcome
        if report.when == "teardown":
            entry = [report.nodeid, self._outcomes.get(report.nodeid, "passed")]
            with self._path.open("a") as file:
                file.write(f"\n{json.dumps(entry)}\n")


def first_is_quick(values):
    """For one parameter of a test whose every case starts processes."""
    return [values[0], *(pytest.param(each, marks=pytest.mark.slow) for each in values[1:])]
