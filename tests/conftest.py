import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from support import ECG, HEART, SLEEP, SOURCE, build, standins, verdict

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

NEEDS = {
    "real_data": (SOURCE, "needs the PhysioNet files: make test SOURCE=..."),
    "root": (os.geteuid() == 0 and sys.platform == "linux", "needs root on Linux"),
    "compiler": (shutil.which("gcc"), "needs gcc"),
    "browser": (shutil.which("chromium"), "needs chromium"),
}


def pytest_configure(config):
    for name, (_, reason) in NEEDS.items():
        config.addinivalue_line("markers", f"{name}: {reason}")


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
        terminalreporter.write_line("No SOURCE: the ECG tests ran on synthetic records.")


@pytest.fixture(scope="session", autouse=True)
def shared():
    """A folder that other users can reach, unlike pytest's own. No test touches the real cache."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        patch.setenv("BEATFORGE_CACHE", str(folder / "cache"))
        patch.setenv("BEATFORGE_TASKS", str(folder / "tasks"))
        # A test that forgets its source must not fall back on PhysioNet.
        patch.setenv("BEATFORGE_SOURCE", str(SOURCE or folder / "no-source"))
        previous = os.umask(0o022)
        yield folder
        os.umask(previous)


@pytest.fixture
def open_tmp(shared):
    with tempfile.TemporaryDirectory(dir=shared) as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.fixture(scope="session")
def mirror(shared):
    return SOURCE or standins.synthetic_ecg(shared)


@pytest.fixture(scope="session")
def ecg_zip(shared, mirror):
    return build(ECG, mirror, shared)


@pytest.fixture(scope="session")
def heart_zip(shared):
    return build(HEART, shared, shared)


@pytest.fixture(scope="session")
def sleep_zip(shared):
    if not SOURCE:
        pytest.skip(NEEDS["real_data"][1])
    return build(SLEEP, standins.sleep_with_stand_in_psg(shared), shared)


@pytest.fixture(scope="session")
def isolation(ecg_zip):
    """Skips where the judge refuses to run anything. Gives the score of all-N."""
    result = verdict(ecg_zip, standins.ALL_N, expect_status=None)
    if "cannot isolate" in result["summary"]:
        pytest.skip(result["summary"])
    assert result["valid"], result
    return result["score"]
