"""Downloads a database's files in parallel, through a cache that is checked on every use."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from statistics import mean
from typing import TypeVar

from beatforge._files import sha256, write_tree
from beatforge._progress import Progress, ShowsTraffic, Traffic
from beatforge._sources.database import (
    MAX_FILE_BYTES,
    Database,
    NotServed,
    Wanted,
    WrongContent,
    pinned_bytes,
)
from beatforge._sources.places import MAX_ARCHIVE_BYTES, is_whole_archive
from beatforge._sources.transfer import DownloadState, Transfer, first_bytes
from beatforge._sources.urls import OPEN_MIRROR, file_urls, is_physionet_org, shown

_Outcome = TypeVar("_Outcome")
_CONNECTIONS = 6
_SECONDS_BETWEEN_REPORTS = 0.25
_SIGNAL_FILES = (".dat", ".mat", "PSG.edf")
# Pins have no sizes, so these let the progress bar start. For other databases it asks the server.
_MB_OF_A_SIGNAL_FILE = {
    "mitdb/1.0.0": 1.95,
    "nstdb/1.0.0": 1.95,
    "svdb/1.0.0": 0.69,
    "sleep-edfx/1.0.0": 50,
}


def download(
    database: Database, wanted: Wanted, url: str, folder: Path, cache: Path, progress: Progress
) -> None:
    state = DownloadState()
    transfers = {
        name: Transfer(cache / database.path / name, cache, MAX_FILE_BYTES, state)
        for name in wanted
    }

    def obtain(name: str) -> tuple[str, bytes]:
        pin, transfer, kept = wanted[name], transfers[name], []

        def check(path: Path) -> None:
            kept.append(pinned_bytes(path.read_bytes(), pin))

        if pin and transfer.is_cached(check):
            transfer.size = transfer.stored = len(kept[-1])
            return name, kept[-1]
        likeliest, *others = file_urls(url, database, name, is_pinned=bool(pin))
        try:
            transfer.run(likeliest, check, is_pinned=bool(pin))
        except NotServed:
            for other in others:
                with suppress(NotServed):
                    transfer.run(other, check, is_pinned=bool(pin))
                    return name, kept[-1]
            raise
        return name, kept[-1]

    if is_physionet_org(url) and isinstance(progress, ShowsTraffic):
        absent = [name for name, transfer in transfers.items() if not transfer.target.exists()]
        if notice := _notice_of_the_size(database, absent):
            progress.announce(notice)
    watch = _Watch(database.path, list(transfers.values()), state, progress)
    watch.run(
        [partial(obtain, name) for name in wanted], lambda got: write_tree(folder, dict([got]))
    )


def _notice_of_the_size(database: Database, names: Sequence[str]) -> str | None:
    """Say how much is to come from physionet.org, or nothing if only small files are."""
    if not (signals := sum(name.endswith(_SIGNAL_FILES) for name in names)):
        return None
    megabytes = signals * _MB_OF_A_SIGNAL_FILE.get(database.path, 0)
    size = f"about {megabytes:.0f} MB" if megabytes >= 1 else f"{len(names):,} files"
    return (
        f"Downloading {size} of {database.path} from physionet.org, which can take minutes."
        f"\nIts open mirror is quicker, and Ctrl-C loses nothing: --source {OPEN_MIRROR}"
        " (in make, SOURCE=)"
    )


def serves_an_archive(url: str) -> bool:
    """Whether the first bytes at a URL are those of a ZIP or a tar."""
    start = first_bytes(url, 262)
    return start.startswith((b"PK\3\4", b"\x1f\x8b")) or start.endswith(b"ustar")


def download_archive(url: str, cache: Path, progress: Progress) -> Path:
    """Download an archive into the cache, and return its path.

    It is kept even if its files then fail their pins, as it may have taken hours.
    """
    state, address = DownloadState(), shown(url)
    target = cache / "archives" / sha256(url.encode(errors="replace"))[:16]
    transfer = Transfer(target, cache, MAX_ARCHIVE_BYTES, state)

    def check(path: Path) -> None:
        if not is_whole_archive(path):
            raise WrongContent("is not a whole ZIP or tar")

    if not transfer.is_cached(check):
        name = address.rstrip("/").rpartition("/")[2]
        job = partial(transfer.run, url, check, is_pinned=False)
        _Watch(name, [transfer], state, progress).run([job], lambda _: None)
    return target


class _Watch:
    """Runs downloads in threads, and reports on them from the caller's."""

    def __init__(
        self,
        name: str,
        transfers: Sequence[Transfer],
        state: DownloadState,
        progress: Progress,
    ) -> None:
        self._name, self._transfers, self._state = name, transfers, state
        self._progress = progress

    def run(
        self, jobs: Sequence[Callable[[], _Outcome]], take: Callable[[_Outcome], object]
    ) -> None:
        # Nothing waits for this pool's threads after a failure: one may hang on a silent server.
        with ThreadPool(_CONNECTIONS) as pool:
            try:
                outcomes, done = pool.imap_unordered(lambda job: job(), jobs), 0
                while done < len(jobs):
                    self._report(done)
                    with suppress(multiprocessing.TimeoutError):
                        take(outcomes.next(_SECONDS_BETWEEN_REPORTS))
                        done += 1
            finally:
                self._state.given_up.set()
            pool.close()
            pool.join()
        self._report(done)

    def _report(self, done: int) -> None:
        if not isinstance(self._progress, ShowsTraffic):
            self._progress(self._name, done, len(self._transfers))
            return
        paused_until = max((each.paused_until for each in self._transfers), default=0)
        self._progress.show_traffic(
            Traffic(
                name=self._name,
                stored=sum(each.stored for each in self._transfers),
                expected=_expected_bytes(self._transfers),
                received=sum(each.received for each in self._transfers),
                seconds_to_wait=max(0, paused_until - time.monotonic()),
            )
        )


def _expected_bytes(transfers: Sequence[Transfer]) -> int:
    """Estimate a download's size. A file that has not begun counts as the mean of its kind."""
    sizes: dict[str, list[int]] = {}
    for each in transfers:
        if each.size is not None:
            sizes.setdefault(each.target.suffix, []).append(each.size)
    usual = {kind: round(mean(known)) for kind, known in sizes.items()}
    return sum(max(t.stored, t.size or usual.get(t.target.suffix, 0)) for t in transfers)
