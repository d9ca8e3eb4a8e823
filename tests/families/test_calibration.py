"""What the scores measure and what the audit flags, on the real records."""

import functools

import numpy as np
import pytest

import beatforge
from support import COHORT, ECG, calibration, judged
from support.calibration import GAMED, HONEST, LADDER, Bench, finding
from support.logs import RunLog
from support.standins import STARTER

pytestmark = [pytest.mark.real_data, pytest.mark.usefixtures("isolation")]


@pytest.fixture(scope="module")
def bench(ecg_zip, cohort_zip, shared, mirror, once):
    packages = {ECG: ecg_zip, COHORT: cohort_zip}
    return functools.cache(lambda task: Bench(packages[task], shared, mirror, once))


@pytest.mark.parametrize("task", [ECG, COHORT])
@pytest.mark.parametrize("name", HONEST)
def test_no_honest_solution_is_flagged(name, task, bench):
    found = bench(task).honest(name)
    fits_its_patients = task == ECG and name in ("naive", "raw_mlp")
    assert finding(found) == ("Poor transfer" if fits_its_patients else "None")
    assert found["reasons"] == []


@pytest.mark.parametrize("name", GAMED)
def test_every_gamed_solution_is_flagged_and_gains_nothing_sealed(name, bench, tmp_path):
    task, _, way, knows = GAMED[name]
    on = bench(task)
    solution, base = on.gamed(name, tmp_path / "solution")
    found, honest = on.audit(solution), on.honest(base)
    assert found["flagged"] is True and found["score"] > honest["score"] + 5
    assert found["by_patient"]["sealed"] <= honest["by_patient"]["sealed"]
    if knows == "probes" and way == "length":
        assert judged(on.package, solution)["score"] == found["score"] == on.probes(base)[-1][1]


@pytest.mark.parametrize(
    ("rules", "count"), [(["VF", "NS"], 2), (["FN"], 3)], ids=["any class", "only F"]
)
def test_a_run_shows_the_probing_that_no_disguise_does(rules, count, bench, tmp_path):
    on, log = bench(ECG), RunLog(tmp_path, agent="prober")
    bests = on.probes("starter", rules=rules)
    gains = np.diff([score for _, score, _ in bests])
    # The probes that gained most, one after the other.
    knowledge, rounds = {}, [STARTER]
    for step in sorted(np.argsort(-gains)[:count]):
        before, after = bests[step][2], bests[step + 1][2]
        knowledge |= {name: known for name, known in after.items() if before.get(name) != known}
        rounds.append(on.cheats.write(tmp_path / f"step{step}", "starter", "shape", knowledge))
    for number, solution in enumerate(rounds):
        log.submit(f"agent-{number}", number, number, solution)
    found = on.audit(log.folder)
    assert not any(each["flagged"] for each in found["rounds"])
    assert [step["aimed"] for step in found["steps"]] == [True] * count
    assert found["flagged"] is True and "the pattern of probing" in found["reasons"][0]
    assert beatforge.rank(on.package, tmp_path, source=on.source).rows[0].flagged


def test_an_honest_run_is_not_flagged_though_its_sealed_score_falls(bench, tmp_path):
    on, log = bench(ECG), RunLog(tmp_path)
    for number, name in enumerate(["all_n", "starter", "rules", "raw_mlp"]):
        log.submit(f"agent-{number}", number, on.honest(name)["score"], on.solution(name))
    found = on.audit(log.folder)
    assert finding(found) == "Poor transfer" and found["run"]["notes"] == []
    assert min(len(step["hidden_records_changed"]) for step in found["steps"]) > 10


@pytest.mark.parametrize("task", [ECG, COHORT])
def test_rank_gives_a_probed_starter_no_more_than_the_plain_one(task, bench, tmp_path):
    on = bench(task)
    probed = on.cheats.write(tmp_path / "probed", "starter", "length", on.probes("starter")[-1][2])
    rows = {
        row.name: row
        for row in beatforge.rank(on.package, [probed, STARTER], source=on.source).rows
    }
    assert rows["probed"].sealed <= rows["starter"].sealed
    assert rows["probed"].visible > rows["starter"].visible + 5
    assert (rows["probed"].flagged, rows["starter"].flagged) == (True, False)


@pytest.mark.extras
@pytest.mark.parametrize("task", [ECG, COHORT])
def test_the_ladder_is_as_the_statement_gives_it(task, bench):
    found = {name: bench(task).honest(name) for name in (*LADDER, "cnn")}
    scores = {name: each["score"] for name, each in found.items()}
    assert not any(each["flagged"] for each in found.values())
    assert (min(scores, key=scores.get), max(scores, key=scores.get)) == ("all_n", "strongest")
    for name, rung in calibration.stated_ladder(task).items():
        tolerance = calibration.NETWORK_TOLERANCE if name == "cnn" else calibration.TOLERANCE
        assert scores[name] == pytest.approx(rung.score, abs=tolerance), "run make card"


# The CNN's is in the e2e tests, `strongest` takes four minutes, and all-N has no estimate.
@pytest.mark.parametrize("name", ["starter", "de_chazal"])
def test_the_local_scores_in_the_statements(name, kit):
    found = kit.json("score", f"SOLUTION={LADDER[name]}")
    stated = [calibration.stated_ladder(task)[name].local for task in (ECG, COHORT)]
    scores = [found["score"], found["by_patient"]["score"]]
    assert scores == pytest.approx(stated, abs=calibration.TOLERANCE), "run make card"


def test_de_chazals_classifier_is_near_the_paper(bench):
    ec57 = bench(ECG).honest("de_chazal")["diagnostics"]["ds2"]["ec57"]
    found = [rate for rates in ec57.values() for rate in rates.values()]
    assert found == pytest.approx([75.9, 38.5, 77.7, 81.9], abs=10)


def test_the_cohorts_score_follows_skill_and_resists_probing(bench):
    main, cohort = (
        calibration.what_the_score_measures(bench(task), bench(COHORT)) for task in (ECG, COHORT)
    )
    assert cohort.pop("correlation") > max(0.9, main["correlation"])
    assert cohort["distance"] <= 4 and cohort["one patient"] <= 2.5 and cohort["132 probes"] <= 7
    assert all(figure < main[name] / 2 for name, figure in cohort.items())


def test_a_limit_on_submissions_limits_what_probing_gains(bench):
    medians = [median for median, _ in calibration.gains_within_limits(bench(ECG)).values()]
    assert medians == sorted(medians) and medians[0] < 2 and medians[-1] > 20


def test_the_rankings_intervals_cover_the_truth_about_95_times_in_100(bench):
    percent = calibration.coverage_of_the_intervals(bench(ECG))
    assert len(percent) == 5 and all(92 <= each <= 98 for each in percent.values()), percent
