"""`make release-check`: the parts of the tests that `.ci/run` leaves out, and one table of them."""

import hashlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from support.parts import BLOCKED, Journal

STATE = Path(".release-check")
_NOTHING_LEFT_TO_RUN = 5
# One worker more than the cores can keep busy, as many of these tests wait for a time limit.
_SIDE_BY_SIDE = ("-n", str(int(os.environ.get("WORKERS", "2")) + 1), "--dist", "worksteal")


@dataclass(frozen=True)
class Part:
    name: str
    arguments: tuple = _SIDE_BY_SIDE
    on_real_records: bool = True


PARTS = [
    Part("processes", on_real_records=False),
    Part("records", (*_SIDE_BY_SIDE, "--part=quick")),
    Part("libraries", on_real_records=False),
    Part("tutorial", ()),
    Part("calibration"),
    # These run one at a time, as `strongest` needs both cores to end within the judge's limit.
    Part("holter", ()),
    Part("containers", ("tests/e2e",)),
    Part("harbor", ("tests/e2e",)),
    Part("edgebench", ("tests/e2e",)),
    Part("kubernetes", ("tests/e2e",)),
    Part("arm64", ("tests/arm64",)),
]


def digest_of_the_files():
    """What passed holds only for the very files that were tested, and the same source."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    digest = hashlib.sha256(os.environb.get(b"BEATFORGE_SOURCE", b""))
    for name in sorted(subprocess.check_output(listing).split(b"\0")):
        if (path := Path(os.fsdecode(name))).is_file():
            digest.update(name + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:12]


class Progress:
    """Of one part, over all the runs on these files."""

    def __init__(self, part, folder):
        self.part = part
        self._journal, self._verdict, self._seconds = (
            folder / f"{part.name}.{kind}" for kind in ("journal", "verdict", "seconds")
        )

    @property
    def verdict(self):
        return self._verdict.read_text() if self._verdict.exists() else "not run"

    @property
    def seconds(self):
        return sum(map(float, self._seconds.read_text().split())) if self._seconds.exists() else 0

    def run(self):
        print(f"=== {self.part.name}", flush=True)
        self._verdict.write_text("interrupted")
        source = {} if self.part.on_real_records else {"BEATFORGE_SOURCE": ""}
        # Without the "=", pytest takes a value that names a file for the place of the tests.
        options = f"--part={self.part.name}", f"--journal={self._journal}", *self.part.arguments
        command, began = [sys.executable, "-m", "pytest", "-q", *options], time.monotonic()
        with subprocess.Popen(command, env=os.environ | source, start_new_session=True) as tests:
            try:
                status = tests.wait()
            except KeyboardInterrupt:
                # The tests must undo their engine, their bridge and their firewall rules.
                os.killpg(tests.pid, signal.SIGINT)
                tests.wait()
                raise
            finally:
                with self._seconds.open("a") as file:
                    print(time.monotonic() - began, file=file)
        self._verdict.write_text(self._verdict_after(status))

    def _verdict_after(self, status):
        counts = Journal(self._journal).counts()
        if counts["failed"] or status not in (0, _NOTHING_LEFT_TO_RUN, BLOCKED):
            return "fail"
        is_whole = counts["passed"] and not counts["skipped"] and status != BLOCKED
        return "pass" if is_whole else "blocked"

    def row(self):
        counts = Journal(self._journal).counts()
        figures = "".join(f"{counts[kind]:>9}" for kind in ("passed", "failed", "skipped"))
        return f"{self.part.name:<13}{self.verdict:<12}{figures}{self.seconds / 60:>9.1f}"


def main(parts, chosen):
    if unknown := set(chosen) - {part.name for part in parts}:
        names = " ".join(part.name for part in parts)
        print(f"There is no part {min(unknown)}. Choose from: {names}", file=sys.stderr)
        return 2
    (folder := STATE / digest_of_the_files()).mkdir(parents=True, exist_ok=True)
    every = [Progress(part, folder) for part in parts]
    wanted = [each for each in every if each.part.name in chosen or not chosen]
    # A background job ignores SIGINT, and its tests would inherit that and could not be stopped.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        for each in wanted:
            if each.verdict != "pass":
                each.run()
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.")
    print("\npart         result         passed   failed  skipped  minutes")
    print(*(each.row() for each in every), sep="\n")
    verdicts = {each.verdict for each in wanted}
    return 0 if verdicts == {"pass"} else 3 if verdicts <= {"pass", "blocked"} else 1


if __name__ == "__main__":
    sys.exit(main(PARTS, sys.argv[1:]))
