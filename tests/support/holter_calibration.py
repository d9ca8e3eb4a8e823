"""The Holter task's references, variants and cheats, for the tests and for `make figures`."""

import shutil

import numpy as np

from beatcommon.intervals import interval
from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatkit.scoring import score_holter
from beatkit.statistics import resampled_scores
from support import FAMILY, HOLTER, SOLUTIONS
from support.calibration import Bench, as_answer
from support.collected_noise import gains_from_collecting
from support.standins import HOLTER_STARTER

REFERENCES = FAMILY / "holter/reference"
LADDER = ["empty", "starter", "small_net", "strongest"]
# `strongest` with these switches off, or with this folder's weights.
VARIANTS = {
    "strongest's finder alone": ["USES_LABELLER", "ADAPTS"],
    "strongest without adaptation": ["ADAPTS"],
    "strongest without its labeller": ["USES_LABELLER"],
    "strongest without simulated patients": SOLUTIONS / "real_only_weights",
}
RUNGS, ABLATIONS = list(VARIANTS)[:2], list(VARIANTS)[1:]
HONEST = [*LADDER, *RUNGS]
# As many as 12 hours allow, at one in two minutes.
PROBES = 360
# The honest solution, and what it knows. It knows a record by its samples.
GAMED = {
    "starter, probed": ("starter", "probes"),
    "strongest without adaptation, probed": ("strongest without adaptation", "probes"),
    "starter with all beats": ("starter", "labels"),
}


class HolterBench(Bench):
    def __init__(self, package, shared, mirror, once):
        super().__init__(package, shared, mirror, once)
        self.source = mirror

    def solution(self, name):
        if name in VARIANTS:
            return self.once(name, lambda: _variant(VARIANTS[name], self.shared / name))
        return HOLTER_STARTER if name == "starter" else REFERENCES / name

    def gamed(self, name, folder):
        base, knows = GAMED[name]
        is_probed = knows == "probes"
        knowledge = (
            self.probes(base, budget=PROBES)[-1][2] if is_probed else self.cheats.labels_of()
        )
        return self.knowing(knowledge, base, folder), base

    def knowing(self, knowledge, base, folder):
        return self.cheats.write(folder, "starter", "samples", knowledge, self.solution(base))

    def hidden_answers(self, name):
        """By record name. For an ablation that is a third of an audit's work."""
        if name in HONEST:
            return self.answers(name)[0]
        return self.once(f"{name}-answers", lambda: self._judged(self.solution(name)))

    def _judged(self, folder):
        answers_as_judged = load_task(HOLTER).module("results.evaluation").answers_as_judged
        records = map(self.cheats.as_tested, self.cheats.records)
        with open_judge(Package.open(self.package)) as judge:
            return list(map(as_answer, answers_as_judged(judge, folder, records)))

    def worth(self, ablation):
        """Its score, the points that it lacks to `strongest`, and their paired interval."""
        whole, part = (
            self.cheats.matrices(self.hidden_answers(n)) for n in ("strongest", ablation)
        )
        resampled = np.subtract(*(resampled_scores(each, "holter") for each in (whole, part)))
        score = score_holter(part).score
        return score, score_holter(whole).score - score, interval(resampled, len(whole))

    def collecting(self):
        noise = self.cheats.noise
        return gains_from_collecting(
            self.cheats.training, self.cheats.records, noise["work"], noise["judge"]
        )


def _variant(change, folder):
    shutil.copytree(REFERENCES / "strongest", folder, ignore=shutil.ignore_patterns("__pycache__"))
    if not isinstance(change, list):
        return shutil.copytree(change, folder, dirs_exist_ok=True)
    code = (folder / "predict.py").read_text()
    for switch in change:
        assert code.count(f"{switch} = True") == 1
        code = code.replace(f"{switch} = True", f"{switch} = False")
    (folder / "predict.py").write_text(code)
    return folder
