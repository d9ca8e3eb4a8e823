"""A private Docker engine with a stand-in for python:3.11, which leaves the host as it was."""

import functools
import io
import json
import os
import secrets
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import docker
import platformdirs

from beatcommon.installing import TORCH_INDEX_SETTING, is_from_torch_index, torch_index
from beatforge._task.discovery import load_task
from support import ECG, run
from support.server import package_index

BASE_IMAGE, EXPORT_BASE = "python:3.11", "beatforge-stand-in:export"
_PACKAGES = "python3,python3-pip,python-is-python3,ca-certificates"
# Turning forwarding on or off also changes accept_redirects, so that is restored last.
_SETTINGS = [
    Path("/proc/sys/net/ipv4", name) for name in ("conf/all/accept_redirects", "ip_forward")
]


def host_state():
    return {
        "settings": [path.read_text() for path in _SETTINGS],
        "rules": [run("iptables", "-t", table, "-S").stdout for table in ("filter", "nat")],
        "links": sorted(os.listdir("/sys/class/net")),
    }


def _free_subnet():
    routes = run("ip", "-4", "route").stdout
    return next(f"172.29.{n}" for n in range(200, 255) if f"172.29.{n}." not in routes)


def _bridge(undo):
    """The engine is told to leave the firewall alone, so that each change here can be undone."""
    name, subnet = f"bf{secrets.token_hex(4)}", _free_subnet()
    links = json.loads(run("ip", "-json", "link").stdout)
    mtu = min(link["mtu"] for link in links if "UP" in link["flags"])
    run("ip", "link", "add", name, "mtu", mtu, "type", "bridge")
    undo.callback(run, "ip", "link", "delete", name)
    run("ip", "address", "add", f"{subnet}.1/24", "dev", name)
    run("ip", "link", "set", name, "up")
    for path in _SETTINGS:
        undo.callback(path.write_text, path.read_text())
    _SETTINGS[-1].write_text("1")
    for table, *rule in (
        ("nat", "POSTROUTING", "-s", f"{subnet}.0/24", "!", "-o", name, "-j", "MASQUERADE"),
        ("filter", "FORWARD", "-i", name, "-j", "ACCEPT"),
        ("filter", "FORWARD", "-o", name, "-j", "ACCEPT"),
    ):
        run("iptables", "-t", table, "-I", *rule)
        undo.callback(run, "iptables", "-t", table, "-D", *rule)
    return name, mtu


def stop(daemon):
    daemon.terminate()
    try:
        daemon.wait(90)
    finally:
        daemon.kill()


def _remove(folder):
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()]
    for mount in sorted((m for m in mounts if m.startswith(f"{folder}/")), reverse=True):
        run("umount", "--lazy", mount)
    shutil.rmtree(folder)


@contextmanager
def private_engine():
    """Yield the engine's DOCKER_HOST."""
    with ExitStack() as undo:
        folder = Path(tempfile.mkdtemp(prefix="bf-engine-", dir="/tmp"))
        undo.callback(_remove, folder)
        bridge, mtu = _bridge(undo)
        host = f"unix://{folder}/docker.sock"
        settings = {
            "hosts": [host],
            "data-root": f"{folder}/data",
            "exec-root": f"{folder}/run",
            "pidfile": f"{folder}/pid",
            "bridge": bridge,
            "mtu": mtu,
            # On a recent kernel, Debian's runsc takes every network namespace for the host's.
            "runtimes": {"runsc": {"path": "runsc", "runtimeArgs": ["--network=none"]}},
            **dict.fromkeys(("iptables", "ip-forward", "ip-masq"), False),
        }
        (folder / "daemon.json").write_text(json.dumps(settings))
        with (folder / "log").open("w") as log:
            command = ["dockerd", "--config-file", folder / "daemon.json"]
            daemon = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        undo.callback(stop, daemon)
        for _ in range(600):
            assert daemon.poll() is None, (folder / "log").read_text()
            try:
                docker.DockerClient(host).ping()
                break
            except docker.errors.DockerException:
                time.sleep(0.1)
        yield host


def cached(name):
    return Path(platformdirs.user_cache_dir("beatforge-e2e", ensure_exists=True), name)


def _root_file_system():
    archive = cached("bookworm.tar")
    if not archive.exists():
        with tempfile.TemporaryDirectory() as root:
            run("debootstrap", "--variant=minbase", f"--include={_PACKAGES}", "bookworm", root)
            Path(root, "usr/lib/python3.11/EXTERNALLY-MANAGED").unlink()
            run("tar", "-C", root, "--exclude=*.deb", "-cf", f"{archive}.partial", ".")
        Path(f"{archive}.partial").replace(archive)
    return archive


def build_stand_in(client):
    with tempfile.TemporaryDirectory() as context:
        shutil.copy(_root_file_system(), f"{context}/root.tar")
        shutil.copy(ssl.get_default_verify_paths().cafile, f"{context}/host-ca.crt")
        Path(context, "Dockerfile").write_text(
            "FROM scratch\nADD root.tar /\nCOPY host-ca.crt /etc/\n"
            "ENV PIP_CERT=/etc/host-ca.crt LANG=C.UTF-8\n"
            # Otherwise each evaluation waits 15 s for its container to stop.
            "STOPSIGNAL SIGKILL\n"
        )
        client.images.build(path=context, tag=BASE_IMAGE, rm=True)
    # Raises if it is not there: sforge would make the engine pull from a public registry.
    client.images.get(BASE_IMAGE)


@functools.cache
def export_base(client):
    """A stand-in for the image that the exports pin, with those of its programs that they use."""
    install = "apt-get install -y --no-install-recommends curl git make libgomp1"
    dockerfile = f"FROM {BASE_IMAGE}\nRUN apt-get update && {install}\n"
    client.images.build(fileobj=io.BytesIO(dockerfile.encode()), tag=EXPORT_BASE, rm=True)
    return EXPORT_BASE


def gateway(client):
    """The host, as its containers reach it."""
    return client.networks.get("bridge").attrs["IPAM"]["Config"][0]["Gateway"]


@contextmanager
def torch_mirror(client):
    """Serve PyTorch's CPU build to the images, from wherever this machine's pip gets it."""
    (pin,) = filter(is_from_torch_index, load_task(ECG).extra_pins)
    index = cached("index")
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--python-version=3.11"]
    download += ["--dest", index / pin.name, pin]
    if run(*download, status=None).returncode:
        run(*download, "--index-url", torch_index())
    with (
        package_index(index, gateway(client)) as url,
        mock.patch.dict(os.environ, {TORCH_INDEX_SETTING: url}),
    ):
        yield
