import fcntl
import importlib.util
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from support import (
    COHORT,
    ECG,
    HEART,
    HOLTER,
    REPOSITORY,
    SLEEP,
    SOURCE,
    beatforge,
    build,
    judged,
    parts,
    standins,
)
from support.guide import BRAKING, task_from_the_guide
from support.kit import Kit
from support.mirror import problem_with

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED_FOLDER = "BEATFORGE_TESTS_FOLDER"
NEEDS = {
    "real_data": (SOURCE, "needs the PhysioNet files: make test SOURCE=..."),
    "root": (os.geteuid() == 0 and sys.platform == "linux", "needs root on Linux"),
    "compiler": (shutil.which("gcc"), "needs gcc"),
    "extras": (importlib.util.find_spec("keras"), "needs PyTorch and the rest: make extras"),
    "browser": (shutil.which("chromium"), "needs chromium"),
}


def pytest_addoption(parser):
    parser.addoption("--part", action="append", choices=parts.NAMES, help="default: all")
    parser.addoption("--journal", type=Path, help="note each outcome, and leave out what passed")


def pytest_configure(config):
    if SOURCE and (problem := problem_with(os.environ["BEATFORGE_SOURCE"])):
        raise pytest.UsageError(problem)
    for name, meaning in parts.MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    for name, (_, reason) in NEEDS.items():
        config.addinivalue_line("markers", f"{name}: {reason}")
    if not hasattr(config, "workerinput"):
        # One for all workers, and one that other users can reach, unlike pytest's own.
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        config.add_cleanup(folder.cleanup)
        os.chmod(folder.name, 0o755)
        os.environ[SHARED_FOLDER] = os.path.realpath(folder.name)
        if config.option.journal:
            config.pluginmanager.register(parts.Journal(config.option.journal))


def pytest_collection_modifyitems(config, items):
    outcomes = parts.Journal(config.option.journal).read() if config.option.journal else {}
    chosen = config.option.part or parts.NAMES
    items[:] = [
        item
        for item in items
        if parts.part_of(item) in chosen and outcomes.get(item.nodeid) != "passed"
    ]


def pytest_runtest_setup(item):
    for name, (available, reason) in NEEDS.items():
        if item.get_closest_marker(name) and not available:
            pytest.skip(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI may skip nothing: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    if not SOURCE:
        terminalreporter.write_line("No SOURCE: the ECG tests ran on simulated records.")


@pytest.fixture(scope="session", autouse=True)
def shared():
    """No test touches the real cache."""
    folder = Path(os.environ[SHARED_FOLDER])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEATFORGE_CACHE", str(folder / "cache"))
        patch.setenv("BEATFORGE_TASKS", str(folder / "tasks"))
        # A test that forgets its source must not fall back on PhysioNet.
        patch.setenv("BEATFORGE_SOURCE", str(SOURCE or folder / "no-source"))
        # For the fork server, which ignores this process's path. And compile each module once.
        patch.setenv("PYTHONPATH", str(REPOSITORY / "tests"))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        # The fork server may have no pool of threads, and starting one slows every other command.
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        previous = os.umask(0o022)
        yield folder
        os.umask(previous)


@pytest.fixture(scope="session")
def once(shared):
    """`once(name, make)` calls `make` in one of the workers, and gives them all its result."""

    def once(name, make):
        with (shared / f"{name}.once").open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if not (stored := file.read()):
                file.write(stored := pickle.dumps(make()))
        return pickle.loads(stored)

    return once


@pytest.fixture
def open_tmp(shared):
    with tempfile.TemporaryDirectory(dir=shared) as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture(scope="session")
def mirror(shared, once):
    return SOURCE or once("mirror", lambda: standins.synthetic_ecg(shared))


@pytest.fixture(scope="session")
def ecg_zip(shared, once, mirror):
    return once(ECG, lambda: build(ECG, mirror, shared))


@pytest.fixture
def kit(ecg_zip, tmp_path):
    return Kit(ecg_zip, tmp_path / "my größe kit")


@pytest.fixture(scope="session")
def cohort_zip(shared, once):
    if not SOURCE:
        pytest.skip(NEEDS["real_data"][1])
    return once(COHORT, lambda: build(COHORT, SOURCE, shared))


@pytest.fixture(scope="session")
def other_mirror(shared, once):
    return once("other_mirror", lambda: standins.two_database_mirror(shared))


@pytest.fixture(scope="session")
def other_zip(shared, once, other_mirror):
    return once("other_zip", lambda: standins.two_database_zip(shared, other_mirror))


@pytest.fixture(scope="session")
def holter_zip(shared, once):
    if not SOURCE:
        pytest.skip(NEEDS["real_data"][1])
    return once(HOLTER, lambda: build(HOLTER, SOURCE, shared))


@pytest.fixture(scope="session")
def noisy_mirror(shared, once):
    return once("noisy_mirror", lambda: standins.noisy_mirror(shared))


@pytest.fixture(scope="session")
def noisy_zip(shared, once, noisy_mirror):
    return once("noisy_zip", lambda: standins.noisy_zip(shared, noisy_mirror))


@pytest.fixture
def noisy_kit(noisy_zip, tmp_path):
    kit = Kit(noisy_zip, tmp_path / "my größe kit")
    kit.solve(standins.PEAKS)
    return kit


@pytest.fixture(scope="session")
def heart_zip(shared, once):
    return once(HEART, lambda: build(HEART, shared, shared))


@pytest.fixture(scope="session")
def braking_zip(shared, once):
    """The guide's scored task. It is not installed, so its code is a stranger's."""

    def make():
        task = task_from_the_guide(BRAKING, shared / "author")
        beatforge("pin", "--task", task)
        return build(task, shared, shared / "author")

    return once(BRAKING, make)


@pytest.fixture(scope="session")
def sleep_zip(shared, once):
    if not SOURCE:
        pytest.skip(NEEDS["real_data"][1])
    return once(SLEEP, lambda: build(SLEEP, standins.sleep_with_stand_in_psg(shared), shared))


@pytest.fixture(scope="session")
def isolation(once, ecg_zip):
    """Skips where the judge refuses to run anything. Gives the score of all-N."""
    result = once("all_n", lambda: judged(ecg_zip, standins.ALL_N, expect_status=None))
    if "cannot isolate" in result["summary"]:
        pytest.skip(result["summary"])
    assert result["valid"], result
    return result["score"]
