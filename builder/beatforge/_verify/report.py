"""What `verify` returns, and the report that is handed in with a ZIP."""

import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from beatforge._package.ledger import NOTICE
from beatforge._status import CheckOutcome, Status, worst
from beatforge._task.checks import Verdict
from beatforge._templates import TEMPLATES, render
from beatforge._text import printable
from beatforge._verify import requirements

FORMAT_VERSION = 1
NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True)
class Verification:
    checks: list[CheckOutcome]
    reasons: dict[str, str] = field(default_factory=dict)
    """For each verdict that could not be checked because the task is unknown, the reason."""
    task_id: str | None = None
    """The task's ID. It is None if the ZIP cannot be read, and so is `version`."""
    version: str | None = None
    zip_sha256: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of beatforge and sforge that made the checks."""
    installed: str | None = None
    """Whether the ZIP is the installed task of its ID, in a sentence. None if there is none."""
    files: tuple[Path, ...] = ()
    """The report's two files, if they were written."""

    @property
    def verdicts(self) -> dict[str, Status]:
        return {
            str(verdict): worst([c.status for c in self.checks if c.verdict == verdict])
            for verdict in Verdict
        }

    @property
    def status(self) -> Status:
        return worst(list(self.verdicts.values()))

    @property
    def passed(self) -> bool:
        return self.status == "pass"

    def as_json(self) -> dict[str, object]:
        return self._in_both_forms() | {
            "checks": [asdict(check) for check in self.checks],
            "installed": self.installed,
            "files": list(map(str, self.files)),
        }

    def as_text(self) -> str:
        lines: list[str] = []
        for verdict in Verdict:
            checks = [check for check in self.checks if check.verdict == verdict]
            lines += [verdict, *(f"  {c.id} {c.status:<7} {c.detail}" for c in checks)]
            if verdict in self.reasons:
                lines.append(f"      blocked {self.reasons[verdict]}")
        lines += ["", self.installed] if self.installed else []
        lines += ["", *(f"{verdict}: {status}" for verdict, status in self.verdicts.items())]
        written = [f"Report: {' and '.join(map(str, self.files))}"] if self.files else []
        return "\n".join([*lines, NOTICE, *written])

    def _in_both_forms(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "task_id": self.task_id,
            "version": self.version,
            "zip_sha256": self.zip_sha256,
            "versions": self.versions,
            "verdicts": self.verdicts,
            "reasons": self.reasons,
            "notice": NOTICE,
        }


def report_json(verification: Verification) -> dict[str, Any]:
    """Return the report's content. It leaves out what is installed, which differs by machine."""
    others = sorted({check.id for check in verification.checks} - requirements.USUAL.keys())
    rows = [_row(verification, each) for each in (*requirements.USUAL, *others)]
    return verification._in_both_forms() | {"requirements": rows}


def _row(verification: Verification, requirement: str) -> dict[str, Any]:
    sentences = requirements.USUAL | requirements.OF_BOUNTIES
    checks = [check for check in verification.checks if check.id == requirement]
    # If the task is unknown, so is what applies to it, and no requirement is called not applicable.
    status = worst([c.status for c in checks]) if checks or verification.reasons else NOT_APPLICABLE
    return {
        "id": requirement,
        "requirement": sentences.get(requirement, requirements.OF_THE_TASK),
        "status": status,
        "checks": [
            {"name": c.name, "verdict": c.verdict, "test": c.test, "status": c.status}
            | {"evidence": c.detail}
            for c in checks
        ],
    }


def report_markdown(report: dict[str, Any]) -> str:
    return render(TEMPLATES / "verdicts.md.j2", report=report, text=_as_plain_text)


def _as_plain_text(text: object) -> str:
    """Keep words from a ZIP from becoming a link, a picture, HTML or another cell of the table."""
    return re.sub(r"[\\|<>\[\]*&]", r"\\\g<0>", printable(str(text)))
