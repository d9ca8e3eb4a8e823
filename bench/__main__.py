"""`make bench`: beatforge beside plain scripts, as ratios from one run."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import docker

from beatforge._harness.sforge.loader import load_spec
from beatforge._package.reader import Package
from bench.measure import medians, peak_megabytes, seconds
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


def report_local_score(package: Path, source: Path, out: Path) -> None:
    what = f"make score, beside {released.RELEASED}"
    if not released.is_in_the_history():
        print(f"{what}: blocked, as it needs git and the repository's history")
        return
    checkout = released.check_out(out / "released")
    settings = [f"{name}={value}" for name, value in released.as_released(checkout).items()]
    # The installed script calls a function that the released commit lacks.
    build = [sys.executable, "-m", "beatforge", "package", "--source", source, "--out", checkout]
    seconds(["env", *settings, *build])
    kits = Kit(package, out / "kit"), Kit(checkout / package.name, out / "released-kit")
    score = ["make", "score", f"PYTHON={sys.executable}", "--directory"]
    ours, before = medians(*(partial(seconds, [*score, kit.folder]) for kit in kits))
    report_speed(what, ours, before, 2.5)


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

    audit_time, plain_time = medians(first_audit, plain("audit"))
    report_speed("audit", audit_time, plain_time, 0.5)

    report_local_score(package, source, out)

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
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(os.environ["BEATFORGE_SOURCE"]).resolve(), Path(scratch))
