"""Programs that only these tests need. They are installed once, into the user's cache."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from e2e.engine import cached, stop
from support import SOURCE, run
from support.parts import BLOCKED

_DEBIAN_PACKAGES = {
    "dockerd": "docker.io",
    "ip": "iproute2",
    "qemu-x86_64-static": "qemu-user-static",
    "qemu-system-aarch64": "qemu-system-arm",
    "/usr/lib/cni/bridge": "containernetworking-plugins",
}


def require_programs(*programs):
    """Also root and the real records."""
    missing = [_DEBIAN_PACKAGES.get(each, each) for each in programs if not shutil.which(each)]
    needs = ["root"] * (os.geteuid() != 0) + ["SOURCE="] * (not SOURCE)
    if needs := needs + [f"Debian's {package}" for package in missing]:
        pytest.exit(f"blocked: these tests need {', '.join(needs)}", returncode=BLOCKED)


def _from_conda_forge(name, *packages, from_pip=()):
    folder = cached(name)
    if not (folder / "complete").exists():
        if not shutil.which("micromamba"):
            pytest.exit(f"blocked: installing {name} needs micromamba", returncode=BLOCKED)
        shutil.rmtree(folder, ignore_errors=True)
        run("micromamba", "create", "--yes", "--prefix", folder, "-c", "conda-forge", *packages)
        if from_pip:
            run(folder / "bin/python", "-m", "pip", "install", "--no-compile", *from_pip)
        (folder / "complete").touch()
    return folder / "bin"


def harbor_programs():
    packages = "python=3.12", "pip", "docker-compose"
    return _from_conda_forge("harbor-0.26", *packages, from_pip=["harbor==0.26.0"])


def kubernetes_programs():
    parts = (f"kubernetes-{part}=1.34" for part in ("server", "node", "client"))
    return _from_conda_forge("kubernetes-1.34", *parts, "etcd")


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)


def free_port():
    with socket.create_server(("", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(is_ready, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_ready():
        assert time.monotonic() < deadline, f"{what} did not come up"
        time.sleep(0.3)


@contextmanager
def registry(folder, port, launcher=(), more_settings=""):
    """On the loopback of the namespace that `launcher` enters. Yields its address."""
    folder.mkdir(exist_ok=True)
    address = f"127.0.0.1:{port}"
    settings = folder / f"{port}.yaml"
    settings.write_text(
        f"version: 0.1\nstorage: {{filesystem: {{rootdirectory: {folder}}}}}\n"
        f"http: {{addr: '{address}'}}\n{more_settings}"
    )
    with (folder / "log").open("a") as log:
        command = [*launcher, "docker-registry", "serve", settings]
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        probe = [*launcher, "curl", "--silent", "--noproxy", "*", address]
        wait_until(lambda: not run(*probe, status=None).returncode, "the registry")
        yield address
    finally:
        stop(server)
