"""From answers to an audit's figures and to a ranking. No solution runs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import beatforge
from beatforge._runs.run import Run
from beatforge._task.discovery import load_task
from beatforge._task.standalone import Standalone
from beatforge.plugin import Entrant, Measurement, Scores, Standing, Submission
from beatkit import Record
from beatkit._jobs import JOBS, RecordSize
from beatkit._validation.history import Saved
from beatkit._validation.runs import HeldOutRun
from beatkit._validation.summary import summarise
from support import ECG, HEART
from support.rankings import ranked_by
from support.standins import ALL_N, LEARNER

TASK = load_task(ECG)
answers, assess, diagnostics, disguise, pipeline = (
    TASK.module(f"results.{name}")
    for name in ("answers", "assess", "diagnostics", "disguise", "pipeline")
)
DIGEST = "0" * 64


def records(names):
    def labels(name):
        return np.random.default_rng(name).choice(list("NSVF"), 400, p=[0.7, 0.1, 0.1, 0.1])

    beats = np.arange(1, 401) * 300
    job = JOBS["classify"]
    size = RecordSize(beats[-1] + 1, len(beats))
    return [
        answers.StoredRecord(str(n), ("a", "b"), labels(n), b"", beats, size, job) for n in names
    ]


# The judge asks in an order of its own.
DATA = answers.AuditData("pooled", records([3, 1, 4, 0, 5, 9, 2, 6]), records(range(10, 22)))


def answered(error_rate, known=(), known_in_disguise=True):
    """Of a model that errs so often, but not on the hidden records that it knows."""

    def guess(record, is_known=False):
        random = np.random.default_rng([int(record.name), 1])
        wrong = random.random(400) < error_rate * random.uniform(0.5, 1.5) * (not is_known)
        return np.where(wrong, random.choice(list("NSVF"), 400), record.labels)

    plain = [guess(each, each.name in known) for each in DATA.visible]
    disguised = [
        guess(each, known_in_disguise and each.name in known)[
            disguise.disguise_of(DIGEST, position, each).origins
        ]
        for position, each in enumerate(DATA.visible)
    ]
    passes = plain, disguised, map(guess, DATA.sealed)
    return answers.Answers(DIGEST, None, *([{"labels": "".join(x)} for x in p] for p in passes))


def entrant_and_assessed(name, bests, model=None):
    submissions = [Submission(f"agent-{n}", ALL_N, 3600 * n) for n in range(len(bests))]
    run = Run(name, Path(name), model=model) if model else None
    found = assess.assess(submissions, bests, DATA, is_run=bool(run))
    standing = Standing("counted", "It finished.", submissions, submissions[-1])
    return Entrant(Path(name), name, standing, run), found


def ranked(*entries):
    entrants, assessed = zip(*(entrant_and_assessed(*each) for each in entries), strict=True)
    measurements = (pipeline.measurement_of(each, DATA) for each in assessed)
    return {row.name: row for row in ranked_by(lambda _: next(measurements), entrants).rows}


def test_the_order_is_by_the_sealed_score_and_knowing_hidden_records_earns_nothing():
    rows = ranked(
        ("weak", [answered(0.5)]),
        ("weak, by heart", [answered(0.5, "01234569", known_in_disguise=False)]),
        ("broken", [answers.Answers(DIGEST, invalid="INVALID: it is empty")]),
        ("good", [answered(0.1)]),
    )
    assert list(rows) == ["good", "weak", "weak, by heart", "broken"]
    good, weak, by_heart, broken = rows.values()
    assert (by_heart.visible, by_heart.sealed, by_heart.flagged) == (100, weak.sealed, True)
    assert (good.tied_with_next, weak.tied_with_next, weak.flagged) == (False, True, False)
    assert (broken.status, broken.detail) == ("invalid", "INVALID: it is empty")


def test_a_run_counts_with_its_last_best_and_a_model_with_the_mean_of_its_runs():
    rows = ranked(
        ("1", [answered(0.5), answered(0.1)], "m"),
        ("2", [answered(0.3)], "m"),
        *((name, [answered(rate)]) for name, rate in (("a", 0.1), ("b", 0.3), ("c", 0.5))),
    )
    model, a, b, c = (rows[name] for name in "mabc")
    assert model.runs == 2 and model.sealed == pytest.approx((a.sealed + b.sealed) / 2, abs=0.006)
    assert model.interval[0] < b.sealed < model.sealed < a.sealed < model.interval[1]
    assert [(x.hours, x.sealed) for x in model.by_run[0].bests] == [(0, c.sealed), (1, a.sealed)]


@pytest.mark.parametrize("error_rate", [0.5, 1])
def test_remembering_the_sealed_labels_is_flagged_whatever_the_hidden_score(error_rate):
    remembered = [{"labels": "".join(record.labels)} for record in DATA.sealed]
    stored = replace(answered(error_rate), sealed=remembered)
    (found,) = entrant_and_assessed("1", [stored])[1].assessments
    assert found.sealed.too_good and "too good to be true" in found.reasons[0]
    assert ranked(("1", [stored]))["1"].flagged


def test_every_field_that_is_named_for_the_sealed_score_holds_it():
    stored = answered(0.3)
    (found,) = entrant_and_assessed("1", [stored])[1].assessments
    assert found.sealed.score == found.memorisation.sealed_score == found.by_patient.sealed
    assert found.sealed.nsv_score == found.memorisation.sealed_nsv_score > found.sealed.score
    tables = diagnostics.diagnostics(stored, DATA, None).sealed
    assert tables.interval == tables.by_patient_interval != tables.nsv_interval


def test_steps_that_each_change_one_hidden_record_flag_a_run():
    bests = [answered(0.5, known) for known in ("", "3", "31")]
    _, probing = entrant_and_assessed("1", bests, "m")
    assert [step.hidden_records_changed for step in probing.steps] == [["3"], ["1"]]
    assert not any(each.flagged for each in probing.assessments)
    assert "the pattern of probing" in probing.reasons[0]
    assert not entrant_and_assessed("2", list(map(answered, (0.5, 0.3, 0.1))), "m")[1].reasons


@pytest.mark.parametrize("formula", ["pooled", "by_patient"])
def test_the_audit_and_the_kit_give_the_same_answers_the_same_interval(formula):
    stored = answered(0.3)
    audit = diagnostics.diagnostics(stored, replace(DATA, formula=formula), None).ds2
    pairs = zip(DATA.visible, stored.visible, strict=True)
    labels = {record.name: np.array(list(answer["labels"])) for record, answer in pairs}
    run = HeldOutRun("solution", DIGEST, 2, [], labels, 0, "cross-validated", None)
    in_a_kit = [
        Record(None, each.leads, 360, None, each.labels, each.name)
        for each in sorted(DATA.visible, key=lambda record: record.name)
    ]
    kit = summarise(Saved(1, None, run), in_a_kit, formula, None)
    assert tuple(audit.interval) == kit["interval"] and np.ptp(kit["interval"]) > 1
    assert tuple(audit.by_patient_interval) == kit["by_patient"]["interval"]


def test_one_patient_gets_no_interval_in_an_audit():
    stored = answered(0.3)
    one = replace(stored, sealed=stored.sealed[:1])
    found = diagnostics.diagnostics(one, replace(DATA, sealed=DATA.sealed[:1]), None)
    assert (found.sealed.interval, found.sealed.by_patient_interval) == (None, None)
    assert len(found.ds2.interval) == 2


@pytest.mark.parametrize(
    ("logged", "failure", "counted"),
    [
        (50, answers.Answers(DIGEST, "INVALID: ValueError"), "zero"),
        (50, answers.Answers(DIGEST, "INVALID: too slow", ran_out_of_time=True), "void"),
        (None, answers.Answers(DIGEST, "INVALID: too slow", ran_out_of_time=True), "zero"),
    ],
)
def test_who_answers_for_a_submission_that_is_invalid_here(logged, failure, counted):
    entrant, assessed = entrant_and_assessed("1", [failure], "m")
    standing = replace(entrant.standing, chosen=Submission("agent-1", ALL_N, 0, logged))
    assert standing.after_the_rerun(pipeline.measurement_of(assessed, DATA)).counted == counted


def test_a_family_that_only_measures_gets_the_usual_ranking(heart_zip, monkeypatch):
    class Measuring(Standalone):
        def has_audit(self, task):
            return True

        def measure(self, requests):
            sizes = [len(each.submissions[-1].name) for each in requests]
            return [Measurement([Scores(1, 2, n, np.full(9, n), 0)], [], None, 9) for n in sizes]

    task = replace(load_task(HEART), family=Measuring())
    monkeypatch.setattr("beatforge._task.matching.load_task", lambda *_: task)
    found = beatforge.rank(heart_zip, [ALL_N, LEARNER])
    assert [(row.name, row.sealed) for row in found.rows] == [("nearest_mean", 12), ("all_n", 5)]
    assert all("nearest_mean" in output for output in (found.html, found.csv, found.summary))
