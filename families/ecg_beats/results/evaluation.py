"""`beatforge evaluate`: gets the answers on the hidden records, and makes the standard tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from beatforge.plugin import Evaluation, EvaluationRequest, Judge, UserError
from beatjudge import InvalidSubmission, Result, staged_submission
from beatkit import Record
from beatkit.detections import Answer

from ..evaluator.session import prefetched
from ..records import de_chazal_split
from ..records.definition import HeartbeatDefinition, definition_of
from . import evaluation_outputs
from .answers import StoredAnswer, StoredRecord, as_text, tally_of
from .runner import Runner
from .shipped_records import evaluator_job, hidden_records, judges_formula
from .standard_tables import UNLIKE_BXB, ec57, tables_of

_ON_CLEAN_SIGNALS = (
    "The judge adds noise to this task's records. The score compares with the judge's only if the"
    " answers were made from the noisy signals of beatforge.records."
)


@dataclass(frozen=True)
class _Given:
    subject: str
    """What the page calls the answers."""
    answers: list[StoredAnswer]
    has_run: bool = False


def evaluate(request: EvaluationRequest) -> Evaluation:
    task, judge, definition = request.task, request.judge, definition_of(request.task)
    records, formula = hidden_records(task, judge), judges_formula(judge)
    given = _given(request, records, definition)
    tally, job = tally_of(records, given.answers, formula), definition.task_job
    score, is_as_in_the_paper = tally.score(), definition.claims_de_chazal_split
    evaluation = Evaluation(
        **vars(tables_of(tally.pooled)),
        task_id=task.id,
        score=score.score,
        interval=tally.interval(),
        terms=score.terms,
        records={name: tables_of(matrix) for name, matrix in tally.by_record.items()},
        ec57=ec57(tally.pooled),
        published=de_chazal_split.PUBLISHED if is_as_in_the_paper and not job.finds_beats else None,
        notes=[UNLIKE_BXB, *[_ON_CLEAN_SIGNALS] * (job.adds_noise and not given.has_run)],
        warnings=judge.warnings if given.has_run else (),
    )
    return replace(
        evaluation,
        summary=evaluation_outputs.as_text(evaluation, task, given.subject),
        html=evaluation_outputs.as_html(evaluation, task, given.subject),
        csv=evaluation_outputs.as_table(evaluation),
    )


def _given(
    request: EvaluationRequest, records: Sequence[StoredRecord], definition: HeartbeatDefinition
) -> _Given:
    target = request.target
    if (
        isinstance(target, Path)
        and target.is_dir()
        and (request.annotator or not _has_code(target))
    ):
        # wfdb takes a second to import, and only this needs it.
        from .annotation_files import chosen_annotator, read_answers

        reference = {database.annotator.lower() for database in definition.databases}
        annotator, files = chosen_annotator(target, records, request.annotator, reference)
        database_of = {record.name: record.database.name for record in definition.all_records}
        answers = read_answers(files, records, database_of)
        return _Given(
            f"the .{annotator} files in {target.resolve().name}", list(map(as_text, answers))
        )
    if request.annotator:
        raise UserError("an annotator is for a folder of annotation files. Leave it out.")
    if isinstance(target, Path):
        return _Given(target.resolve().name, _of_a_submission(request, target, records), True)
    by_name = {str(name): answer for name, answer in target.items()}
    checked = (_checked(by_name, record) for record in records)
    return _Given("the given labels", list(map(as_text, checked)))


def _has_code(folder: Path) -> bool:
    return (folder / "predict.py").exists() or (folder / "solution").is_dir()


def _of_a_submission(
    request: EvaluationRequest, submission: Path, records: Sequence[StoredRecord]
) -> list[StoredAnswer]:
    def loaded() -> Iterator[Record]:
        largest = max(len(record.encoded) for record in records)
        for done, record in enumerate(prefetched(StoredRecord.load, records, largest), 1):
            yield record
            request.progress("records", done, len(records))

    request.judge.require_safe_to_run()
    try:
        return answers_as_judged(request.judge, submission, loaded())
    except InvalidSubmission as error:
        raise UserError(
            f"the judge would not score {submission}, so there are no tables. For annotation"
            f" files, name their folder and their --annotator.\n{Result.invalid(error).summary}"
        ) from None


def answers_as_judged(
    judge: Judge, submission: Path, records: Iterable[Record]
) -> list[StoredAnswer]:
    """Run a submission on the records as the judge does, with its isolation and its limits."""
    with (
        staged_submission(submission, judge.limits) as solution,
        Runner(replace(evaluator_job(judge), solution=solution)) as runner,
    ):
        return runner.answer_or_fail(records)


def _checked(by_name: Mapping[str, Any], record: StoredRecord) -> Answer:
    """Return a caller's answer for one record, or raise an error that names the record."""
    if record.name not in by_name:
        raise UserError(
            f"there are no labels for record {record.name}. Give those of every hidden record, by"
            " its name."
        )
    try:
        return record.job.checked(by_name[record.name], record.size)
    except (ValueError, TypeError) as error:
        raise UserError(f"record {record.name}: {' '.join(str(error).splitlines())}") from None
