"""Checks of the Docker engine, its images and its size."""

from collections.abc import Iterator
from typing import Any

from beatcommon.limits import GIB, Limits, container_bytes, container_gib
from beatforge._harness.sforge.engine import image_platform
from beatforge._harness.sforge.run_setup import memory_bytes
from beatforge._status import CheckOutcome, outcome

_SIDES = ("work", "judge")


def engine_findings(client: Any, spec: Any, config: Any, limits: Limits) -> Iterator[CheckOutcome]:
    info = client.info()
    yield engine(client.version(), info, spec.platform)
    for side, tag in zip(_SIDES, (spec.work_image_key, spec.judge_image_key), strict=True):
        if image_platform(client, tag):
            yield outcome(f"{side} image", "pass", tag)
        else:
            cure = "Build it with `beatforge images ZIP`, or get it with `sforge pull`"
            yield outcome(f"{side} image", "fail", f"the engine has no {tag}. {cure}")
    yield cpus(info, config, limits)
    yield memory(info, config, limits)


def engine(version: dict[str, Any], info: dict[str, Any], wanted: str) -> CheckOutcome:
    platform = f"{version['Os']}/{version['Arch']}"
    if platform != wanted:
        return outcome(
            "engine",
            "fail",
            f"it is {platform} and the package {wanted}, and the judge cannot isolate a solution"
            f" under emulation. Build the package with `beatforge package --platform {platform}`",
        )
    if "runsc" in info["DefaultRuntime"]:
        cause = "its default runtime is gVisor, in which the judge cannot isolate a solution"
        return outcome("engine", "fail", f"{cause}. Make runc the default")
    if platform != "linux/amd64":
        return outcome(
            "engine",
            "warning",
            "sforge installs its agents with Node for x64. Set SFORGE_NODEJS_MIRROR_URL to a folder"
            " that has the arm64 build under that name",
        )
    return outcome("engine", "pass", f"Docker {version['Version']} on {platform}")


def cpus(info: dict[str, Any], config: Any, limits: Limits) -> CheckOutcome:
    present = info["NCPU"]
    work, judge = (getattr(config, f"{side}_cpu_limit") or present for side in _SIDES)
    if present < limits.cores:
        cause = f"the engine has {present}, and a solution is promised {limits.cores}"
        return outcome("CPUs", "fail", f"{cause}. Use a larger machine")
    for side, wanted in zip(_SIDES, (work, judge), strict=True):
        if wanted > present:
            cause = f"the engine has {present}, so it will start no {side} container with {wanted}"
            return outcome("CPUs", "fail", f"{cause}. Use --{side}-cpu-limit {present}")
    if judge < limits.cores:
        cause = f"the judge gets {judge}, and a solution is promised {limits.cores}"
        return outcome("CPUs", "fail", f"{cause}. Use --judge-cpu-limit {limits.cores}")
    shares = f"{work} for the agent and {judge} for the judge, of {present}"
    if work + judge > present:
        cure = "Lower --work-cpu-limit, or use a larger machine"
        return outcome("CPUs", "warning", f"{shares}: a busy agent can slow the judge. {cure}")
    return outcome("CPUs", "pass", shares)


def memory(info: dict[str, Any], config: Any, limits: Limits) -> CheckOutcome:
    present, needed = info["MemTotal"] / GIB, container_bytes(limits) / GIB
    work, judge = ((memory_bytes(config, side) or info["MemTotal"]) / GIB for side in _SIDES)
    promise = f"the judge needs {needed:.2f} to give a solution its {limits.memory_mb:,} MB"
    if present < needed:
        cause = f"the engine has {present:.2f} GiB, and {promise}"
        return outcome("memory", "fail", f"{cause}. Use a larger machine")
    if judge < needed:
        cause = f"the limit is {judge:.2f} GiB, and {promise}"
        return outcome("memory", "fail", f"{cause}. Use --judge-mem-limit {container_gib(limits)}g")
    if not info["MemoryLimit"]:
        cause = "the engine cannot limit memory, so an agent can exhaust the machine"
        return outcome("memory", "warning", f"{cause}. Turn on the kernel's memory cgroup")
    shares = f"{work:.1f} GiB for the agent and {judge:.1f} for the judge, of {present:.1f}"
    if work + judge > present:
        cure = "Lower --work-mem-limit, or use a larger machine"
        return outcome("memory", "warning", f"{shares}: together they can exhaust it. {cure}")
    return outcome("memory", "pass", shares)
