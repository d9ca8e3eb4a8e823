"""beatforge beside plain scripts, as ratios from one run."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import docker

from beatforge._harness.sforge.loader import load_spec
from beatforge._package.reader import Package
from bench.measure import (
    ROUNDS_OF_A_LONG_JOB,
    ROUNDS_OF_A_SHORT_JOB,
    Command,
    medians,
    peak_megabytes,
    seconds,
)
from bench.tables import TableRow
from bench.tenfold import write_tenfold_task
from e2e.engine import build_stand_in, private_engine, torch_mirror
from support import COHORT, HOLTER
from support.kit import Kit

HERE = Path(__file__).parent
PLAIN = "Beside a plain script"
LONG_CLIMB = "The Holter task beside the cohort"
TENFOLD = "With ten times the records:"
TASK = "mitbih_ecg_classification"
FAMILY = HERE.parent / "families/ecg_beats"
ALL_N = FAMILY / "reference/all_n"
BEATFORGE = Path(sys.executable).with_name("beatforge")


def _row(heading: str, start: str, cells: list[str]) -> TableRow:
    return TableRow("docs/performance.md", heading, start, cells)


def _speed(start: str, times: Sequence[float]) -> TableRow:
    cells = [*(f"{each:.2f} s" for each in times), f"{times[1] / times[0]:.2f} times as fast"]
    return _row(PLAIN, start, cells)


def _size(start: str, value: float, unit: str) -> TableRow:
    return _row("Size", start, [f"{value:.3g} {unit}"])


@contextmanager
def judge_in_container(package: Path) -> Iterator[Callable[[], float]]:
    """Yield a timer for `eval_cmd` in a fresh container, read by the container's own shell."""
    with private_engine() as host:
        os.environ["DOCKER_HOST"] = host
        client = docker.from_env(timeout=600)
        build_stand_in(client)
        with torch_mirror(client):
            seconds([BEATFORGE, "images", package])
        spec = load_spec(Package.open(package))
        script = f"TIMEFORMAT=%R; (time {spec.judge.eval_cmd}) 2>&1"

        def timer() -> float:
            volumes = {str(ALL_N): {"bind": "/workspace/solution", "mode": "ro"}}
            output = client.containers.run(
                spec.judge_image_key, ["bash", "-c", script], volumes=volumes, remove=True
            )
            assert b'"score": 12.04' in output, output
            return float(output.split()[-1])

        yield timer


def beside_the_cohort(out: Path) -> Iterator[TableRow]:
    def row(job: str, *commands: Command) -> TableRow:
        timers = (partial(seconds, command) for command in commands)
        holter, cohort = medians(*timers, count=ROUNDS_OF_A_LONG_JOB)
        cells = [f"{holter:.1f} s", f"{cohort:.1f} s", f"{holter / cohort:.1f} times as long"]
        return _row(LONG_CLIMB, job, cells)

    tasks, solutions = (HOLTER, COHORT), FAMILY / "holter"
    make = ["make", "--directory", HERE.parent, "package", f"OUT={out}"]
    yield row("make package", *([*make, f"TASK={task}"] for task in tasks))
    packages = [out / f"{task}.zip" for task in tasks]
    holter, cohort = ([BEATFORGE, "judge", package] for package in packages)
    yield row(
        "Judging the starter", [*holter, solutions / "starter"], [*cohort, FAMILY / "starter"]
    )
    kits = [Kit(package, package.with_suffix("")).folder for package in packages]
    yield row("The starter's make score", *map(_make_score, kits))
    own, whole = (seconds([*holter, solutions / "reference" / n]) for n in ("empty", "strongest"))
    yield _size("The Holter judge's own", 100 * own / whole, "%")


def _make_score(kit: Path) -> Command:
    return ["make", "score", f"PYTHON={sys.executable}", "--directory", kit]


def measure(source: Path, out: Path) -> Iterator[TableRow]:
    def plain(job: str) -> Callable[[], float]:
        return partial(seconds, [sys.executable, HERE / "plain.py", job, source, out])

    package = out / f"{TASK}.zip"
    build = [BEATFORGE, "package", "--source", source, "--out", out]
    build_time, plain_time = medians(partial(seconds, build), plain("package"))
    yield _speed("package", (build_time, plain_time))
    yield _size("The ZIP", package.stat().st_size / 1e6, "MB")
    yield _size("Peak memory", peak_megabytes(build), "MB")

    judge = [BEATFORGE, "judge", package, ALL_N]
    judge_time, plain_time = medians(
        partial(seconds, judge), plain("judge"), count=ROUNDS_OF_A_SHORT_JOB
    )
    yield _speed("judge", (judge_time, plain_time))

    audit = [BEATFORGE, "audit", package, ALL_N, "--source", source, "--out", out / "audit.html"]

    def first_audit() -> float:
        with tempfile.TemporaryDirectory() as cache:
            return seconds(["env", f"BEATFORGE_CACHE={cache}", *audit])

    times = medians(first_audit, plain("audit"), count=ROUNDS_OF_A_LONG_JOB)
    yield _speed("audit", times)

    yield from beside_the_cohort(out)

    folder, mirror = write_tenfold_task(TASK, source, out / "ten")
    tenfold = seconds([*build[:2], "--task", folder, "--source", mirror, "--out", out / "ten"])
    yield _size(f"{TENFOLD} time of package", tenfold / build_time, "times")
    larger = [BEATFORGE, "judge", out / "ten" / package.name, ALL_N]
    yield _size(
        f"{TENFOLD} time of judge", medians(partial(seconds, larger))[0] / judge_time, "times"
    )
    memory = peak_megabytes(larger) / peak_megabytes(judge)
    yield _size(f"{TENFOLD} peak memory", memory, "times")

    folder, mirror = write_tenfold_task(COHORT, source, out / "ten-cohorts")
    once, ten_times = (
        peak_megabytes([*build[:2], "--task", task, "--source", data, "--out", out / "ten-cohorts"])
        for task, data in ((COHORT, source), (folder, mirror))
    )
    yield _size("With ten times the cohort's records", ten_times / once, "times")

    if os.geteuid() != 0 or not (shutil.which("dockerd") and shutil.which("debootstrap")):
        print("judge in the container: blocked, as it needs root, dockerd and debootstrap")
        return
    with judge_in_container(package) as timer:
        times = medians(timer, plain("judge"))
    yield _speed("The judge in its container", times)
