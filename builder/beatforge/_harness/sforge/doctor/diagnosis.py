"""Runs the doctor's checks in order. They change nothing on the host, and contact only Docker."""

import textwrap
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import docker

from beatforge._errors import UserError
from beatforge._harness.sforge.doctor import rehearsal
from beatforge._harness.sforge.doctor.engine import engine_findings
from beatforge._harness.sforge.doctor.host import host_findings
from beatforge._harness.sforge.engine import ENGINE_ERRORS, no_answer
from beatforge._harness.sforge.loader import load_spec, task_files
from beatforge._harness.sforge.run_setup import run_setup
from beatforge._harness.sforge.setup_checks import setup_findings
from beatforge._package.operator_files import Terms
from beatforge._package.reader import Package
from beatforge._status import CheckOutcome, Status, outcome, worst

FORMAT_VERSION = 1
_NEEDED_TO_REHEARSE = ("engine", "judge image")


@dataclass(frozen=True)
class Diagnosis:
    findings: list[CheckOutcome]

    @property
    def status(self) -> Status:
        return worst([finding.status for finding in self.findings])

    def as_json(self) -> dict[str, Any]:
        rows = [{"check": f.name, "status": f.status, "detail": f.detail} for f in self.findings]
        return {"format_version": FORMAT_VERSION, "status": self.status, "findings": rows}

    def as_text(self) -> str:
        lines = [
            textwrap.fill(
                finding.detail,
                100,
                initial_indent=f"{finding.name:<12}{finding.status:<9}",
                subsequent_indent=" " * 21,
                break_long_words=False,
                break_on_hyphens=False,
            )
            for finding in self.findings
        ]
        ending = "Ready for a run." if self.status == "pass" else "Not ready for a run."
        return "\n".join([*lines, "", ending])


def diagnose(
    package: Package, flags: Mapping[str, object], experiment: Path | None, isolated: bool = True
) -> Diagnosis:
    package.require_all_intact()
    terms = Terms.of(package)
    setup = run_setup(package.task_id, terms.agent_run, flags, experiment)
    config = setup.config
    if config.backend != "docker":
        raise UserError(
            f"doctor checks a run on Docker, and the backend is {config.backend}."
            " There, try the judge with `sforge eval`."
        )
    spec = load_spec(package)
    return Diagnosis(
        [
            *host_findings(config, task_files(package)),
            *setup_findings(setup, terms.agent_run),
            *with_the_engine(
                package,
                lambda client: engine_findings(client, spec, config, terms.limits),
                lambda client, archive: rehearsal.in_sforge(client, spec, config, archive),
                isolated,
            ),
        ]
    )


def with_the_engine(
    package: Package,
    check: Callable[[Any], Iterable[CheckOutcome]],
    judge: Callable[[Any, bytes], rehearsal.Trial],
    isolated: bool,
) -> list[CheckOutcome]:
    """Run the checks that need Docker, and then a trial judgement.

    `check` and `judge` are both called with the Docker client.
    """
    findings: list[CheckOutcome] = []
    try:
        with closing(docker.from_env()) as client:
            findings += list(check(client))
            # Without the image, sforge would set about building it.
            failed = (f.name for f in findings if f.status == "fail")
            if lacking := next((name for name in failed if name in _NEEDED_TO_REHEARSE), None):
                findings.append(outcome(rehearsal.CHECK, "blocked", f"it needs the {lacking}"))
            else:
                findings.append(rehearsal.rehearse(package, partial(judge, client), isolated))
    except ENGINE_ERRORS as error:
        findings.append(outcome("engine", "fail", no_answer(error)))
        findings.append(outcome(rehearsal.CHECK, "blocked", "it needs the engine"))
    return findings
