"""What holds for every job that a task can set."""

import numpy as np
import pytest

from beatkit import Record
from beatkit._jobs import JOB_BY_FORMULA, JOBS
from beatkit.scoring import FORMULAS
from beatkit.tally import Tally
from support import REPOSITORY

LABELS = np.array(list("NNNSVF" * 10))
BEATS = 300 * np.arange(1, len(LABELS) + 1)
RECORD = Record(np.zeros((BEATS[-1] + 300, 2), np.float32), ("a", "b"), 360, BEATS, LABELS)


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_reference_scores_100_and_no_answer_0(formula):
    job = JOB_BY_FORMULA[formula]
    answers = job.perfect_answer(RECORD), job.trivial_answer(RECORD), job.no_answer(len(BEATS))
    tallies = [Tally.in_order([RECORD], [answer], formula) for answer in answers]
    perfect, trivial, absent = (tally.score().score for tally in tallies)
    assert (perfect, absent) == (100, 0) and trivial < 20
    assert {tally.pooled.shape for tally in tallies} == {(len(job.labels),) * 2}


@pytest.mark.parametrize("job", JOBS.values(), ids=list(JOBS))
def test_the_solutions_that_a_job_names_define_its_function(job):
    for name in (job.example, job.trivial_solution):
        (script,) = REPOSITORY.glob(f"families/ecg_beats/**/reference/{name}/predict.py")
        assert f"def {job.function}(" in script.read_text()
