"""Starts workers by forking one that has the libraries loaded. That halves a quick fold's time.

The solution itself is still imported afresh, by each worker in its own folders.
"""

import ast
import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from beatcommon.environment import WORKER_COMMAND
from beatcommon.imports import restrict_imports
from beatkit.records import Record, load_training

# Importing these starts no thread and remembers no folder, so a fork after it is safe.
_SAFE_TO_FORK = ("scipy", "sklearn", "pywt")
_MAX_REQUEST_BYTES = 1 << 17


def libraries_to_preload(solution: Path) -> list[str]:
    """List the libraries to import before forking, or none if the solution may configure them."""
    modules = []
    for path in solution.glob("*.py"):
        source = path.read_bytes()
        if b"environ" in source or b"sys.path" in source:
            return []
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            for node in ast.parse(source).body:
                if isinstance(node, ast.Import):
                    modules += [alias.name for alias in node.names]
                elif isinstance(node, ast.ImportFrom) and node.module:
                    modules.append(node.module)
    if any(path.stem in _SAFE_TO_FORK for path in solution.iterdir()):
        return []
    return [module for module in modules if module.partition(".")[0] in _SAFE_TO_FORK]


class ForkedWorker:
    """A forked worker, with as much of `subprocess.Popen`'s interface as the kit needs."""

    def __init__(
        self, server: socket.socket, folder: Path, environment: dict[str, str], death_pipe: int
    ) -> None:
        pipes = [os.pipe() for _ in range(4)]
        ours = [pipes[0][1], *(read for read, _ in pipes[1:])]
        theirs = [pipes[0][0], *(write for _, write in pipes[1:])]
        self.stdin = os.fdopen(ours[0], "wb")
        self.stdout, self.stderr, self._news = (os.fdopen(each, "rb") for each in ours[1:])
        try:
            request = json.dumps([str(folder), environment]).encode()
            socket.send_fds(server, [request], [*theirs, death_pipe])
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        if not (pid := self._news.readline()):
            raise OSError("Python could not start the worker; its message is above")
        self.pid = int(pid)

    def wait(self) -> int:
        with self._news:
            return int(self._news.readline() or -signal.SIGKILL)


class ForkServer:
    def __init__(self, libraries: Sequence[str], environment: dict[str, str]) -> None:
        self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [*WORKER_COMMAND, "--fork-server", str(theirs.fileno()), *libraries],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def start(self, folder: Path, environment: dict[str, str], death_pipe: int) -> ForkedWorker:
        return ForkedWorker(self._channel, folder, environment, death_pipe)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._channel.close()


def serve(descriptor: int, libraries: Sequence[str], work: Callable[[list[Record]], None]) -> None:
    """Fork a worker on each request.

    `work` runs in it, with its own copy of the training records.
    """
    restrict_imports()
    # Importing makes many objects and no garbage.
    gc.disable()
    for library in libraries:
        # If this fails, the solution's own import will fail too, and that error is explained.
        with contextlib.suppress(Exception):
            importlib.import_module(library)
    records = load_training()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    channel = socket.socket(fileno=descriptor)
    while (received := socket.recv_fds(channel, _MAX_REQUEST_BYTES, 5))[0]:
        request, descriptors = received[:2]
        if os.fork() == 0:
            channel.close()
            _become_worker(descriptors, *json.loads(request))
            work(records)
            return
        for each in descriptors:
            os.close(each)


def _become_worker(descriptors: list[int], folder: str, environment: dict[str, str]) -> None:
    """Fork once more and set the child up as a worker. The parent reports how the worker ends."""
    *streams, news, _death_pipe = descriptors
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if pid := os.fork():
        for each in streams:
            os.close(each)
        with contextlib.suppress(OSError):
            os.write(news, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.setsid()
    os.write(news, b"%d\n" % os.getpid())
    for number, each in enumerate(streams):
        os.dup2(each, number)
    for each in (*streams, news):
        os.close(each)
    os.chdir(folder)
    os.environ.update(environment)
    tempfile.tempdir = None
    np.random.seed()
