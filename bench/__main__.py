"""`make bench`: beatforge beside plain scripts and the first release, as ratios from one run."""

import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import docker

from beatcommon.stopping import stoppable
from beatforge._folders import as_path
from beatforge._harness.sforge.loader import load_spec
from beatforge._package.reader import Package
from bench.measure import ROUNDS_OF_A_LONG_JOB, medians, peak_megabytes, seconds
from bench.tenfold import write_tenfold_task
from e2e.engine import build_stand_in, private_engine, torch_mirror
from support import released
from support.kit import Kit

HERE = Path(__file__).parent
TASK = "mitbih_ecg_classification"
ALL_N = HERE.parent / "families/ecg_beats/reference/all_n"
BEATFORGE = Path(sys.executable).with_name("beatforge")


def report(what: str, figure: str, target: str, met: bool) -> None:
    print(f"{what:<30} {figure:<40} {target:<14} {'met' if met else 'MISSED'}", flush=True)


def report_speed(what: str, ours: float, plain: float, target: float) -> None:
    figure = f"{ours:.2f} s against {plain:.2f} s: {plain / ours:.2f} x as fast"
    report(what, figure, f"at least {target:g}", plain / ours >= target)


def report_limit(what: str, value: float, unit: str, limit: float) -> None:
    report(what, f"{value:.4g} {unit}", f"at most {limit:g}", value <= limit)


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


def fresh_clone(folder: Path) -> Path:
    """With the changes that are not committed yet."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=HERE.parent, text=True).split("\0")[:-1]:
        if (HERE.parent / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(HERE.parent / name, folder / name)
    return folder


def report_beside_the_release(out: Path) -> None:
    """Each side runs in the environment that its own `make package` has set up."""
    beside = f"beside {released.RELEASED}"
    if not released.is_in_the_history():
        print(f"the rows {beside}: blocked, as they need git and the repository's history")
        return
    clones = fresh_clone(out / "clone"), released.check_out(out / "released")
    uncached = ["env", "-u", "PYTHONPATH", "PIP_NO_CACHE_DIR=1", f"BEATFORGE_CACHE={out}/empty"]
    make = [*uncached, "make", f"PYTHON={sys.base_prefix}/bin/python3", "package", "--directory"]
    ours, before = (seconds([*make, clone]) for clone in clones)
    report_speed(f"fresh clone, {beside}", ours, before, 3)

    packages = [clone / f"dist/{TASK}.zip" for clone in clones]
    programs = [clone / ".venv/bin/beatforge" for clone in clones]
    build = [[program, "package", "--out", out / "again"] for program in programs]
    verify = [[program, "verify", each] for program, each in zip(programs, packages, strict=True)]
    kits = [Kit(each, each.with_name("kit")).folder for each in packages]
    score = [["make", "score", f"PYTHON={sys.executable}", "--directory", kit] for kit in kits]
    jobs = ("package", build, 1), ("verify", verify, 2), ("make score", score, 2.5)
    for job, commands, target in jobs:
        timers = (partial(seconds, command) for command in commands)
        ours, before = medians(*timers, count=ROUNDS_OF_A_LONG_JOB)
        report_speed(f"{job}, {beside}", ours, before, target)


def main(source: Path, out: Path) -> None:
    def plain(job: str) -> Callable[[], float]:
        return partial(seconds, [sys.executable, HERE / "plain.py", job, source, out])

    package = out / f"{TASK}.zip"
    build = [BEATFORGE, "package", "--source", source, "--out", out]
    build_time, plain_time = medians(partial(seconds, build), plain("package"))
    report_speed("package", build_time, plain_time, 4)
    report_limit("  ZIP", package.stat().st_size / 1e6, "MB", 60)
    report_limit("  peak memory", peak_megabytes(build), "MB", 500)

    judge = [BEATFORGE, "judge", package, ALL_N]
    judge_time, plain_time = medians(partial(seconds, judge), plain("judge"))
    report_speed("judge, unpacking included", judge_time, plain_time, 2)

    audit = [BEATFORGE, "audit", package, ALL_N, "--source", source, "--out", out / "audit.html"]

    def first_audit() -> float:
        with tempfile.TemporaryDirectory() as cache:
            return seconds(["env", f"BEATFORGE_CACHE={cache}", *audit])

    audit_time, plain_time = medians(first_audit, plain("audit"), count=ROUNDS_OF_A_LONG_JOB)
    report_speed("audit", audit_time, plain_time, 0.5)

    report_beside_the_release(out)

    folder, mirror = write_tenfold_task(TASK, source, out / "ten")
    tenfold = seconds([*build[:2], "--task", folder, "--source", mirror, "--out", out / "ten"])
    report_limit("10 x records: package time", tenfold / build_time, "x", 10)
    larger = [BEATFORGE, "judge", out / "ten" / package.name, ALL_N]
    report_limit(
        "10 x records: judge time", medians(partial(seconds, larger))[0] / judge_time, "x", 10
    )
    report_limit(
        "10 x records: judge memory", peak_megabytes(larger) / peak_megabytes(judge), "x", 1.2
    )

    if os.geteuid() != 0 or not (shutil.which("dockerd") and shutil.which("debootstrap")):
        print("judge in the container: blocked, as it needs root, dockerd and debootstrap")
        return
    with judge_in_container(package) as timer:
        container_time, plain_time = medians(timer, plain("judge"))
    report_speed("judge in the container", container_time, plain_time, 4)


if __name__ == "__main__":
    if not os.environ.get("BEATFORGE_SOURCE"):
        sys.exit(
            "make bench needs a mirror folder with mitdb, svdb and nstdb: make bench SOURCE=..."
        )
    mirror = as_path(os.environ["BEATFORGE_SOURCE"]).resolve()
    os.environ["BEATFORGE_SOURCE"] = str(mirror)
    # The engine's bridge and firewall rules must be undone, however long that takes.
    with stoppable(patience=math.inf), tempfile.TemporaryDirectory() as scratch:
        main(mirror, Path(scratch))
