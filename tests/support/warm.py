"""Runs beatforge, or a ZIP's judge, in a process that is forked from one with the imports done.

Starting Python and importing pydantic, NumPy and wfdb takes ten times as long as most commands.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["support.preload"])


def command_line(arguments):
    from beatforge.cli import main

    return main(list(map(str, arguments)))


def judge_program(arguments):
    """What `python JUDGE/beatjudge ...` does. Its warden and the solution start afresh as ever."""
    sys.argv = list(map(str, arguments))
    for name in [name for name in sys.modules if name.startswith(("beatjudge", "beatkit"))]:
        del sys.modules[name]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        return ending.code


def in_a_fork(function, *arguments, env=None, cwd=None, umask=0o022):
    """Like `subprocess.run`. What `function` returns is the exit status."""
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("stdout", "stderr")]
        setting = streams, os.environ | (env or {}), cwd or os.getcwd(), umask
        process = _CONTEXT.Process(target=_child, args=(*setting, function, arguments))
        process.start()
        process.join()
        output = (path.read_text(errors="replace") for path in streams)
        return subprocess.CompletedProcess(arguments, process.exitcode, *output)


def _child(streams, environment, cwd, umask, function, arguments):
    for descriptor, path in enumerate(streams, 1):
        with path.open("w") as file:
            os.dup2(file.fileno(), descriptor)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    os.umask(umask)
    tempfile.tempdir = None
    sys.exit(function(*arguments))
