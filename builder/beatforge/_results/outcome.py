"""What an audit returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class AuditOutcome:
    findings: dict[str, Any]
    """For `--json`, with a top-level `flagged`."""
    summary: str
    html: str
    sealed_score: float | None = None
    """The one that `rank` goes by. None for an invalid submission."""
    warnings: tuple[str, ...] = ()
    """Where this machine's Python packages are not those of the task's images."""

    @property
    def flagged(self) -> bool:
        return bool(self.findings["flagged"])

    @property
    def reasons(self) -> list[str]:
        return list(self.findings.get("reasons", []))

    @property
    def valid(self) -> bool:
        return bool(self.findings.get("valid", True))

    @property
    def score(self) -> float | None:
        """The visible score."""
        score: float | None = self.findings.get("score")
        return score
