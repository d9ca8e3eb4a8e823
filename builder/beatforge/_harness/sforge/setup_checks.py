"""Checks of a run's settings. `doctor` reports them, and `plan` starts no run that fails one."""

import re
from collections.abc import Iterator

import docker

from beatforge._harness.sforge.run_commands import run_options
from beatforge._harness.sforge.run_setup import RunSetup
from beatforge._package.agent_run import AgentRun
from beatforge._runs.sforge_logs import SECONDS_WITHOUT_A_TIMEOUT
from beatforge._status import CheckOutcome, outcome

TESTED_VERSION = "1.1.0"
_SWITCHES = ("disable_stop_hook", "disable_auto_eval", "disable_auto_resume")
_DEFAULTS = {"timeout": SECONDS_WITHOUT_A_TIMEOUT, "eval_interval": 300}
_MODELS_AT = {
    "https://api.anthropic.com": r"(anthropic/)?(claude|opus|sonnet|haiku|fable|mythos)",
    "https://api.openai.com": r"(openai/)?(gpt|o\d|codex)",
}
_CLAUDE_5 = r"claude-((opus|sonnet|haiku)-)?[5-9]\b|fable|mythos"
_AGENT_BEFORE_CLAUDE_5, _AGENT_FOR_CLAUDE_5 = "claude-code", "claude-code-2.1.214"


def setup_findings(setup: RunSetup, recommended: AgentRun) -> Iterator[CheckOutcome]:
    import sforge

    yield version(sforge.__version__)
    yield agent(setup)
    yield settings(setup, recommended)


def version(installed: str) -> CheckOutcome:
    if installed == TESTED_VERSION:
        return outcome("sforge", "pass", f"version {installed}")
    cure = f"Run `pip install sforge=={TESTED_VERSION}`"
    if installed.partition(".")[0] == TESTED_VERSION.partition(".")[0]:
        return outcome("sforge", "warning", f"version {installed} has not been tried. {cure}")
    return outcome("sforge", "fail", f"version {installed} has another task format. {cure}")


def agent(setup: RunSetup) -> CheckOutcome:
    from sforge.harness.agent import list_agent_classes

    agents, name = {each.name: each for each in list_agent_classes()}, setup.agent
    if name is None or name not in agents:
        cause = f"sforge has no agent {name!r}" if name else "the experiment names none"
        return outcome("agent", "fail", f"{cause}. Set `agent` to one of {', '.join(agents)}")
    if not (model := (setup.config.agent_model or "").strip()):
        return outcome("agent", "pass", name)
    if name == _AGENT_BEFORE_CLAUDE_5 and re.search(_CLAUDE_5, model, re.IGNORECASE):
        cure = f"Set `agent` to {_AGENT_FOR_CLAUDE_5}"
        return outcome("agent", "fail", f"{name} is older than the model {model}. {cure}")
    asked = agents[name].default_api_base_url
    serving = [url for url, models in _MODELS_AT.items() if re.match(models, model, re.IGNORECASE)]
    if setup.config.agent_api_base_url or asked in serving:
        return outcome("agent", "pass", f"{name}, with the model {model}")
    return outcome(
        "agent",
        "fail" if serving else "warning",
        f"{name} will ask {asked}, which {'does' if serving else 'may'} not serve {model}."
        " Choose another agent, or set SFORGE_AGENT_API_BASE_URL",
    )


def settings(setup: RunSetup, recommended: AgentRun) -> CheckOutcome:
    if setup.ignored_keys:
        return outcome(
            "settings",
            "fail",
            f"sforge would ignore {', '.join(setup.ignored_keys)}. Correct the spelling or the"
            " place of each",
        )
    others = [f"{name} is on" for name in _SWITCHES if setup.options.get(name)]
    for name, wanted in run_options(recommended).items():
        found = _DEFAULTS.get(name) if setup.options[name] is None else setup.options[name]
        if _amount(found) != _amount(wanted):
            others.append(f"{name} is {'not limited' if found is None else found}, not {wanted}")
    if not others:
        return outcome("settings", "pass", "they are the task's")
    cost = "Such runs do not compare with those that have the task's settings"
    return outcome("settings", "warning", f"{'; '.join(others)}. {cost}")


def _amount(setting: object) -> object:
    """Return a setting in a form that can be compared, so that 8g of memory equals 8192m."""
    return docker.utils.parse_bytes(setting) if isinstance(setting, str) else setting
