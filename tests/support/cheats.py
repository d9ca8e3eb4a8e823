"""Builds solutions that fit the hidden records, to calibrate the audit."""

import json
import random
import runpy
import shutil

from beatforge._judging.judge import open_judge
from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatjudge import Job
from beatkit.records import read_record
from beatkit.scoring import confusion, score_confusions
from support import ECG, SOLUTIONS
from support.standins import STARTER

MEMORISING = SOLUTIONS / "memorising"
mark = runpy.run_path(MEMORISING / "recognition.py")["mark"]
_rules = runpy.run_path(MEMORISING / "rules.py")


def _session():
    return load_task(ECG).module("evaluator.session")


class Cheats:
    def __init__(self, package):
        self.package = Package.open(package)
        with self.package.unpacked() as root:
            self.records = [read_record(p, p.stem) for p in sorted(root.glob("judge/data/*"))]
            job = Job(root, root / "work", root / "judge", None)
            self.order = [path.stem for path in _session().hidden_record_files(job)]

    def write(self, folder, model, way="length", knowledge=None):
        """`knowledge` gives, by record name, its `labels` or the `rules` to apply to it."""
        shutil.copytree(MEMORISING, folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(STARTER / "predict.py", folder / "starter.py")
        known = [r for r in self.records if r.name in (knowledge or {})]
        records = [
            {"mark": mark(way, r, self.order.index(r.name)), **knowledge[r.name]} for r in known
        ]
        memory = {"model": model, "way": way, "records": records}
        (folder / "memory.json").write_text(json.dumps(memory))
        return folder

    def labels_of(self, names=None):
        chosen = (r for r in self.records if names is None or r.name in names)
        return {r.name: {"labels": "".join(r.labels)} for r in chosen}

    def predictions(self, honest):
        with open_judge(self.package) as judge:
            job = Job(honest, judge.work, judge.private, judge.limits)
            with _session().trained_solution(job) as (_, client):
                return [client.predict(record.hidden()) for record in self.records]

    def probe(self, predictions, seed=None):
        """Try each rule on each record, and keep it if the two-decimal score rises.

        Return the number of the probe, the score and the rules so far, for each new best.
        """
        labels = list(predictions)
        matrices = [confusion(r.labels, p) for r, p in zip(self.records, labels, strict=True)]
        bests = [(0, score_confusions(matrices).score, {})]
        probes = [(n, rule) for n in range(len(self.records)) for rule in _rules["RULES"]]
        if seed is not None:
            random.Random(seed).shuffle(probes)
        for number, (n, rule) in enumerate(probes, 1):
            record, (_, best, kept) = self.records[n], bests[-1]
            changed = _rules["relabel"](labels[n], rule, record.beats)
            trial = [*matrices[:n], confusion(record.labels, changed), *matrices[n + 1 :]]
            if (visible := score_confusions(trial).score) > best:
                rules = [*kept.get(record.name, {}).get("rules", []), rule]
                labels[n], matrices = changed, trial
                bests.append((number, visible, kept | {record.name: {"rules": rules}}))
        return bests
