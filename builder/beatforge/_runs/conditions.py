"""Names a run's settings that are not the task's. A mean takes only runs that agree in them."""

import math

from beatforge._package.agent_run import AgentRun
from beatforge._runs.run import Settings
from beatforge._text import duration

Conditions = tuple[str, ...]
"""A run's differences from the task's settings, such as `1 h limit`. They may be published."""


def other_conditions(settings: Settings, recommended: AgentRun) -> Conditions:
    """Name each setting that differs from the task's. One that a log omits counts as the same."""
    seconds = settings.time_limit.resolve(recommended.seconds) if settings.time_limit else None
    found = [f"{duration(seconds)} limit"] if seconds and seconds != recommended.seconds else []
    for amount, usual, unit in (
        (settings.max_submissions, recommended.submissions, "submissions"),
        (settings.work_cores, recommended.work_cores, "cores"),
        (settings.work_memory_gib, recommended.work_memory_gib, "GB"),
        (settings.judge_cores, recommended.judge_cores, "cores for the judge"),
        (settings.judge_memory_gib, recommended.judge_memory_gib, "GB for the judge"),
    ):
        if amount == math.inf:
            found.append(f"unlimited {unit.replace('GB', 'memory')}")
        elif amount is not None and amount != usual:
            found.append(f"{amount:g} {unit.replace('cores', 'core') if amount == 1 else unit}")
    return (*found, *settings.extras)
