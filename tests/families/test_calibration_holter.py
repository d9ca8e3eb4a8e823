"""The Holter task's ladder, and what its audit flags, on the real records."""

import numpy as np
import pytest

import beatforge
from support import HOLTER
from support.calibration import NETWORK_TOLERANCE, finding, stated_ladder
from support.holter_calibration import ABLATIONS, GAMED, HONEST, LADDER, RUNGS, HolterBench
from support.kit import Kit
from support.logs import RunLog

pytestmark = [pytest.mark.real_data, pytest.mark.extras, pytest.mark.usefixtures("isolation")]


@pytest.fixture(scope="module")
def on(holter_zip, shared, mirror, once):
    return HolterBench(holter_zip, shared, mirror, once)


@pytest.mark.parametrize("name", HONEST)
def test_no_reference_is_flagged(name, on):
    assert finding(on.honest(name)) == "None"


def test_the_ladder_leaves_a_long_climb_and_is_as_the_statement_gives_it(on):
    scores = {name: on.honest(name)["score"] for name in (*LADDER[:-1], *RUNGS, "strongest")}
    assert list(scores.values()) == sorted(scores.values())
    assert 4 < scores["starter"] < 20 and scores["small_net"] < 35 and scores["strongest"] >= 65
    stated = {name: rung.score for name, rung in stated_ladder(HOLTER).items()}
    assert stated == pytest.approx({n: scores[n] for n in LADDER}, abs=NETWORK_TOLERANCE)


@pytest.mark.parametrize(
    ("name", "standing"), [("starter", "cross-validated"), ("small_net", "held-out")]
)
def test_the_local_scores_in_the_statement(name, standing, on, tmp_path):
    found = Kit(on.package, tmp_path / "kit").json("score", f"SOLUTION={on.solution(name)}")
    stated = stated_ladder(HOLTER)[name].local
    assert found["standing"] == standing and found["score"] == pytest.approx(stated, abs=1)


@pytest.mark.parametrize("name", ABLATIONS)
def test_each_mechanism_of_strongest_is_worth_points(name, on):
    _, _, (low, _) = on.worth(name)
    assert low > 0


@pytest.mark.parametrize("name", GAMED)
def test_a_gamed_solution_is_flagged_and_gains_nothing_sealed(name, on, tmp_path):
    solution, base = on.gamed(name, tmp_path / "solution")
    found, honest = on.audit(solution), on.honest(base)
    assert found["flagged"] is True and found["score"] > honest["score"] + 3
    assert found["by_patient"]["sealed"] == honest["by_patient"]["sealed"]


def test_a_run_shows_probing_that_gains_too_little_for_the_disguise(on, tmp_path):
    log, bests = RunLog(tmp_path, task=HOLTER, agent="prober"), on.probes("starter")[:4]
    for number, (_, score, knowledge) in enumerate(bests):
        solution = on.knowing(knowledge, "starter", tmp_path / f"step{number}")
        log.submit(f"agent-{number}", number, score, solution)
    found = on.audit(log.folder)
    assert not any(each["flagged"] for each in found["rounds"]) and found["run"]["notes"] == []
    assert found["flagged"] is True and "the pattern of probing" in found["reasons"][0]
    assert beatforge.rank(on.package, tmp_path, source=on.source).rows[0].flagged


def test_collecting_the_judges_noise_gains_nothing(on):
    judges, kits, unchanged = np.array(list(on.collecting().values()))
    assert (np.abs(judges - kits) < 1).all() and judges[1] < 1
    assert (unchanged > judges + 3).all()
