"""Runs the checks in order. None changes the host, and none asks anything but the engine."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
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
from beatjudge import Limits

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


def diagnose(package: Package, flags: Mapping[str, object], experiment: Path | None) -> Diagnosis:
    package.require_all_intact()
    terms = Terms.of(package)
    setup = run_setup(package.task_id, terms.agent_run, flags, experiment)
    config = setup.config
    if config.backend != "docker":
        raise UserError(
            f"doctor checks a run on Docker, and the backend is {config.backend}."
            " There, try the judge with `sforge eval`."
        )
    findings = [
        *host_findings(config, task_files(package)),
        *setup_findings(setup, terms.agent_run),
    ]
    try:
        with closing(docker.from_env()) as client:
            findings += _with_the_engine(package, client, config, terms.limits)
    except ENGINE_ERRORS as error:
        findings.append(outcome("engine", "fail", no_answer(error)))
        findings.append(outcome(rehearsal.CHECK, "blocked", "it needs the engine"))
    return Diagnosis(findings)


def _with_the_engine(
    package: Package, client: Any, config: Any, limits: Limits
) -> Iterator[CheckOutcome]:
    spec = load_spec(package)
    findings = list(engine_findings(client, spec, config, limits))
    yield from findings
    # Without the image, sforge would set about building it.
    if failed := [f.name for f in findings if f.status == "fail" and f.name in _NEEDED_TO_REHEARSE]:
        yield outcome(rehearsal.CHECK, "blocked", f"it needs the {failed[0]}")
    else:
        yield rehearsal.rehearse(package, client, spec, config)
