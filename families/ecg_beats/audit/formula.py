"""The score as the package's judge computes it, which need not be as this release would."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import module_from_spec, spec_from_file_location
from threading import Lock
from types import ModuleType

import numpy as np

from beatforge.plugin import PackageError, sha256
from beatjudge import Job
from beatkit.scoring import Confusion, Formula, Score

_loading = Lock()


@dataclass(frozen=True)
class PackageFormula:
    name: Formula
    _scoring: ModuleType

    @classmethod
    def of(cls, job: Job) -> "PackageFormula":
        settings = json.loads((job.private / "task.json").read_bytes())
        return cls(settings.get("score", "pooled"), _import_scoring(job))

    def __call__(self, by_record: Sequence[Confusion]) -> Score:
        # The first packages have one formula, and no table of them.
        formulas = getattr(self._scoring, "FORMULAS", {"pooled": self._scoring.score_confusions})
        score: Score = formulas[self.name](by_record)
        return score

    def on_draws(self, by_record: Sequence[Confusion]) -> Callable[[list[int]], float]:
        """The score of any choice of these records, with each record's own part worked out once."""
        matrices = np.array(by_record)
        if self.name != "pooled":
            return lambda draw: self(list(matrices[draw])).score
        f1s, pooled = list(map(self._scoring.record_f1, by_record)), self._scoring.score_pooled
        return lambda draw: float(pooled(matrices[draw].sum(axis=0), [f1s[n] for n in draw]).score)


def _import_scoring(job: Job) -> ModuleType:
    path = job.work / "beatkit" / "scoring.py"
    with _loading:
        try:
            name = f"_beatforge_scoring_{sha256(path.read_bytes())[:16]}"
            if name not in sys.modules:
                spec = spec_from_file_location(name, path)
                assert spec and spec.loader
                # Registered first, as a dataclass looks its own module up.
                sys.modules[name] = module_from_spec(spec)
                try:
                    spec.loader.exec_module(sys.modules[name])
                except Exception:
                    del sys.modules[name]
                    raise
        except Exception as error:
            raise PackageError(
                f"the package's beatkit/scoring.py cannot be loaded ({error!r}). Build it again."
            ) from None
    return sys.modules[name]
