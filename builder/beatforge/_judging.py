"""Runs a package's own judge on this machine."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import beatjudge
from beatforge._errors import UserError
from beatforge._files import cache_folder
from beatforge._package import Package
from beatjudge import IsolationUnavailable, JudgeError, Limits, Mode, Result


@dataclass(frozen=True)
class Judgement:
    output: str
    """What the judge printed: one marked result."""
    status: int

    @property
    def result(self) -> Result:
        return Result.from_marked(self.output)

    @property
    def lacked_isolation(self) -> bool:
        return self.status == IsolationUnavailable.exit_status

    def verdict(self) -> Result:
        """The result, unless it is a fault of the judge, which says nothing of the submission."""
        if self.status:
            raise UserError(self.result.summary)
        return self.result


@dataclass(frozen=True)
class Judge:
    """An unpacked package, ready for any number of submissions."""

    package: Package
    root: Path
    mode: Mode

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def private(self) -> Path:
        return self.root / "judge"

    @property
    def hide(self) -> tuple[Path, ...]:
        """Installed from a wheel, the evaluator and the references lie among the packages."""
        installed = (Path(__file__).parent, Path(beatjudge.__file__).parent)
        return tuple(path.resolve() for path in (*installed, self.package.path, cache_folder()))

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
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8"
        ) as process:
            try:
                output = process.communicate()[0]
            finally:
                # Not a kill: given the chance, the judge removes what it made.
                process.terminate()
                process.wait()
        try:
            Result.from_marked(output)
        except (ValueError, KeyError, TypeError):
            cause = f"the judge ended with status {process.returncode} and no result"
            return Judgement(Result.judge_error(cause).marked(), JudgeError.exit_status)
        return Judgement(output, process.returncode)


@contextmanager
def open_judge(package: Package, *, isolated: bool = True) -> Iterator[Judge]:
    with package.unpacked() as root:
        yield Judge(package, root, Mode.HOST if isolated else Mode.TRUSTED)


def package_differences(package: Package) -> list[str]:
    """Where this machine's Python packages are not those of the task's images."""
    differences = []
    for pin in package.ledger.get("packages", []):
        name, _, wanted = pin.partition("==")
        try:
            found = metadata.version(name)
        except metadata.PackageNotFoundError:
            found = "not installed"
        if found != wanted:
            differences.append(f"{name} is {found} here, and {wanted} in the task's images")
    return differences
