"""What the doctor found."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any, Literal

FORMAT_VERSION = 1
Status = Literal["pass", "warning", "fail", "blocked"]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    detail: str
    """Of a failure, the cause and the cure."""


@dataclass(frozen=True)
class Diagnosis:
    findings: list[Finding]

    @property
    def status(self) -> Literal["pass", "fail", "blocked"]:
        found = {finding.status for finding in self.findings}
        return "fail" if "fail" in found else "blocked" if "blocked" in found else "pass"

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "status": self.status, **asdict(self)}

    def as_text(self) -> str:
        lines = [
            textwrap.fill(
                finding.detail,
                100,
                initial_indent=f"{finding.check:<12}{finding.status:<9}",
                subsequent_indent=" " * 21,
                break_long_words=False,
                break_on_hyphens=False,
            )
            for finding in self.findings
        ]
        ending = "Ready for a run." if self.status == "pass" else "Not ready for a run."
        return "\n".join([*lines, "", ending])
