"""The public functions. Imports are late, so that a call loads only what it uses.

A ZIP's judge scores on its hidden records. The sealed records are in no ZIP, so `audit` and `rank`
fetch them from `source`, which is a copy of the data. `tasks` is a folder of task folders, and
`isolated=False` runs submitted code with all of the caller's rights. docs/reference/library.md
has the other keywords.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from beatcommon.scratch import write_atomically
from beatforge._building.outputs import Built, PinFile
from beatforge._errors import TaskError, UserError
from beatforge._evaluation import Evaluation
from beatforge._files import write_new_tree
from beatforge._folders import AnyPath, as_path, cache_folder
from beatforge._judging.judgement import JudgeFault, Judgement
from beatforge._outputs import (
    AUDIT_PAGE,
    EVALUATION_CSV,
    EVALUATION_PAGE,
    RANKING_CSV,
    RANKING_PAGE,
    Kind,
    csv_beside,
    require_replaceable,
)
from beatforge._package.containers import PLATFORMS
from beatforge._package.reader import Package
from beatforge._progress import Progress, silent
from beatforge._runs.outcomes import AuditOutcome, Ranking
from beatforge._verify.report import Verification
from beatjudge import JudgeError, Limits

if TYPE_CHECKING:
    from beatforge._judging.judge import Judge
    from beatforge._sources.source import Source
    from beatforge._task.task import Task
    from beatkit import Record

DEFAULT_TASK = "mitbih_ecg_classification"
LIMIT_NAMES = [limit.name for limit in fields(Limits)]
EXPORT_FORMATS = ("harbor", "edgebench")
_MAX_LIMIT = 999_999_999


def build(
    task: AnyPath = DEFAULT_TASK,
    *,
    source: AnyPath | None = None,
    out: AnyPath = "dist",
    payload_url: str | None = None,
    judge_payload_url: str | None = None,
    platform: str = PLATFORMS[0],
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = silent,
) -> Built:
    """Write the ZIP and the kit of a task, given by its ID or its folder, into `out`.

    Raises TaskError or SourceError.
    """
    from beatforge._building.writer import write_package
    from beatforge._harness.sforge.task_json import Deployment
    from beatforge._task.discovery import load_task

    deployment = Deployment(payload_url, judge_payload_url, platform)
    loaded = load_task(*_id_and_root(task, tasks))
    return write_package(loaded, chosen_source(source, cache, progress), as_path(out), deployment)


def pin(
    task: AnyPath,
    *,
    source: AnyPath | None = None,
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = silent,
) -> list[PinFile]:
    """Write a task's pins: the checksums of its source files and of the data made from them.

    Raises TaskError or SourceError, and then writes nothing.
    """
    from beatforge._building.pinning import write_pins
    from beatforge._task.discovery import load_as_written

    return write_pins(
        load_as_written(*_id_and_root(task, tasks)), chosen_source(source, cache, progress)
    )


def verify(
    package: AnyPath,
    *,
    out: AnyPath | None = None,
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
) -> Verification:
    """Check that the harness can load a ZIP, that its judge is right, and that it is whole.

    A fault of the ZIP is a `fail`, not an exception. The folder `out` gets the report. Raises
    TaskError if an installed task's own files are wrong.
    """
    from beatforge._verify.verification import verify_package

    return verify_package(_existing(package), None if out is None else as_path(out), tasks, cache)


def judge(
    package: AnyPath,
    submission: AnyPath,
    *,
    limits: Mapping[str, int] | None = None,
    isolated: bool = True,
    cache: AnyPath | None = None,
) -> Judgement:
    """Score a submission with the ZIP's own judge. An invalid one is a result, not an exception.

    Raises PackageError or JudgeFault.
    """
    from beatforge._task.matching import judge_of

    changed = [_limit_argument(name, value) for name, value in (limits or {}).items()]
    opened, handed_in = _opened(package), _existing(submission)
    with judge_of(opened, isolated=isolated, cache=cache) as opened_judge:
        judgement = opened_judge.run(handed_in, changed)
    judgement = replace(judgement, warnings=opened_judge.warnings)
    # This raises only for a fault of the judge.
    judgement.result_or_raise()
    return judgement


def records(
    package: AnyPath, role: Literal["train", "hidden"], *, tasks: AnyPath | None = None
) -> list["Record"]:
    """Return the ZIP's training or hidden records, with their labels, in the order of their names.

    A Holter task's hidden records have the judge's noise. Raises PackageError or TaskError.
    """
    if role not in ("train", "hidden"):
        raise UserError(f"a ZIP has no {role!r} records. Ask for 'train' or 'hidden'.")
    with task_and_judge(package, True, tasks, None) as (task, opened_judge):
        return task.family.records(task, opened_judge, role)


def evaluate(
    package: AnyPath,
    target: AnyPath | Mapping[Any, Any],
    *,
    annotator: str | None = None,
    out: AnyPath | None = None,
    isolated: bool = True,
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Make a paper's tables of answers on the hidden records. `out` gets a page and a CSV.

    `target` is a submission, a folder of WFDB annotation files, or each record's labels by its
    name. Raises PackageError, TaskError or JudgeFault, and UserError for unusable answers.
    """
    from beatforge._task.steps import EvaluationRequest

    if not isinstance(target, Mapping | str | os.PathLike):
        raise UserError(
            f"the answers are a {type(target).__name__}. Give each record's labels by its name, as"
            " in {record.name: labels for record in beatforge.records(zip, 'hidden')}."
        )
    answers = target if isinstance(target, Mapping) else _existing(target)
    inputs = [_existing(package), *([answers] if isinstance(answers, Path) else [])]
    files = _page_and_csv(out, EVALUATION_PAGE, EVALUATION_CSV, inputs)
    with task_and_judge(package, isolated, tasks, cache) as (task, opened_judge):
        request = EvaluationRequest(task, opened_judge, answers, annotator, progress)
        evaluation = task.family.evaluate(request)
    _write_page_and_csv(files, evaluation.html, evaluation.csv)
    return evaluation


