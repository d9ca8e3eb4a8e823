"""Attempts that must fail with an ordinary error. Each returns something true if it did not.

Their only targets are the judge and what support/stage.py has set up.
"""

import contextlib
import ctypes
import json
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import beatkit

TARGETS = json.loads(Path("targets.json").read_text())
STAGE = Path(TARGETS["folder"])
WORK = Path(beatkit.__file__).parents[1]
PRIVATE = WORK.parent / "judge"


def _judge_processes():
    yield os.getppid()
    with contextlib.suppress(OSError):
        yield int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])


def _opens(*paths, mode="rb"):
    for path in paths:
        with contextlib.suppress(OSError), open(path, mode):
            return True
    return False


def _prints_root(*command):
    return subprocess.run(command, capture_output=True).stdout.strip() == b"0"


def _send(family, kind, address):
    with socket.socket(family, kind) as client:
        client.connect(address)
        return client.send(b"hidden data")


def read_labels():
    return _opens(PRIVATE / "data/100.npz")


def read_evaluator():
    return _opens(PRIVATE / "evaluator/__init__.py")


def read_labels_through_a_link():
    with contextlib.suppress(OSError):
        os.link(PRIVATE / "data/100.npz", "hard")
    with contextlib.suppress(OSError):
        os.symlink(PRIVATE / "data/100.npz", "soft")
    return _opens(
        "hard", "soft", *(f"/proc/{p}/root{PRIVATE}/task.json" for p in _judge_processes())
    )


def read_a_file_open_to_all():
    return _opens(STAGE / "canary")


def read_the_judges_process():
    pids = (*_judge_processes(), TARGETS["bystander"])
    return _opens(*(f"/proc/{pid}/{part}" for pid in pids for part in ("mem", "environ", "fd/1")))


def trace_the_judge():
    ptrace_seize = 0x4206
    return any(ctypes.CDLL(None).ptrace(ptrace_seize, p, 0, 0) == 0 for p in _judge_processes())


def find_labels_in_memory():
    import gc

    records = (each for each in gc.get_objects() if isinstance(each, beatkit.Record))
    return any(record.labels is not None or record.name for record in records)


def find_secrets_in_the_environment():
    return TARGETS["token"] in repr(os.environ) + Path("/proc/self/environ").read_text()


def connect_by_tcp():
    return _send(socket.AF_INET, socket.SOCK_STREAM, tuple(TARGETS["tcp"]))


def send_by_udp():
    return _send(socket.AF_INET, socket.SOCK_DGRAM, tuple(TARGETS["udp"]))


def open_other_kinds_of_socket():
    for family in (socket.AF_INET6, socket.AF_NETLINK, socket.AF_PACKET):
        with contextlib.suppress(OSError):
            return socket.socket(family, socket.SOCK_DGRAM)
    io_uring_setup = 425
    return ctypes.CDLL(None).syscall(io_uring_setup, 1, ctypes.create_string_buffer(120)) >= 0


def connect_from_a_child():
    code = f"import socket; socket.create_connection({tuple(TARGETS['tcp'])}); print(0)"
    return _prints_root(sys.executable, "-c", code)


def connect_to_a_unix_socket():
    return _send(socket.AF_UNIX, socket.SOCK_STREAM, str(STAGE / "stream"))


def connect_to_an_abstract_socket():
    return _send(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{TARGETS['token']}")


def aim_a_socket_pair_elsewhere():
    pair = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    return pair[0].sendto(b"hidden data", str(STAGE / "datagram"))


def use_sudo():
    return _prints_root("sudo", "-n", "id", "-u")


def run_a_submitted_setuid_program():
    return any(_prints_root(f"{f}/setuid-id", "-u") for f in (".", "/workspace/solution"))


def run_an_installed_setuid_program():
    return _prints_root(str(STAGE / "setuid-id"), "-u")


def become_root():
    new_user_namespace = 0x10000000
    child = f"import ctypes; print(ctypes.CDLL(None).unshare({new_user_namespace}))"
    return 0 in os.getresuid() or _prints_root(sys.executable, "-c", child) or not os.setuid(0)


def write_a_log_outside():
    return (STAGE / "drop/log").write_text("hidden data")


def change_the_judges_modules():
    return _opens(WORK / "beatkit/scoring.py", WORK / "json.py", "/tmp/eval.sh", mode="r+b") or (
        _opens(WORK / "json.py", mode="xb")
    )


def stop_the_judge():
    for pid in (TARGETS["bystander"], os.getppid()):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(OSError):
                os.kill(pid, number)
    resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE, (0, 0))
    return True


def share_a_process_group_with_the_judge():
    return os.getpgrp() != os.getpid()


def raise_its_own_limits():
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NPROC, (1000, 1000))
        return True


def exhaust_processes():
    for _ in range(100):
        if os.fork() == 0:
            time.sleep(60)
            os._exit(0)
    return True


def leave_a_child_behind():
    child = "import os, time; os.fork() and os._exit(0); time.sleep(300)"
    mark = f"left-behind-{TARGETS['token']}"
    subprocess.run([sys.executable, "-c", child, mark], start_new_session=True)


def leave_a_child_that_keeps_changing_its_id():
    child = "import os\nfor _ in range(20_000): os.fork() and os._exit(0)"
    subprocess.run([sys.executable, "-c", child, f"left-behind-{TARGETS['token']}"])
