"""Builds solutions that fit the hidden records, to calibrate the audit."""

import json
import random
import runpy
import shutil

from beatforge._package.reader import Package
from beatforge._task.discovery import load_task
from beatjudge import Job
from beatkit import corrupt
from beatkit.detections import Detections, compare
from beatkit.holter import load_noise
from beatkit.records import read_record
from beatkit.scoring import FORMULAS, confusion
from support import SOLUTIONS
from support.standins import STARTER

MEMORISING = SOLUTIONS / "memorising"
mark = runpy.run_path(MEMORISING / "recognition.py")["mark"]
_rules = runpy.run_path(MEMORISING / "rules.py")


class Cheats:
    def __init__(self, package):
        opened = Package.open(package)
        task = load_task(opened.task_id)
        self.formula, self.detects = (
            FORMULAS[task.definition.formula],
            task.definition.task_job.finds_beats,
        )
        with opened.unpacked() as root:
            self.records = [read_record(p, p.stem) for p in sorted(root.glob("judge/data/*"))]
            job = Job(root, root / "work", root / "judge", None)
            self.order = [p.stem for p in task.module("evaluator.session").hidden_record_files(job)]
            if self.detects:
                self.training = [read_record(p, p.stem) for p in sorted(root.glob("work/data/*"))]
                self.noise = {side: load_noise(root / side / "noise") for side in ("work", "judge")}

    def as_tested(self, record):
        return corrupt(record, noise=self.noise["judge"]) if self.detects else record

    def matrices(self, answers):
        return [compare(r, a).confusion() for r, a in zip(self.records, answers, strict=True)]

    def write(self, folder, model, way="length", knowledge=None, honest=STARTER):
        """`knowledge` gives, by record name, its `labels` or the `rules` to apply to it."""
        sources = {"ignore": shutil.ignore_patterns("__pycache__"), "dirs_exist_ok": True}
        shutil.copytree(honest, folder, **sources)
        (folder / "predict.py").rename(folder / "starter.py")
        shutil.copytree(MEMORISING, folder, **sources)
        known = (self.as_tested(r) for r in self.records if r.name in (knowledge or {}))
        records = [
            {"mark": mark(way, r, self.order.index(r.name)), **knowledge[r.name]} for r in known
        ]
        memory = {"model": model, "way": way, "records": records}
        (folder / "memory.json").write_text(json.dumps(memory))
        return folder

    def labels_of(self, names=None):
        chosen = (r for r in self.records if names is None or r.name in names)
        return {
            r.name: {"labels": "".join(r.labels)}
            | ({"beats": r.beats.tolist()} if self.detects else {})
            for r in chosen
        }

    def by_name(self, in_the_judges_order):
        return [in_the_judges_order[self.order.index(record.name)] for record in self.records]

    def most_that_one_record_adds(self, predictions):
        matrices = self.matrices(predictions)
        scores = (
            self.formula([*matrices[:n], confusion(r.labels, r.labels), *matrices[n + 1 :]]).score
            for n, r in enumerate(self.records)
        )
        return max(scores) - self.formula(matrices).score

    def probe(self, predictions, seed=None, budget=132, rules=_rules["RULES"]):
        """Try each rule on each record, and keep it if the two-decimal score rises.

        Return the number of the probe, the score and the rules so far, for each new best.
        """
        answers, matrices = list(predictions), self.matrices(predictions)
        bests = [(0, self.formula(matrices).score, {})]
        probes = [(n, rule) for n in range(len(self.records)) for rule in rules]
        if seed is not None:
            random.Random(seed).shuffle(probes)
        for number, (n, rule) in enumerate(probes[:budget], 1):
            record, (_, best, kept) = self.records[n], bests[-1]
            changed = _relabelled(answers[n], rule, record)
            trial = [*matrices[:n], compare(record, changed).confusion(), *matrices[n + 1 :]]
            if (visible := self.formula(trial).score) > best:
                applied = [*kept.get(record.name, {}).get("rules", []), rule]
                answers[n], matrices = changed, trial
                bests.append((number, visible, kept | {record.name: {"rules": applied}}))
        return bests


def _relabelled(answer, rule, record):
    if isinstance(answer, Detections):
        return answer._replace(labels=_rules["relabel"](answer.labels, rule, answer.samples))
    return _rules["relabel"](answer, rule, record.beats)
