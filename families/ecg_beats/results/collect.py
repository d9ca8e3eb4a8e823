"""Collects a submission's answers on every set of records, and keeps them for audit and rank."""

import contextlib
import json
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from beatcommon.machine import solutions_at_once
from beatforge.plugin import Judge, Progress, sha256, solution_digest, to_json, write_atomically
from beatjudge import InvalidSubmission, Result, staged_submission
from beatkit import Record
from beatkit._alterations import SIGNAL_TO_NOISE_DB, with_noise
from beatkit.records import Signal

from ..evaluator.session import prefetched
from .answers import Answers, AuditData, StoredAnswer, StoredRecord
from .disguise import disguise_of
from .runner import Cancellation, Runner
from .shipped_records import evaluator_job

# This is part of each cached file's name. Raise it when the records that a solution gets change.
_CACHE_VERSION = 2
_Source = TypeVar("_Source")
_Passes = list[list[StoredAnswer]]
_PASSES = TypeAdapter(_Passes)


class Collector:
    def __init__(self, judge: Judge, data: AuditData, folder: Path, progress: Progress) -> None:
        self._job, self._data, self._folder, self._progress = (
            evaluator_job(judge),
            data,
            folder,
            progress,
        )
        # The key covers what the ZIP does not decide: the sealed records, and this machine's
        # packages.
        digests = [sha256(record.encoded) for record in data.sealed]
        digests += [sha256(each.tobytes()) for each in (data.sealed[0].noise or {}).values()]
        self._cache_key = sha256(to_json([digests, judge.warnings]))[:16]
        self._done = self._total = 0
        self._lock = threading.Lock()
        self._busy_with: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._cancellation = Cancellation()

    def one_by_one(self, paths: Sequence[Path], noise: Signal | None = None) -> list[Answers]:
        """Collect each submission's answers in turn. Only the last gets the slow noise test."""
        self._expect(len(paths), noisy=noise is not None)
        return [
            self._collect(p, noise if n == len(paths) else None) for n, p in enumerate(paths, 1)
        ]

    def side_by_side(self, paths: Sequence[Path]) -> dict[Path, Answers]:
        self._expect(len(paths))
        workers = min(solutions_at_once(self._job.limits), len(paths))
        with ThreadPoolExecutor(workers) as pool:
            try:
                answers = dict(zip(paths, pool.map(self._collect, paths), strict=True))
            except BaseException:
                self._cancellation.cancel()
                raise
        # The time limit is meant for a solution that has its cores to itself.
        crowded = [path for path in paths if answers[path].ran_out_of_time and workers > 1]
        return answers | dict(zip(crowded, self.one_by_one(crowded), strict=True))

    def _expect(self, submissions: int, noisy: int = 0) -> None:
        """Add submissions to the progress bar's total. `noisy` of them get the noise test too."""
        self._total += submissions * self._records(False)
        self._total += noisy * (self._records(True) - self._records(False))
        self._advance(0)

    def _collect(self, submission: Path, noise: Signal | None = None) -> Answers:
        digest, began, left = None, time.monotonic(), self._records(noise is not None)

        def tick() -> None:
            nonlocal left
            left -= 1
            self._advance(1)

        try:
            with staged_submission(submission, self._job.limits) as solution:
                digest = solution_digest(solution)
                with self._lock:
                    busy = self._busy_with[digest]
                job = replace(self._job, solution=solution)
                with busy, Runner(job, self._cancellation) as runner:
                    began = time.monotonic()
                    return self._answers(_Session(runner, self._data, digest, tick), noise)
        except InvalidSubmission as error:
            slow = time.monotonic() - began >= self._job.limits.seconds
            return Answers(digest, invalid=Result.invalid(error).summary, ran_out_of_time=slow)
        finally:
            self._advance(left)

    def _answers(self, session: "_Session", noise: Signal | None) -> Answers:
        hidden, sealed = len(self._data.visible), len(self._data.sealed)
        clean = self._kept("clean", session, [hidden, hidden, sealed], session.clean_passes)
        noisy = []
        if noise is not None:
            shape = [hidden] * len(SIGNAL_TO_NOISE_DB)
            noisy = self._kept("noisy", session, shape, partial(session.noisy_passes, noise))
        visible, disguised, unseen = clean
        timed_out = session.runner.ran_out_of_time
        return Answers(session.digest, None, visible, disguised, unseen, noisy, timed_out)

    def _kept(
        self, kind: str, session: "_Session", shape: list[int], run: Callable[[], _Passes]
    ) -> _Passes:
        # Each ZIP has its own folder, so the name need not cover the training and the hidden
        # records.
        data = f"{self._job.mode}-{kind}-{self._cache_key}"
        path = self._folder / f"v{_CACHE_VERSION}-{data}-{session.digest}.json"
        with contextlib.suppress(OSError, ValueError):
            passes = _PASSES.validate_python(json.loads(path.read_bytes()))
            if list(map(len, passes)) == shape:
                return passes
        passes = run()
        # A failure may be a passing fault of this machine, so such answers are not cached.
        if not any("failure" in answer for answers in passes for answer in answers):
            write_atomically(path, json.dumps(passes).encode())
        return passes

    def _records(self, with_noise: bool) -> int:
        passes = 2 + len(SIGNAL_TO_NOISE_DB) * with_noise
        return passes * len(self._data.visible) + len(self._data.sealed)

    def _advance(self, records: int) -> None:
        with self._lock:
            self._done += records
            self._progress("records", self._done, self._total)


@dataclass(frozen=True)
class _Session:
    runner: Runner
    data: AuditData
    digest: str
    tick: Callable[[], None]

    def clean_passes(self) -> _Passes:
        hidden = self.data.visible

        def disguised(position: int) -> Record:
            return hidden[position].load(disguise_of(self.digest, position, hidden[position]).apply)

        # The order is shuffled, or a solution could tell a disguised record by counting its calls.
        order = random.Random(self.digest).sample(range(len(hidden)), len(hidden))
        visible = self.runner.answer_or_fail(self._counted(StoredRecord.load, hidden))
        answers = self.runner.answer_with_restarts(self._counted(disguised, order))
        by_position = dict(zip(order, answers, strict=True))
        sealed = self.runner.answer_with_restarts(
            self._counted(StoredRecord.load, self.data.sealed)
        )
        return [visible, [by_position[position] for position in sorted(order)], sealed]

    def noisy_passes(self, noise: Signal) -> _Passes:
        def noisy(level: int, stored: StoredRecord) -> Record:
            return with_noise(stored.load(), noise, level)

        return [
            self.runner.answer_with_restarts(
                self._counted(partial(noisy, level), self.data.visible)
            )
            for level in SIGNAL_TO_NOISE_DB
        ]

    def _counted(
        self, make: Callable[[_Source], Record], sources: Iterable[_Source]
    ) -> Iterator[Record]:
        largest = max(len(each.encoded) for each in (*self.data.visible, *self.data.sealed))
        for record in prefetched(make, sources, largest):
            yield record
            self.tick()
