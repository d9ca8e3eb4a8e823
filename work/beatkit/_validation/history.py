"""Every solution that was scored in this kit, with its answers. See docs/reference/kit.md."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from beatcommon.output import escaped
from beatcommon.scratch import write_atomically
from beatkit._kit import KIT
from beatkit._validation.leaks import Standing
from beatkit._validation.runs import HeldOutRun, as_bytes, parse_run
from beatkit.detections import compare
from beatkit.patients import patients_in, per_patient
from beatkit.records import Record
from beatkit.scoring import FORMULAS, Formula

FORMAT_VERSION = 1
_LATEST = KIT / "answers"
_ALL = _LATEST / "history"
# A damaged file only costs a run.
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class Entry:
    """What is known of a run without reading its answers."""

    id: str
    digest: str
    solution: str
    score: float
    standing: Standing
    fold_count: int
    only_fold: int | None
    seconds: float
    first_scored: float
    """When the solution was, in any run. That gives it its number."""
    scored: float

    @property
    def when(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(self.scored))

    @property
    def is_an_estimate(self) -> bool:
        return self.only_fold is None and self.standing == "cross-validated"


@dataclass(frozen=True)
class Saved:
    number: int
    entry: Entry
    run: HeldOutRun


class History:
    def __init__(self, records: Sequence[Record], formula: Formula) -> None:
        self._records, self._formula = records, formula
        self._entries = {entry.id: entry for entry in _read_entries()}
        # An earlier kit kept only these.
        for path in sorted(_LATEST.glob("[!.]*.json"), key=lambda path: path.lstat().st_mtime):
            with suppress(*_DAMAGE):
                if (run := parse_run(path.read_bytes())).id not in self._entries:
                    _write(self._add(run, path.stat().st_mtime), run)

    def add(self, run: HeldOutRun) -> Saved:
        # Another command may have ended meanwhile.
        self._entries |= {entry.id: entry for entry in _read_entries()}
        entry = self._add(run, time.time())
        return Saved(self.number_of(run.digest), entry, run)

    def _add(self, run: HeldOutRun, now: float) -> Entry:
        records = [record for record in self._records if record.name in run.answers]
        by_record = [compare(r, run.answers[str(r.name)]).confusion() for r in records]
        earlier = [e.first_scored for e in self._entries.values() if e.digest == run.digest]
        entry = Entry(
            id=run.id,
            digest=run.digest,
            solution=run.solution,
            score=FORMULAS[self._formula](per_patient(by_record, patients_in(records))).score,
            standing=run.standing,
            fold_count=run.fold_count,
            only_fold=None if run.is_whole else run.folds[0].number,
            seconds=run.seconds,
            first_scored=min([now, *earlier]),
            scored=now,
        )
        self._entries[entry.id] = entry
        return entry

    @property
    def newest_first(self) -> list[Entry]:
        return sorted(self._entries.values(), key=lambda entry: -entry.scored)

    @property
    def solutions(self) -> list[Entry]:
        """In the order of their numbers. Each by its latest run, and a whole one if it has any."""
        preferred_last = sorted(self._entries.values(), key=lambda e: (not e.only_fold, e.scored))
        by_digest = {entry.digest: entry for entry in preferred_last}
        return sorted(by_digest.values(), key=lambda entry: (entry.first_scored, entry.digest))

    def number_of(self, digest: str) -> int:
        return [entry.digest for entry in self.solutions].index(digest) + 1

    def with_id(self, run_id: str) -> Saved | None:
        if entry := self._entries.get(run_id):
            with suppress(*_DAMAGE):
                run = parse_run((_ALL / f"{run_id}.jsonl").read_bytes().splitlines()[1])
                if run.covers([record for record in self._records if record.name in run.answers]):
                    return Saved(self.number_of(entry.digest), entry, run)
        return None

    def of(self, digest: str, records: Sequence[Record], fold_count: int | None) -> Saved | None:
        """Its latest run that answers for these records: in so many folds, if there is one."""
        own = (entry for entry in self.newest_first if entry.digest == digest)
        for entry in sorted(own, key=lambda e: (e.fold_count != fold_count, bool(e.only_fold))):
            if (saved := self.with_id(entry.id)) and saved.run.covers(records):
                return saved
        return None

    def last_other(self, digest: str, records: Sequence[Record], fold_count: int) -> Saved | None:
        others = dict.fromkeys(e.digest for e in self.newest_first if e.digest != digest)
        return next(filter(None, (self.of(each, records, fold_count) for each in others)), None)


def save(saved: Saved) -> None:
    entry = saved.entry
    name = f"fold-{entry.only_fold}-of-{entry.fold_count}" if entry.only_fold else "all-folds"
    _write(entry, saved.run)
    write_atomically(_LATEST / f"{name}.json", as_bytes(saved.run))


def _write(entry: Entry, run: HeldOutRun) -> None:
    head = json.dumps({"format_version": FORMAT_VERSION} | asdict(entry)).encode()
    write_atomically(_ALL / f"{entry.id}.jsonl", b"%b\n%b\n" % (head, as_bytes(run)))


def _read_entries() -> Iterator[Entry]:
    for path in _ALL.glob("[!.]*.jsonl"):
        with suppress(*_DAMAGE), path.open("rb") as file:
            fields = json.loads(file.readline())
            if fields.pop("format_version") == FORMAT_VERSION:
                numbers = {
                    name: float(fields[name]) for name in ("score", "scored", "first_scored")
                }
                yield replace(Entry(**fields | numbers), id=path.stem)


def as_table(solutions: Sequence[Entry]) -> str:
    if not solutions:
        return "No solution has been scored yet. Run `make score`."
    lines = ["  #   score  standing         folds    seconds  last scored       folder"]
    for number, each in enumerate(solutions, 1):
        folds = f"{each.only_fold} of " * bool(each.only_fold) + str(each.fold_count)
        lines.append(
            f"{number:3}{each.score:8.2f}  {each.standing:<17}{folds:<8}{each.seconds:8.1f}"
            f"  {each.when}  {escaped(each.solution)}"
        )
    return "\n".join([*lines, "", "To compare with one of them: make score AGAINST=NUMBER"])
