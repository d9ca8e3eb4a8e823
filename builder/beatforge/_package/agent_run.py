"""The recommended settings of an agent's run. Every command and file for operators uses these."""

from dataclasses import dataclass
from typing import Self

from beatcommon.limits import Limits, container_gib

_JUDGE_OVERHEAD_SECONDS = 120
_HARNESS_MARGIN_SECONDS = 60
_USUAL_INTERVAL_SECONDS = 1800


def judge_seconds(limits: Limits, runs: int) -> int:
    """Return the seconds after which the judge gives up on a submission."""
    return runs * limits.seconds + _JUDGE_OVERHEAD_SECONDS


def harness_seconds(judge_seconds: int) -> int:
    """Return the seconds after which the harness gives up on the judge."""
    return judge_seconds + _HARNESS_MARGIN_SECONDS


@dataclass(frozen=True)
class AgentRun:
    hours: int
    submissions: int
    cooldown_seconds: int
    auto_round_seconds: int
    work_cores: int
    work_memory_gib: int
    judge_cores: int
    judge_memory_gib: int

    @classmethod
    def usual(cls, limits: Limits, seconds_for_a_round: int) -> Self:
        return cls(
            hours=12,
            submissions=10,
            cooldown_seconds=_USUAL_INTERVAL_SECONDS,
            auto_round_seconds=max(_USUAL_INTERVAL_SECONDS, seconds_for_a_round),
            work_cores=limits.cores,
            work_memory_gib=container_gib(limits),
            judge_cores=limits.cores,
            judge_memory_gib=container_gib(limits),
        )

    @property
    def seconds(self) -> int:
        return 3600 * self.hours

    def require_fits_limits(self, limits: Limits, seconds_for_a_round: int) -> None:
        for name, least, otherwise in (
            ("auto_round_seconds", seconds_for_a_round, "automatic rounds would overlap"),
            ("judge_cores", limits.cores, "a solution would lack the cores of its limits"),
            ("judge_memory_gib", container_gib(limits), "a solution would lack its memory"),
        ):
            if getattr(self, name) < least:
                raise ValueError(f"agent_run.{name} must be at least {least}, or {otherwise}")
