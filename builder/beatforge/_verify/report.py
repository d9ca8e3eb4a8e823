"""What `verify` returns."""

from dataclasses import asdict, dataclass, field

from beatforge._package.ledger import NOTICE
from beatforge._status import CheckOutcome, Status, worst
from beatforge._task.checks import Verdict

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Verification:
    checks: list[CheckOutcome]
    reasons: dict[str, str] = field(default_factory=dict)
    """For each verdict that has no check, and so is blocked, why it has none."""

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
        return {
            "format_version": FORMAT_VERSION,
            "verdicts": self.verdicts,
            "checks": [asdict(check) for check in self.checks],
            "reasons": self.reasons,
            "notice": NOTICE,
        }

    def as_text(self) -> str:
        lines: list[str] = []
        for verdict in Verdict:
            checks = [check for check in self.checks if check.verdict == verdict]
            lines += [verdict, *(f"  {c.id} {c.status:<7} {c.detail}" for c in checks)]
            if verdict in self.reasons:
                lines.append(f"      blocked {self.reasons[verdict]}")
        lines += ["", *(f"{verdict}: {status}" for verdict, status in self.verdicts.items())]
        return "\n".join([*lines, NOTICE])