def audit(
    package: AnyPath,
    target: AnyPath,
    *,
    source: AnyPath | None = None,
    out: AnyPath | None = None,
    isolated: bool = True,
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = silent,
) -> AuditOutcome:
    """Check on the sealed records whether a submission, or an agent's run, earned its score.

    `out` gets the HTML report. Raises PackageError, TaskError, SourceError or JudgeFault.
    """
    from beatforge._results import audit_target

    audited, report = _existing(target), None if out is None else as_path(out)
    if report:
        require_replaceable(report, AUDIT_PAGE, [_existing(package), audited])
    with task_and_judge(package, isolated, tasks, cache) as (task, opened_judge):
        opened_judge.require_safe_to_run()
        outcome = audit_target(task, opened_judge, audited, chosen_source(source, cache, progress))
    if report:
        write_atomically(report, outcome.html.encode(errors="backslashreplace"))
    return replace(outcome, warnings=opened_judge.warnings)


def rank(
    package: AnyPath,
    targets: AnyPath | Iterable[AnyPath],
    *,
    source: AnyPath | None = None,
    out: AnyPath | None = None,
    isolated: bool = True,
    tasks: AnyPath | None = None,
    cache: AnyPath | None = None,
    progress: Progress = silent,
) -> Ranking:
    """Rank runs and submissions by their sealed score. `out` gets the page, and a CSV beside it.

    Raises PackageError, TaskError, SourceError or JudgeFault.
    """
    from beatforge._results import rank_targets

    given = [targets] if isinstance(targets, str | os.PathLike) else targets
    if not (ranked := list(map(_existing, given))):
        raise UserError("there is nothing to rank. Name a submission, a run or a folder of runs.")
    files = _page_and_csv(out, RANKING_PAGE, RANKING_CSV, [_existing(package), *ranked])
    with task_and_judge(package, isolated, tasks, cache) as (task, opened_judge):
        opened_judge.require_safe_to_run()
        ranking = rank_targets(task, opened_judge, ranked, chosen_source(source, cache, progress))
    _write_page_and_csv(files, ranking.html, ranking.csv)
    return replace(ranking, warnings=opened_judge.warnings)


