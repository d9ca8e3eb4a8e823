"""Rankings for which no solution runs: of logs by their logged scores, and of simulated runs."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from beatcommon.intervals import resample_counts
from beatforge._package.agent_run import AgentRun
from beatforge._ranking import comparison
from beatforge._ranking.ranking import usual_ranking
from beatforge._runs.entrants import entrants_in, what_to_audit
from beatforge._task.discovery import load_task
from beatforge.plugin import Measurement, RankRequest, Scores
from support import ECG
from support.standins import ALL_N, STARTER

TASK = load_task(ECG)
RULES = TASK.limits, AgentRun.usual(TASK.limits, 0)
BASELINES = {"starter": 12.5, "best reference": 65}


def entrants_of(*targets, task=ECG):
    return entrants_in(targets, task, *RULES)


def audited_entrant(target, task=ECG):
    return what_to_audit(target, task, *RULES)


def ranked_by(measure, entrants, baselines=None, sealed_is_bound=True):
    """`measure` takes the place of the family's step, for one request."""
    family = SimpleNamespace(
        measure=lambda requests: list(map(measure, requests)), what_the_score_measures="skill"
    )
    package = SimpleNamespace(
        ledger={"sealed": {}} if sealed_is_bound else {}, digest=lambda: "5a" * 32
    )
    judge = SimpleNamespace(limits=RULES[0], recommended_run=RULES[1], package=package)
    task = replace(TASK, family=family)
    return usual_ranking(RankRequest(task, judge, entrants, None, None, {}, baselines or {}), None)


def ranked_as_logged(*targets, patients=39, sealed_is_bound=True, gap=0):
    """Each submission's sealed score is its logged one less the gap, for every patient alike.

    A run that has a logged score of 13 is flagged, as if it had probed.
    """

    def measure(request):
        logged = [
            BASELINES.get(each.name) or each.logged_score or 0 for each in request.submissions
        ]
        own_gap = gap * (not request.is_baseline)
        scores = [
            Scores(each, each, each - own_gap, np.full(50, each - own_gap), 0) for each in logged
        ]
        return Measurement(scores, ["It probed."] * (13 in logged), None, patients)

    baselines = dict(zip(BASELINES, (STARTER, ALL_N), strict=True))
    return ranked_by(measure, entrants_of(*targets), baselines, sealed_is_bound)


def percent_told_apart(lead, runs=3, by_patient=0, trials=2000):
    """Of two models on 39 patients, whose runs have a standard deviation of 3.

    `by_patient` is the standard deviation of their difference from one patient to the next.
    With a lead, only the better model's wins count.
    """
    random, weights = np.random.default_rng(0), resample_counts(39)[:1000] / 39

    def model(skill):
        patients = random.normal(0, by_patient / 2**0.5, 39)
        scores = random.normal(skill, 3, runs)
        resampled = scores.mean() + weights @ patients
        return comparison.Sample((scores + patients.mean()).tolist(), resampled, 39)

    found = 0
    for _ in range(trials):
        better, worse = model(50 + lead), model(50)
        upper, lower = sorted((better, worse), key=lambda each: -each.mean)
        is_apart = not comparison.is_tie(comparison.lead_of(upper, lower))
        found += is_apart and (upper is better or not lead)
    return 100 * found / trials


def lead_found_8_times_in_10(runs, by_patient):
    """To a quarter of a point."""
    low, high = 0, 64
    while high - low > 0.25:
        middle = (low + high) / 2
        is_found = percent_told_apart(middle, runs, by_patient) >= 80
        low, high = (low, middle) if is_found else (middle, high)
    return high
