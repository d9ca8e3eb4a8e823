"""One run of a judge."""

from dataclasses import dataclass
from typing import Any

from beatforge._errors import UserError
from beatjudge import IsolationUnavailable, Result


@dataclass(frozen=True)
class Judgement:
    output: str
    """What the judge printed: one marked result."""
    status: int
    warnings: tuple[str, ...] = ()
    """Where this machine's Python packages are not those of the task's images."""

    @property
    def result(self) -> Result:
        return Result.from_marked(self.output)

    @property
    def valid(self) -> bool:
        return self.result.valid

    @property
    def score(self) -> float:
        return self.result.score

    @property
    def summary(self) -> str:
        return self.result.summary

    @property
    def metrics(self) -> dict[str, Any]:
        return self.result.metrics

    @property
    def lacked_isolation(self) -> bool:
        return self.status == IsolationUnavailable.exit_status

    @property
    def why_no_isolation(self) -> str:
        # The judge of an older ZIP gives its reason only within the summary.
        return str(self.metrics.get("no_isolation", "`beatforge judge` gives the reason"))

    def result_or_raise(self) -> Result:
        """Return the result, or raise `JudgeFault` if the judge itself failed."""
        if self.status:
            raise JudgeFault(self.summary, self)
        return self.result


class JudgeFault(UserError):
    """The judge or its machine failed, which says nothing of the submission."""

    def __init__(self, summary: str, judgement: Judgement | None = None) -> None:
        super().__init__(summary)
        self.judgement = judgement
        """What the judge printed, if it ran as a process of its own."""
