"""Has a solution judged in the real container, and on this machine for comparison."""

from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from beatcommon.scratch import scratch_folder
from beatforge._files import write_tree
from beatforge._harness.sforge.auto_removed import auto_removed_containers
from beatforge._judging.judgement import JudgeFault
from beatforge._package.archives import tar_gz
from beatforge._package.operator_files import NO_REFERENCE, reference_solution, starter
from beatforge._package.reader import Package
from beatforge._status import CheckOutcome, outcome
from beatforge._task.matching import judge_of
from beatjudge import Mode

CHECK = "judge"
# Another processor, or other versions of the packages here, may change a few labels.
_SAME_SCORE = 0.5


class Trial(NamedTuple):
    score: float | None
    """The submission's score, or None if it is invalid."""
    summary: str | None
    output: str


def in_sforge(client: Any, spec: Any, config: Any, archive: bytes) -> Trial:
    from sforge.harness.backend.docker_backend import DockerBackend
    from sforge.harness.run_evaluation import judge_submission

    # The judge is the ZIP's code, so it gets no key, no proxy's password and no network.
    unset = dict.fromkeys(("agent_api_key", "agent_api_base_url", "http_proxy", "https_proxy"))
    bare = replace(config, judge_extra_env={}, **unset)
    with (
        scratch_folder() as log,
        redirect_stdout(StringIO()),
        auto_removed_containers(client, network_mode="none") as tied,
    ):
        report = judge_submission(spec, archive, bare, DockerBackend(tied), log_dir=log)
    return Trial(report.score if report.valid else None, report.summary, report.raw_output)


def rehearse(
    package: Package, in_the_container: Callable[[bytes], Trial], isolated: bool
) -> CheckOutcome:
    name, files = "the starter", starter(package)
    if not files:
        name, files = "the reference solution", reference_solution(package)
    if not files:
        return outcome(CHECK, "blocked", NO_REFERENCE)
    trial = in_the_container(tar_gz("solution", files, private=False))
    if trial.score is None:
        cause = trial.summary or f"no result: {trial.output.strip()[-300:]}"
        return outcome(CHECK, "fail", f"in the container, {name} gets {cause}")
    with scratch_folder() as scratch:
        write_tree(scratch / "solution", files)
        return _compared(package, name, scratch / "solution", trial.score, isolated)


def _compared(
    package: Package, name: str, solution: Path, score: float, isolated: bool
) -> CheckOutcome:
    said = f"{name} scores {score:g} in the container"
    with judge_of(package, isolated=isolated) as opened:
        # The user's own solution needs no isolation, which not every host has.
        judge = replace(opened, mode=Mode.TRUSTED) if opened.is_own_code else opened
        try:
            here = judge.run(solution).result_or_raise()
        except JudgeFault as fault:
            return outcome(CHECK, "blocked", f"{said}, but cannot be judged here: {fault}")
    if not here.valid:
        return outcome(CHECK, "blocked", f"{said}, but here it gets {here.summary}")
    if abs(here.score - score) > _SAME_SCORE:
        cure = "Remove both images and build them again, and run `beatforge install ZIP`"
        return outcome(CHECK, "fail", f"{said}, but {here.score:g} on this machine. {cure}")
    return outcome(CHECK, "pass", f"{said}, and {here.score:g} on this machine")
