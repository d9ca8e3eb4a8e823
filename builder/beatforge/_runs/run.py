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
    """The seconds from the run's start to this submission, or None if the log does not tell."""
    logged_score: float | None = None
    """The score that the harness logged, or None if it logged none or found it invalid."""
    submitted_at: float | None = None
    """When this submission was made, in Unix seconds. Two copies of one run agree in this."""


@dataclass(frozen=True)
class TimeLimit:
    """A run's time limit, which Harbor logs only as a change to the task's own."""

    seconds: float | None = None
    at_most: float = math.inf
    factor: float = 1

    def resolve(self, tasks_seconds: float) -> float:
        """Return the limit in seconds, given the task's own."""
        return min(self.seconds or tasks_seconds, self.at_most) * self.factor


@dataclass(frozen=True)
class Settings:
    """How a run was set up. A field is None if the log omits it, and infinite for no limit."""

    harness: str | None = None
    harness_version: str | None = None
    agent_version: str | None = None
    provider: str | None = None
    internet: bool | None = None
    time_limit: TimeLimit | None = None
    max_submissions: float | None = None
    work_cores: float | None = None
    judge_cores: float | None = None
    work_memory_gib: float | None = None
    judge_memory_gib: float | None = None
    extras: tuple[str, ...] = ()
    """What else the agent was given, such as more hosts, in words that may be published."""
    are_logged: bool = True
    """False if the file that holds the settings is missing."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int | None = None
    """The tokens that the model was sent, including those that were read from a cache."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    is_complete: bool = True
    """Whether the figures cover the whole run. If not, they are a lower bound."""


class Contestant(NamedTuple):
    """A model with its agent and settings. Runs of one contestant repeat one experiment."""

    model: str | None
    agent: str | None
    version: str | None
    effort: str | None
    provider: str | None


def provider_at(url: str | None) -> str | None:
    """Name the provider at an address, or return None for the usual ones."""
    try:
        host = urlsplit(url or "").hostname or url
    except ValueError:
        host = url
    if not host or host in _USUAL_ENDPOINTS:
        return None
    return f"endpoint {short_digest(host)}"


def short_digest(private: object) -> str:
    """Return six characters that tell values apart which may not be fit to publish."""
    return sha256(str(private).encode(errors="replace"))[:6]


@dataclass(frozen=True)
class Run:
    id: str
    """The name of the run's folder."""
    folder: Path
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    began: float | None = None
    """When the agent started, in Unix seconds, or else when its first submission came."""
    rounds: list[Submission] = field(default_factory=list)
    """The rounds that have a report, in order of time."""
    without_report: list[Submission] = field(default_factory=list)
    without_score: list[str] = field(default_factory=list)
    """Rounds on which the judge gave no verdict."""
    damaged_reports: list[str] = field(default_factory=list)
    """An error message for each damaged report. Those rounds are in `without_report` too."""
    damage: str | None = None
    """An error message with the path and the cure, if a file about the whole run is unreadable."""
    final_best: str | None = None
    """The round that the harness names as the best, "" for none. None if the run did not end."""
    last_state: Path | None = None
    """The solution as the agent left it."""
    logged_id: str | None = None
    """The harness's ID for this run. Unlike the name of its folder, this may be published."""
    unique_id: str | None = None
    regrade_of: frozenset[str] = frozenset()
    """The IDs of the run whose solution this one only judged again."""
    settings: Settings = Settings()
    usage: Usage | None = None
    has_start: bool = True
    """Whether the log tells when the agent started."""
    seconds_run: float | None = None
    """How long the agent had worked when the harness wrote its last summary."""
    why_unfinished: str | None = None
    why_void: str | None = None
    """Why the run is void, if the log shows that something other than the model spoilt it."""
    earlier_rounds: int = 0
    """How many rounds were left out because they belong to an earlier run with the same ID."""
    gave_up_after: float | None = None
    """The seconds after which the harness gave up on an agent that kept exiting, if it did."""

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


def missing_archive(submission: Submission) -> str | None:
    """Say why a submission's files cannot be had, or return None if they can."""
    if not os.path.exists(submission.path):
        return f"{submission.path} is missing. Copy the run's whole log."
    if not os.access(submission.path, os.R_OK):
        return f"{submission.path} cannot be read. Check its permissions."
    if submission.path.is_dir() and not any(submission.path.iterdir()):
        return f"{submission.path} is empty. Copy the run's whole log."
    return None
