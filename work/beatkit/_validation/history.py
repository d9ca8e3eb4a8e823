"""Every solution that was scored in this kit, with its answers. See docs/reference/kit.md."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from beatcommon.output import escaped
from beatcommon.scratch import write_atomically
from beatkit._kit import KIT, Settings, task_and_data
from beatkit._validation.leaks import ScoreValidity
from beatkit._validation.runs import HeldOutRun, as_bytes, parse_run
from beatkit.detections import Detections
from beatkit.folds import USUAL_FOLDS
from beatkit.records import Record
from beatkit.tally import Tally

FORMAT_VERSION = 1
_LATEST = KIT / "answers"
_ALL = _LATEST / "history"
# A damaged file raises one of these, and then only its own run is lost.
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError)


@dataclass(frozen=True)
class Entry:
    """What is known of a run without reading its answers."""

    id: str
    digest: str
    solution: str
    score: float
    standing: ScoreValidity
    fold_count: int
    only_fold: int | None
    seconds: float
    first_scored: float
    """The Unix time at which this solution was first scored, which decides its number."""
    scored: float
    task: str | None = None
    """The task's ID and a digest of its data. An earlier kit recorded neither this nor `split`."""
    split: str | None = None

    @property
    def when(self) -> str:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(self.scored))


@dataclass(frozen=True)
class Saved:
    number: int
    entry: Entry
    run: HeldOutRun


@dataclass(frozen=True)
class ScoredInOtherFolds:
    """A solution that would be the one to compare with, but was scored in other folds."""

    number: int
    command: str | None
    """The command that scores both solutions in the same folds, if there is one."""


class History:
    """The runs in `answers/` that are of this task and data. Any others stay there, unread."""

    def __init__(self, records: Sequence[Record], settings: Settings) -> None:
        self._records, self._job, self._formula = records, settings.task_job, settings.formula
        self.task = task_and_data(settings.formula)
        self._entries: dict[str, Entry] = {}
        self.set_aside: set[str] = set()
        """The IDs of the runs of other tasks or data."""
        self._read_the_entries()
        # An earlier kit had no history, and kept only the latest runs.
        for path in sorted(_LATEST.glob("[!.]*.json"), key=lambda path: path.lstat().st_mtime):
            with suppress(*_DAMAGE):
                run = parse_run(path.read_bytes())
                if run.id in self._entries or run.id in self.set_aside:
                    continue
                if self._may_be_ours(run):
                    _write(self._add(run, path.stat().st_mtime), run)
                else:
                    self.set_aside.add(run.id)

    def _read_the_entries(self) -> None:
        for entry in _read_entries():
            if entry.task is None and entry.id not in self.set_aside:
                entry = self._adopted(entry)
            if entry.task == self.task:
                self._entries[entry.id] = entry
            else:
                self.set_aside.add(entry.id)

    def _adopted(self, entry: Entry) -> Entry:
        """Give an earlier kit's run this task, if its answers get the same score here."""
        with suppress(*_DAMAGE):
            run = _read_run(entry.id)
            covers_all = run.is_whole and run.standing == "cross-validated"
            has_our_records = len(run.answers) == len(self._records) or not covers_all
            if has_our_records and self._may_be_ours(run) and self._score(run) == entry.score:
                entry = replace(entry, task=self.task, split=run.split)
                _write(entry, run)
        return entry

    def _may_be_ours(self, run: HeldOutRun) -> bool:
        records, finds_beats = self._records_of(run), self._job.finds_beats
        has_our_job = all(isinstance(a, Detections) == finds_beats for a in run.answers.values())
        has_our_records = len(records) == len(run.answers) > 0 and run.covers(records)
        return run.task in (None, self.task) and has_our_job and has_our_records

    def _records_of(self, run: HeldOutRun) -> list[Record]:
        return [record for record in self._records if record.name in run.answers]

    def _score(self, run: HeldOutRun) -> float:
        return Tally.of(self._records_of(run), run.answers, self._formula).score().score

    def add(self, run: HeldOutRun) -> Saved:
        # Another command may have added a run meanwhile.
        self._read_the_entries()
        entry = self._add(run := replace(run, task=self.task), time.time())
        return Saved(self.number_of(run.digest), entry, run)

    def _add(self, run: HeldOutRun, now: float) -> Entry:
        earlier = [e.first_scored for e in self._entries.values() if e.digest == run.digest]
        entry = Entry(
            id=run.id,
            digest=run.digest,
            solution=run.solution,
            score=self._score(run),
            standing=run.standing,
            fold_count=run.fold_count,
            only_fold=None if run.is_whole else run.folds[0].number,
            seconds=run.seconds,
            first_scored=min([now, *earlier]),
            scored=now,
            task=self.task,
            split=run.split,
        )
        self._entries[entry.id] = entry
        return entry

    @property
    def newest_first(self) -> list[Entry]:
        return sorted(self._entries.values(), key=lambda entry: -entry.scored)

    @property
    def solutions(self) -> list[Entry]:
        """One run of each solution, oldest first. A run of all the usual folds is preferred."""

        def preference(entry: Entry) -> tuple[bool, bool, float]:
            return not entry.only_fold, entry.fold_count == USUAL_FOLDS, entry.scored

        by_digest = {
            entry.digest: entry for entry in sorted(self._entries.values(), key=preference)
        }
        return sorted(by_digest.values(), key=lambda entry: (entry.first_scored, entry.digest))

    def in_the_folds_of(self, run: HeldOutRun) -> list[Entry | None]:
        """Return each solution's latest run in the very folds of `run`, or None if it has none."""
        latest = {e.digest: e for e in reversed(self.newest_first) if e.split == run.split}
        return [latest.get(entry.digest) for entry in self.solutions]

    def number_of(self, digest: str) -> int:
        return [entry.digest for entry in self.solutions].index(digest) + 1

    def with_id(self, run_id: str) -> Saved | None:
        if entry := self._entries.get(run_id):
            with suppress(*_DAMAGE):
                if self._may_be_ours(run := _read_run(run_id)):
                    return Saved(self.number_of(entry.digest), entry, run)
        return None

    def runs_of(self, digest: str) -> Iterator[Saved]:
        """Yield a solution's runs, newest first, with those of a single fold after the others."""
        own = (entry for entry in self.newest_first if entry.digest == digest)
        for entry in sorted(own, key=lambda entry: bool(entry.only_fold)):
            if saved := self.with_id(entry.id):
                yield saved

    def of(self, digest: str, records: Sequence[Record], fold_count: int | None) -> Saved | None:
        """Return a solution's latest run on these records, in so many folds if that is given."""
        fitting = (
            each for each in self.runs_of(digest) if fold_count in (None, each.run.fold_count)
        )
        return next((each for each in fitting if each.run.covers(records)), None)


def save(saved: Saved) -> None:
    entry = saved.entry
    name = f"fold-{entry.only_fold}-of-{entry.fold_count}" if entry.only_fold else "all-folds"
    _write(entry, saved.run)
    write_atomically(_LATEST / f"{name}.json", as_bytes(saved.run))


def _write(entry: Entry, run: HeldOutRun) -> None:
    head = json.dumps({"format_version": FORMAT_VERSION} | asdict(entry)).encode()
    write_atomically(_ALL / f"{entry.id}.jsonl", b"%b\n%b\n" % (head, as_bytes(run)))


def _read_run(run_id: str) -> HeldOutRun:
    return parse_run((_ALL / f"{run_id}.jsonl").read_bytes().splitlines()[1])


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
