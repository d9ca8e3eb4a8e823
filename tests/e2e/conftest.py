import functools
import signal
import sys

import docker
import pytest
from sforge.harness.backend.docker_backend import DockerBackend

from beatforge._harness.sforge.loader import load_spec
from beatforge._package.reader import Package
from e2e.engine import build_stand_in, host_state, private_engine, torch_mirror
from e2e.tools import require_programs
from support import beatforge, run


@pytest.fixture(scope="session", autouse=True)
def engine(shared):
    require_programs("dockerd", "ip", "iptables", "curl", "debootstrap")
    # Unwind through the fixtures, so that the host is restored.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    before = host_state()
    with private_engine() as host, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", host)
        patch.setenv("SFORGE_LOG_DIR", str(shared / "logs"))
        client = docker.from_env(timeout=600)
        build_stand_in(client)
        yield client
    assert host_state() == before


@pytest.fixture(scope="session")
def pytorch(engine):
    """From here on, the images can get it. Only the sample that CI runs does with less."""
    require_programs("docker-registry", "qemu-x86_64-static", "runsc", "sudo", "gcc")
    with torch_mirror(engine):
        yield


class Harness:
    """One task, with its images built by `beatforge images`."""

    def __init__(self, package, folder, client):
        self.printed = beatforge("images", package, "--out", folder).stdout
        self.spec = load_spec(Package.open(package))
        self.environment = {"SFORGE_TASKS_DIR": str(folder / "tasks")}
        self.backend = DockerBackend(client)

    def sforge(self, *arguments):
        return run(
            sys.executable, "-m", "sforge", "--silent", *arguments, env=self.environment
        ).stdout


@pytest.fixture(scope="session")
def harness(engine, shared):
    return functools.cache(
        lambda package: Harness(
            package, shared / "harness" / package.parent.name / package.stem, engine
        )
    )


@pytest.fixture(scope="session")
def ecg(harness, ecg_zip, pytorch):
    return harness(ecg_zip)
