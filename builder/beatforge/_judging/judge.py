"""Runs a package's own judge on this machine."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import beatjudge
from beatforge._folders import INSTALLED, AnyPath, cache_folder
from beatforge._judging.judgement import Judgement
from beatforge._judging.packages import package_differences
from beatforge._package.reader import Package
from beatjudge import JudgeError, Limits, Mode, Result


@dataclass(frozen=True)
class Judge:
    """An unpacked package, ready for any number of submissions."""

    package: Package
    root: Path
    mode: Mode
    cache: Path = field(default_factory=cache_folder)

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def private(self) -> Path:
        return self.root / "judge"

    @property
    def hide(self) -> tuple[Path, ...]:
        """Installed from a wheel, the evaluator and the references lie among the packages."""
        installed = (INSTALLED, Path(beatjudge.__file__).parent)
        return tuple(path.resolve() for path in (*installed, self.package.path, self.cache))

    @property
    def warnings(self) -> tuple[str, ...]:
        return package_differences(self.package)

    @property
    def limits(self) -> Limits:
        return Limits(**json.loads((self.private / "task.json").read_bytes())["limits"])

    def run(self, submission: Path, limits: Sequence[str] = ()) -> Judgement:
        command = [
            *(sys.executable, "-E", "-P", str(self.private / "beatjudge")),
            *(f"--work={self.work}", f"--submission={submission.resolve()}", f"--mode={self.mode}"),
            *(f"--hide={path}" for path in self.hide),
            *(f"--limit={limit}" for limit in limits),
        ]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                output, complaints = process.communicate()
            finally:
                # Not a kill: given the chance, the judge removes what it made.
                process.terminate()
                process.wait()
        try:
            Result.from_marked(output)
        except (ValueError, KeyError, TypeError):
            cause = f"the judge ended with status {process.returncode} and no result"
            cause = "\n".join([cause, *complaints.splitlines()[-1:]])
            return Judgement(Result.judge_error(cause).marked(), JudgeError.exit_status)
        return Judgement(output, process.returncode)


@contextmanager
def open_judge(
    package: Package, *, isolated: bool = True, cache: AnyPath | None = None
) -> Iterator[Judge]:
    with package.unpacked() as root:
        yield Judge(package, root, Mode.HOST if isolated else Mode.TRUSTED, cache_folder(cache))
