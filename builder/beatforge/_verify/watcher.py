"""Starts a judge, and prints a line for each way in which it sets about running submitted code.

Its source is given to `python -c`, with the judge's folder and arguments. It goes by Python's
audit events, so it finds an author's mistake, and not an evaluator that is written to hide.
"""

import os
import re
import runpy
import sys
from pathlib import Path
from typing import Any

PREFIX = "watcher: "
IN_ITS_OWN_PROCESS, IN_A_SANDBOX = "own process", "sandbox"
STARTS_A_PROGRAM_ON_IT, STARTS_ANOTHER_PROGRAM = "program on the submission", "another program"
PLAIN_DATA = (".csv", ".tsv", ".json", ".jsonl", ".txt", ".md")
_STARTING = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"}
_STAGED = re.compile(r"beatjudge-\w+\.scratch/solution\b")
# Libraries compile short texts, such as the name of a type, that a submission may hold too.
_LONG_TEXT = 20


class _Watcher:
    def __init__(self, submitted: list[bytes]) -> None:
        self._submitted = submitted
        self._is_submitted: dict[str, bool] = {}
        """For each file name, whether the text last compiled under it was the submission's."""
        self._last_opened = ""

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "compile":
            source, name = arguments
            # A module of the judge's own may have the same text as a solution.
            is_a_file = os.path.isabs(str(name)) and os.path.exists(name)
            self._is_submitted[str(name)] = not is_a_file and self._is_from_the_submission(source)
        elif event == "open" and not str(arguments[0]).endswith((".py", ".pyc")):
            self._last_opened = str(arguments[0])
        elif event in _STARTING and "beatjudge._isolation.warden" in str(arguments):
            self._say(IN_A_SANDBOX)
        elif event in _STARTING:
            is_on_it = _STAGED.search(f"{arguments} {os.getcwd()}")
            self._say(STARTS_A_PROGRAM_ON_IT if is_on_it else STARTS_ANOTHER_PROGRAM)
        elif event == "import" and arguments[0].startswith("multiprocessing.popen_"):
            # No event tells when multiprocessing starts a new Python.
            self._say(STARTS_ANOTHER_PROGRAM)
        elif self._runs_submitted_code(event, arguments):
            self._say(IN_ITS_OWN_PROCESS)

    def _runs_submitted_code(self, event: str, arguments: tuple[Any, ...]) -> bool:
        if event == "exec":
            name = str(getattr(arguments[0], "co_filename", ""))
            return self._is_submitted.get(name, False) or bool(_STAGED.search(name))
        if event == "pickle.find_class":
            read = self._last_opened
            return bool(_STAGED.search(read)) and not read.endswith(PLAIN_DATA)
        return event in ("ctypes.dlopen", "import") and bool(_STAGED.search(str(arguments[:2])))

    def _is_from_the_submission(self, source: object) -> bool:
        text = source.encode(errors="replace") if isinstance(source, str) else source
        if not isinstance(text, bytes) or not (text := text.strip()):
            return False
        # The frames are this method's, the hook's, and that of the code which compiles.
        is_the_evaluators = "/judge/evaluator/" in sys._getframe(2).f_code.co_filename
        if is_the_evaluators or len(text) >= _LONG_TEXT:
            return any(text in file for file in self._submitted)
        return text in self._submitted

    @staticmethod
    def _say(what: str) -> None:
        os.write(1, f"\n{PREFIX}{what}\n".encode())


if __name__ == "__main__":
    sys.argv = sys.argv[1:]
    folder = next(each for each in sys.argv if each.startswith("--submission=")).partition("=")[2]
    files = filter(Path.is_file, Path(folder).rglob("*"))
    sys.addaudithook(_Watcher([file.read_bytes().strip() for file in files]))
    runpy.run_path(sys.argv[0], run_name="__main__")
