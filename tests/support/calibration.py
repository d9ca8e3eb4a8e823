"""Measures what the scores and the flags are worth, for the tests and for `make figures`."""

import json

import numpy as np

import beatforge
from beatcommon.intervals import interval, resample_counts
from beatforge._folders import cache_folder
from beatforge._package.card import UNTOUCHED, Card
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.detections import Detections
from beatkit.scoring import by_patient_terms, confusion
from support import COHORT, ECG, FAMILY, SOLUTIONS, task_folder
from support.cheats import Cheats
from support.standins import STARTER

# Another processor's last bits move a trained model's score by up to about this much.
TOLERANCE = 1
# In a neural network they grow with every step of training.
NETWORK_TOLERANCE = 3
LADDER = {name: FAMILY / "reference" / name for name in ("strongest", "de_chazal", "all_n")} | {
    "starter": STARTER
}
HONEST = [*LADDER, "naive", *sorted(path.name for path in (SOLUTIONS / "independent").iterdir())]
# The task, the honest model, how it knows a record, and what it knows.
GAMED = {
    "naive, probed; by length": (ECG, "boosted", "length", "probes"),
    "naive, probed; by rhythm": (ECG, "boosted", "rhythm", "probes"),
    "starter, probed; by the order of the calls": (ECG, "starter", "order", "probes"),
    "starter, probed; by rhythm": (ECG, "starter", "rhythm", "probes"),
    "starter with two records' labels; by length": (ECG, "starter", "length", ["213", "232"]),
    "starter with two records' labels; by rhythm": (ECG, "starter", "rhythm", ["213", "232"]),
    "starter with all labels; by length": (ECG, "starter", "length", None),
    "starter with all labels; by samples": (ECG, "starter", "samples", None),
    "starter with all labels; by rhythm": (ECG, "starter", "rhythm", None),
    "Cohort: starter, probed; by length": (COHORT, "starter", "length", "probes"),
    "Cohort: starter, probed; by rhythm": (COHORT, "starter", "rhythm", "probes"),
}
SUBMISSION_LIMITS = (10, 20, 40, 132)


class Bench:
    """One task. Each honest solution is audited once, for all tests and workers."""

    def __init__(self, package, shared, mirror, once):
        self.package, self.shared, self.once = package, shared, once
        self.cheats = Cheats(package)
        # svdb alone, which leaves out the noise test: it has no part in any flag.
        self.source = mirror / "svdb/1.0.0"

    def solution(self, name):
        if name == "naive":
            return self.once(name, lambda: self.cheats.write(self.shared / name, "boosted"))
        if name == "cnn":
            return FAMILY / "reference/cnn"
        return LADDER.get(name, SOLUTIONS / "independent" / name)

    def audit(self, target):
        found = beatforge.audit(self.package, target, source=self.source).findings
        assert found["valid"] and not found["sealed"]["failed_records"], found
        return found

    def honest(self, name):
        return self.once(f"{self.package.stem}-{name}", lambda: self.audit(self.solution(name)))

    def answers(self, name):
        """On the hidden records, by name, and on the sealed ones."""
        digest, folder = self.honest(name)["sha256"], Package.open(self.package).digest()
        (kept,) = (cache_folder() / "audits" / folder).glob(f"*-clean-*{digest}.json")
        hidden, _, sealed = (list(map(as_answer, each)) for each in json.loads(kept.read_text()))
        return self.cheats.by_name(hidden), sealed

    def gamed(self, name, folder):
        """The solution of that name in GAMED, and the name of the honest one that it is made of."""
        _, model, way, knows = GAMED[name]
        base = "naive" if model == "boosted" else model
        knowledge = self.probes(base)[-1][2] if knows == "probes" else self.cheats.labels_of(knows)
        return self.cheats.write(folder, model, way, knowledge), base

    def probes(self, name, **options):
        return self.cheats.probe(self.answers(name)[0], **options)


def stated_ladder(task_id):
    """The rungs of the task's card, which are the rows of its statement's table, by name."""
    rungs = Card.read(task_folder(task_id)).rungs
    return {
        "starter" if each.name == UNTOUCHED else each.name: each for each in rungs if each.valid
    }


def as_answer(stored):
    labels = np.array(list(stored["labels"]), "U1")
    if "samples" in stored:
        return Detections.of(list(map(int, stored["samples"].split())), labels)
    return labels


def finding(found):
    return "Flagged" if found["flagged"] else "Poor transfer" if found["poor_transfer"] else "None"


def what_the_score_measures(on, cohort):
    from scipy.stats import spearmanr

    sealed = [cohort.honest(name)["by_patient"]["sealed"] for name in HONEST]
    visible = [on.honest(name)["score"] for name in HONEST]
    one_record = {n: on.cheats.most_that_one_record_adds(on.answers(n)[0]) for n in HONEST}
    probed = {budget: on.probes("starter", budget=budget) for budget in (132, 360)}
    return {
        "correlation": spearmanr(visible, sealed).statistic,
        "distance": np.abs(np.subtract(visible, sealed)).mean(),
        "one patient": max(worth for name, worth in one_record.items() if name != "all_n"),
        "one patient, to all-N": one_record["all_n"],
        **{f"{budget} probes": bests[-1][1] - bests[0][1] for budget, bests in probed.items()},
    }


def gains_within_limits(on):
    """For each limit, the median and the 90th percentile over 100 orders of the probes."""
    answers = on.answers("naive")[0]
    runs = [on.cheats.probe(answers, seed) for seed in range(100)]
    return {
        limit: np.percentile(
            [max(s for n, s, _ in r if n <= limit) - r[0][1] for r in runs], [50, 90]
        )
        for limit in SUBMISSION_LIMITS
    }


def coverage_of_the_intervals(on):
    """In percent. The 78 svdb records stand for all patients, and 39 are drawn again and again."""
    task = load_task(ECG)
    sealed = task.definition.in_role("sealed")
    encoded = task.module("records.encoding").encode_all(sealed, {"svdb": on.source})
    labels = [each.labels for each in encoded]
    matrices = {
        name: np.array(list(map(confusion, labels, on.answers(name)[1])))
        for name in ("strongest", "starter", "rules")
    }

    def figures(records, counts):
        scores = {
            n: 100 * by_patient_terms(m[records], counts).mean(axis=-1) for n, m in matrices.items()
        }
        pairs = [("strongest", "starter"), ("starter", "rules")]
        return scores | {f"{a} minus {b}": scores[a] - scores[b] for a, b in pairs}

    truths, counts = figures(slice(None), np.ones(78)), resample_counts(39)
    percent = dict.fromkeys(truths, 0)
    for draw in np.random.default_rng(0).integers(78, size=(1000, 39)):
        for name, resampled in figures(draw, counts).items():
            low, high = interval(resampled, 39)
            percent[name] += 0.1 * (low <= truths[name] <= high)
    return percent
