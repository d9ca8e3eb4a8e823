"""An agent's run, as any harness's logs describe it."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path
    seconds: float | None = None
    """Since the run's first submission."""
    logged_score: float | None = None
    """None unless the harness found it valid and gave it a score."""


@dataclass(frozen=True)
class Run:
    id: str
    folder: Path
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    began: float | None = None
    """When the first submission came, in Unix seconds."""
    rounds: list[Submission] = field(default_factory=list)
    """Those with a report, in order of time."""
    without_report: list[Submission] = field(default_factory=list)
    without_score: list[str] = field(default_factory=list)
    """Rounds on which the judge gave no verdict."""
    damaged_reports: list[str] = field(default_factory=list)
    """A message for each. Their rounds are among those without a report."""
    damaged_summaries: list[str] = field(default_factory=list)
    """The names of the run's own files that could not be read."""
    final_best: str | None = None
    """The round that the harness names as the best, "" for none. None if the run did not end."""
    last_state: Path | None = None
    """The solution as the agent left it."""

    @property
    def new_bests(self) -> list[Submission]:
        bests, best = [], -1.0
        for each in self.rounds:
            if each.logged_score is not None and each.logged_score > best:
                bests.append(each)
                best = each.logged_score
        return bests

    @property
    def up_to_the_chosen(self) -> list[Submission]:
        """The new bests, ending with the round that the harness chose."""
        names = [each.name for each in self.rounds]
        if self.final_best not in names:
            unreported = [each for each in self.without_report if each.name == self.final_best]
            return self.new_bests + unreported
        chosen = names.index(self.final_best)
        earlier = [best for best in self.new_bests if names.index(best.name) < chosen]
        return [*earlier, self.rounds[chosen]]


def missing_archive(submissions: list[Submission]) -> str | None:
    lost = (each.path for each in submissions if not each.path.exists())
    return next((f"{path} is missing. Copy the run's whole log." for path in lost), None)
