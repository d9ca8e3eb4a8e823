"""An agent's run, as any harness's logs describe it."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from beatforge._files import sha256

_USUAL_ENDPOINTS = ("api.anthropic.com", "api.openai.com")


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path
    seconds: float | None = None
    """Since the run began. None where the log does not tell."""
    logged_score: float | None = None
    """None unless the harness found it valid and gave it a score."""


@dataclass(frozen=True)
class TimeLimit:
    """Harbor logs only how a run's limit departs from the task's."""

    seconds: float | None = None
    at_most: float = math.inf
    factor: float = 1

    def given(self, tasks_seconds: float) -> float:
        return min(self.seconds or tasks_seconds, self.at_most) * self.factor


@dataclass(frozen=True)
class Settings:
    """None stands for what the log does not tell."""

    harness: str | None = None
    harness_version: str | None = None
    agent_version: str | None = None
    provider: str | None = None
    internet: bool | None = None
    time_limit: TimeLimit | None = None
    max_submissions: float | None = None
    """Infinite for no limit."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int | None = None
    """With those that were read from a cache."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    is_complete: bool = True
    """If not, the run took at least this much."""


class Contestant(NamedTuple):
    """Runs that agree in this are repeats of one experiment."""

    model: str | None
    agent: str | None
    version: str | None
    effort: str | None
    provider: str | None


def provider_at(url: str | None) -> str | None:
    """A digest stands for the host, whose name may not be fit to publish."""
    try:
        host = urlsplit(url or "").hostname or url
    except ValueError:
        host = url
    if not host or host in _USUAL_ENDPOINTS:
        return None
    return f"endpoint {sha256(host.encode(errors='replace'))[:6]}"


@dataclass(frozen=True)
class Run:
    id: str
    """The name of its folder."""
    folder: Path
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    began: float | None = None
    """When the agent started, in Unix seconds, or else when its first submission came."""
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
    logged_id: str | None = None
    """What the harness calls it. Unlike the name of a copy's folder, that may be published."""
    unique_id: str | None = None
    regrade_of: frozenset[str] = frozenset()
    """The IDs of the run whose solution this one only judged again."""
    settings: Settings = Settings()
    usage: Usage | None = None
    has_start: bool = True
    """Whether the log tells when the agent started."""
    why_unfinished: str | None = None
    why_void: str | None = None
    """Set if the log shows that something other than the model spoilt the result."""
    earlier_rounds: int = 0
    """How many rounds of an earlier run with its ID were left out."""
    gave_up_after: float | None = None
    """Seconds, if the agent kept exiting until the harness started it no more."""

    @property
    def contestant(self) -> Contestant:
        version, provider = self.settings.agent_version, self.settings.provider
        return Contestant(self.model, self.agent, version, self.effort, provider)

    @property
    def has_verdict(self) -> bool:
        return len(self.rounds) > len(self.without_score)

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
    for each in submissions:
        if not os.path.exists(each.path):
            return f"{each.path} is missing. Copy the run's whole log."
        if not os.access(each.path, os.R_OK):
            return f"{each.path} cannot be read. Check its permissions."
    return None
