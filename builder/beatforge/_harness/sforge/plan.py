"""Works out the commands for the runs that a comparison still lacks. compare.sh starts them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from beatforge._errors import UserError
from beatforge._files import sha256, to_json
from beatforge._harness.sforge.run_setup import RunSetup, run_setup
from beatforge._harness.sforge.setup_checks import setup_findings
from beatforge._package.agent_run import AgentRun
from beatforge._package.operator_files import Terms
from beatforge._package.reader import Package
from beatforge._runs.conditions import Conditions, other_conditions
from beatforge._runs.entrants import entrants_in
from beatforge._runs.run import Contestant, Run, provider_at
from beatforge._runs.sforge_logs import RUNS, settings_logged_for
from beatforge._runs.standing import Entrant

_NUMBER_IN_AN_ID = re.compile(r"-(\d{1,6})-\d{14}$")
# sforge cuts the name of a pod's NetworkPolicy to 63 characters. Without the date at its end,
# two runs could share one, and the first would lose its firewall.
_LONGEST_NAME_ON_KUBERNETES = 14


@dataclass(frozen=True)
class Plan:
    commands: list[str]
    remarks: list[str]


@dataclass(frozen=True)
class _Contestant:
    experiment: Path
    setup: RunSetup

    @property
    def identity(self) -> Contestant:
        config, provider = self.setup.config, provider_at(self.setup.config.agent_api_base_url)
        return Contestant(config.agent_model, self.setup.agent, None, config.agent_effort, provider)

    def name(self, everyone: Iterable["_Contestant"]) -> str:
        """Name this contestant's runs. A digest is added if the name is too long or is shared."""
        longest = _LONGEST_NAME_ON_KUBERNETES if self.setup.config.backend == "k8s" else 100
        is_shared = sum(each._words == self._words for each in everyone) > 1
        if len(self._words) <= longest and not is_shared:
            return self._words
        short = self._words.removeprefix("claude-")[: longest - 4].rstrip("-")
        return f"{short}-{sha256(to_json(self.identity))[:3]}"

    @property
    def _words(self) -> str:
        config = self.setup.config
        text = f"{config.agent_model.rpartition('/')[2]} {config.agent_effort or ''}"
        return "-".join(re.findall("[A-Za-z0-9]+", text)) or "model"

    def conditions(self, recommended: AgentRun) -> Conditions:
        return other_conditions(settings_logged_for(self.setup.options), recommended)


def plan_runs(
    package: Package, models: Sequence[str], experiment: Path | None, runs: int, logs: Path
) -> Plan:
    """Return the commands for the runs that a comparison still lacks.

    Each of `models` is either a model's name, which uses `experiment`, or an experiment file.
    """
    terms = Terms.of(package)
    recommended, remarks = terms.agent_run, []
    contestants: dict[object, _Contestant] = {}
    for model in models:
        file, flags = _experiment_and_flags(model, experiment)
        each = _Contestant(file, run_setup(package.task_id, recommended, flags, file))
        _require_a_model_and_a_key(each, model)
        for finding in setup_findings(each.setup, recommended):
            if finding.status == "fail":
                raise UserError(f"{model}: {finding.detail}, in {file}.")
            remarks += [f"warning: {model}: {finding.detail}."] * (finding.status == "warning")
        if contestants.setdefault(each.identity, each) is not each:
            raise UserError(f"{model} has the model, agent and effort of another. Name it once.")
    found = entrants_in([logs] * logs.is_dir(), package.task_id, terms.limits, recommended)
    missing = []
    for model, each in zip(models, contestants.values(), strict=True):
        own = _runs_in_its_mean(each, found, recommended)
        remarks += [
            f"warning: the agent of {run.folder} kept exiting. If a key or an outage was to blame,"
            f" move that run out of {logs}, and it will be made again."
            for run in own
            if run.gave_up_after is not None
        ]
        remarks.append(f"{model}: {min(len(own), runs)} of {runs} runs are finished.")
        missing += [(number, each) for number in _free_numbers(own, runs - len(own))]
    # Every model's first run comes first, so that a comparison cut short is still even.
    missing.sort(key=lambda pair: pair[0])
    dates = _unused_dates(logs)
    commands = [
        _command(package.task_id, each, f"{each.name(contestants.values())}-{n}-{next(dates)}")
        for n, each in missing
    ]
    return Plan(commands, remarks)


def _experiment_and_flags(model: str, usual: Path | None) -> tuple[Path, dict[str, object]]:
    if model.lower().endswith((".yaml", ".yml")):
        if not Path(model).is_file():
            raise UserError(f"{model} does not exist")
        return Path(model), {}
    if usual is None:
        raise UserError(f"{model} needs --experiment, with the file that `beatforge images` wrote.")
    return usual, {"agent_model": model}


def _require_a_model_and_a_key(contestant: _Contestant, given: str) -> None:
    config = contestant.setup.config
    model = config.agent_model or ""
    if not (given.strip() and model.strip() and f"{model}{contestant.experiment}".isprintable()):
        raise UserError(f"{given!r} names no model. In an experiment file, set model.model.")
    if not (config.agent_api_key or "").strip():
        raise UserError(
            f"{given} has no key. Set SFORGE_AGENT_API_KEY, or another variable that"
            " model.api_key names as ${NAME}."
        )


def _runs_in_its_mean(
    contestant: _Contestant, entrants: Sequence[Entrant], recommended: AgentRun
) -> list[Run]:
    """Return the logged runs that `rank` will put into one row with the planned ones."""
    row = contestant.identity, contestant.conditions(recommended)
    return [
        each.run
        for each in entrants
        if each.run
        and each.standing.is_in_a_mean
        and (each.run.contestant, each.standing.conditions) == row
    ]


def _free_numbers(finished: Sequence[Run], wanted: int) -> list[int]:
    found = (_NUMBER_IN_AN_ID.search(run.logged_id or "") for run in finished)
    used = {int(match[1]) for match in found if match}
    free = (number for number in count(1) if number not in used)
    return [next(free) for _ in range(wanted)]


def _unused_dates(logs: Path) -> Iterator[str]:
    """Yield timestamps that no run's ID has yet, as sforge overwrites a run of the same ID."""
    now, used = datetime.now(), {path.name[-14:] for path in (logs / RUNS).glob("*")}
    dates = (f"{now + timedelta(seconds=later):%Y%m%d%H%M%S}" for later in count())
    return (date for date in dates if date not in used)


def _command(task_id: str, contestant: _Contestant, run_id: str) -> str:
    options = {
        "experiment": contestant.experiment,
        "task": task_id,
        "model": contestant.setup.config.agent_model,
        "run-id": run_id,
    }
    return shlex.join(["sforge", "--silent", "run", *(f"--{n}={v}" for n, v in options.items())])
