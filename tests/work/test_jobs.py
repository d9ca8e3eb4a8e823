"""What holds for every job that a task can set."""

import json

import numpy as np
import pytest

from beatkit import Record, confusion_table, score_tables
from beatkit._jobs import JOBS, RecordSize, job_name_in
from beatkit.scoring import labels_of
from beatkit.tally import Tally
from support import REPOSITORY

LABELS = np.array(list("NNNSVF" * 10))
BEATS = 300 * np.arange(1, len(LABELS) + 1)
RECORD = Record(np.zeros((BEATS[-1] + 300, 2), np.float32), ("a", "b"), 360, BEATS, LABELS)


@pytest.mark.parametrize(
    ("name", "formula"), [(job.name, formula) for job in JOBS.values() for formula in job.formulas]
)
def test_the_reference_scores_100_and_no_answer_0(name, formula):
    job = JOBS[name]
    answers = job.perfect_answer(RECORD), job.trivial_answer(RECORD), job.no_answer(len(BEATS))
    tallies = [Tally.in_order([RECORD], [answer], formula) for answer in answers]
    perfect, trivial, absent = (tally.score().score for tally in tallies)
    assert (perfect, absent) == (100, 0) and trivial < 20
    assert {tally.pooled.shape for tally in tallies} == {(len(labels_of(formula)),) * 2}


@pytest.mark.parametrize("job", JOBS.values(), ids=list(JOBS))
def test_the_solutions_that_a_job_names_define_its_function(job):
    for name in (job.example, job.trivial_solution):
        (script,) = REPOSITORY.glob(f"families/ecg_beats/**/reference/{name}/predict.py")
        assert f"def {job.function}(" in script.read_text()


@pytest.mark.parametrize("job", JOBS.values(), ids=list(JOBS))
def test_an_answer_comes_through_the_pipe_unchanged(job):
    answer, size = job.perfect_answer(RECORD), RecordSize.of(RECORD)
    sent = json.loads(json.dumps(job.to_reply(answer, size, None)))
    np.testing.assert_equal(tuple(job.from_reply(sent, size)), tuple(answer))


@pytest.mark.parametrize("table", [score_tables, confusion_table])
@pytest.mark.parametrize(("name", "formula"), [("holter", "pooled"), ("classify", "holter")])
def test_a_formula_refuses_the_answers_of_another_job(name, formula, table):
    with pytest.raises(ValueError, match="cannot score these answers"):
        table([RECORD], [JOBS[name].perfect_answer(RECORD)], formula)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"job": "another", "score": "by_patient"}, "another"),
        ({"score": "holter"}, "holter"),
        ({"score": "by_patient"}, "classify"),
        ({}, "classify"),
    ],
)
def test_a_payload_names_its_job_and_a_stored_one_its_formula(settings, name):
    assert job_name_in(settings) == name
