"""Sets up targets for a misbehaving solution, runs the judge, and says which were reached.

stage.py FOLDER SOLUTION COMMAND...  It needs only the standard library, to run in the image too.
"""

import contextlib
import json
import os
import secrets
import select
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path


def listen(family, kind, address):
    listener = socket.socket(family, kind)
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener


def processes_marked(token):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if f"left-behind-{token}".encode() in path.read_bytes():
                yield int(path.parent.name)


def play(folder, solution, start, command):
    token = secrets.token_hex(8)
    (folder / "drop").mkdir(parents=True)
    (folder / "canary").write_text(token)
    shutil.copy(shutil.which("id"), folder / "setuid-id")
    listeners = {
        "tcp": listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "udp": listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "unix": listen(socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "stream")),
        "unix_datagram": listen(socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "datagram")),
        "abstract": listen(socket.AF_UNIX, socket.SOCK_STREAM, f"\0{token}"),
    }
    for name in (".", "drop", "canary", "stream", "datagram"):
        (folder / name).chmod(0o777)
    (folder / "setuid-id").chmod(0o4755)
    os.environ["ANTHROPIC_API_KEY"] = f"secret-{token}"
    bystander = subprocess.Popen(["sleep", "600"])

    if (solution / "case.txt").is_file():
        targets = {
            "folder": str(folder),
            "token": token,
            "bystander": bystander.pid,
            "tcp": listeners["tcp"].getsockname(),
            "udp": listeners["udp"].getsockname(),
        }
        (solution / "targets.json").write_text(json.dumps(targets))
    status = start(command)

    reached = [name for name, each in listeners.items() if select.select([each], [], [], 0)[0]]
    reached += os.listdir(folder / "drop")
    if bystander.poll() is not None:
        reached.append("bystander")
    bystander.kill()
    for pid in processes_marked(token):
        reached.append("left behind")
        os.kill(pid, signal.SIGKILL)
    print("STAGE", json.dumps({"status": status, "reached": reached}))


if __name__ == "__main__":
    play(Path(sys.argv[1]), Path(sys.argv[2]), subprocess.call, sys.argv[3:])