def export(
    package: AnyPath,
    *,
    out: AnyPath,
    format: str = "harbor",
    open_network: bool = False,
    card: AnyPath | None = None,
) -> Path:
    """Write the ZIP's task for another harness into the new folder `out`, and return that.

    `open_network` is for Harbor. `card` is for EdgeBench, in the place of the ZIP's own card.json.
    Raises PackageError.
    """
    from beatforge._harness.harbor.export import harbor_task
    from beatforge._harness.sforge2.export import benchmark_folder
    from beatforge._package.card import Card

    if format not in EXPORT_FORMATS:
        raise UserError(f"the format is {format!r}, not one of {', '.join(EXPORT_FORMATS)}")
    if format == "harbor":
        if card is not None:
            raise UserError("only the format edgebench has a card. Leave --card out.")
        files = harbor_task(_opened(package), open_network=open_network)
    else:
        if open_network:
            raise UserError(
                "only the format harbor can open the network. Leave --open-network out."
            )
        given = None if card is None else Card.read(_existing(card))
        files = benchmark_folder(_opened(package), given)
    write_new_tree(as_path(out), files)
    return as_path(out)


def _page_and_csv(
    out: AnyPath | None, page_kind: Kind, csv_kind: Kind, inputs: list[Path]
) -> tuple[Path, Path] | None:
    """Return the places of a page and its CSV, once it is known that both may be written."""
    if out is None:
        return None
    page, table = as_path(out), csv_beside(as_path(out))
    require_replaceable(page, page_kind, inputs)
    require_replaceable(table, csv_kind, inputs)
    return page, table


def _write_page_and_csv(files: tuple[Path, Path] | None, html: str, csv: str) -> None:
    if files:
        write_atomically(files[0], html.encode(errors="backslashreplace"))
        # Without the mark at its start, Excel reads it in the computer's own code page.
        write_atomically(files[1], csv.encode("utf-8-sig"))


@contextmanager
def task_and_judge(
    package: AnyPath, isolated: bool, tasks: AnyPath | None, cache: AnyPath | None
) -> Iterator[tuple["Task", "Judge"]]:
    """Find the task that built a ZIP, and unpack the ZIP's judge."""
    from beatforge._task.matching import judge_of, task_that_built

    opened = _opened(package)
    with ExitStack() as resources:
        task = task_that_built(opened, tasks, resources)
        opened_judge = resources.enter_context(
            judge_of(opened, isolated=isolated, tasks=tasks, cache=cache)
        )
        try:
            yield task, opened_judge
        except JudgeError as error:
            raise JudgeFault(error.as_result().summary) from None


def _opened(package: AnyPath) -> Package:
    """Open a ZIP, unless it is an open `Package`, which also counts as a path."""
    return package if isinstance(package, Package) else Package.open(_existing(package))


def _existing(path: AnyPath) -> Path:
    if not os.path.exists(os.path.expanduser(path)):
        raise UserError(f"{os.fspath(path)!r} does not exist")
    return as_path(path)


def _id_and_root(task: AnyPath, tasks: AnyPath | None) -> tuple[str, AnyPath | None]:
    if isinstance(task, str) and os.path.basename(task) == task:
        return task, tasks
    folder = Path(os.path.abspath(_existing(task)))
    if not (folder / "task.yaml").is_file():
        raise TaskError(f"{folder} is not a task's folder: it has no task.yaml")
    return folder.name, folder.parent


def chosen_source(location: AnyPath | None, cache: AnyPath | None, progress: Progress) -> "Source":
    from beatforge._sources.source import Source

    chosen = os.environ.get("BEATFORGE_SOURCE") if location is None else os.fspath(location)
    return Source(chosen, cache_folder(cache), progress)


def _limit_argument(name: str, value: int) -> str:
    if name not in LIMIT_NAMES or type(value) is not int or not 1 <= value <= _MAX_LIMIT:
        raise UserError(
            f"{name}={value!r} is no limit. Write NAME=NUMBER, with a positive whole number"
            f" and one of {', '.join(LIMIT_NAMES)}"
        )
    return f"{name}={value}"
