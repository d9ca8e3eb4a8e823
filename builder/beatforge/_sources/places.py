"""Where files may be in a local source: its usual folders, further down, or in an archive."""

import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from beatcommon.scratch import scratch_folder
from beatforge._errors import SourceError
from beatforge._sources.database import MAX_FILE_BYTES, Database

MAX_DEPTH = 5
MAX_ENTRIES = 100_000
MAX_ZIPS = 20
MAX_ARCHIVE_BYTES = 4_000_000_000
"""The limit on the size of a downloaded archive, and on what a tar unpacks to."""
DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
)


@dataclass(frozen=True)
class Candidate:
    path: PurePosixPath
    """The file's path in the source, in lower case."""
    place: str
    """Where the file is, as messages name it."""
    open: Callable[[], IO[bytes]]


def _candidate(path: str, place: str, opener: Callable[[], IO[bytes]]) -> Candidate:
    return Candidate(PurePosixPath(path.replace("\\", "/").lower()), place, opener)


class Search:
    """Searches a local source, and yields its files in groups, with the likeliest group first.

    The files of a group can be read only until the next group is asked for.
    """

    def __init__(self, database: Database, names: Collection[str], source: Path) -> None:
        self._database, self._names, self._source = database, names, source
        self.limit: str | None = None
        """The limit that ended the search before it had seen everything, in words, if any did."""

    def __iter__(self) -> Iterator[list[Candidate]]:
        if not self._source.exists():
            raise SourceError(
                f"the source {self._source} does not exist. Name a folder, a ZIP, a tar or a URL."
            )
        if not self._source.is_dir():
            yield from self._in_a_file(self._source)
            return
        yield self._on_disk(self._in_the_usual_folders())
        yield self._on_disk(below := list(self._below()))
        archives = [path for path in below if path.suffix.lower() == ".zip"]
        if len(archives) > MAX_ZIPS:
            self.limit = f"in the first {MAX_ZIPS} ZIPs"
        for path in archives[:MAX_ZIPS]:
            try:
                yield from _in_a_zip(path, str(path))
            except (OSError, ValueError, *DAMAGE):
                self.limit = f"at {path}, which is not a whole ZIP"

    def _on_disk(self, paths: Iterable[Path]) -> list[Candidate]:
        return [
            _candidate(p.relative_to(self._source).as_posix(), str(p), partial(io.FileIO, p))
            for p in paths
        ]

    def _in_the_usual_folders(self) -> Iterator[Path]:
        """List the files where a mirror, `wget -r` or an unpacked ZIP would have put them."""
        source, own = self._source, self._database.path
        mirrors = (source, source / "files", source / "physionet.org/files")
        roots = [mirror / own for mirror in mirrors if (mirror / own).is_dir()]
        roots = roots or [source, *sorted(source.glob(f"*{self._database.version}"))]
        subfolders = sorted({".", *(str(PurePosixPath(name).parent) for name in self._names)})
        for folder in (root / subfolder for root in roots for subfolder in subfolders):
            if folder.is_dir():
                yield from filter(Path.is_file, sorted(folder.iterdir()))

    def _below(self) -> Iterator[Path]:
        """Yield the source's folders and archives level by level. It skips hidden folders."""
        folders, seen, entries = [(self._source, 0)], set(), 0
        for folder, depth in folders:
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            for entry in _entries(folder):
                if (entries := entries + 1) > MAX_ENTRIES:
                    self.limit = f"among the first {MAX_ENTRIES:,} files and folders"
                    return
                with suppress(OSError):
                    if entry.is_file():
                        yield folder / entry.name
                    elif entry.is_dir() and depth == MAX_DEPTH:
                        self.limit = f"{MAX_DEPTH} folders down"
                    elif entry.is_dir():
                        folders.append((folder / entry.name, depth + 1))

    def _in_a_file(self, path: Path) -> Iterator[list[Candidate]]:
        if path.suffix.lower() == ".csv":
            yield [_candidate(path.name, str(path), partial(io.FileIO, path))]
            return
        try:
            if not path.is_file():
                raise ValueError
            # Test for a tar first, as a tar whose last file is a ZIP also passes for a ZIP.
            yield from self._in_a_tar(path) if tarfile.is_tarfile(path) else _in_a_zip(path)
        except (ValueError, *DAMAGE):
            raise SourceError(
                f"the source {path} is not a whole ZIP or tar. Download it again, or name a folder."
            ) from None

    def _in_a_tar(self, path: Path) -> Iterator[list[Candidate]]:
        """Yield the wanted files of a tar.

        It is read in one pass, as seeking back in it is slow.
        """
        wanted, found = {PurePosixPath(name).name.lower() for name in self._names}, []
        with scratch_folder() as scratch, tarfile.open(path) as tar:
            for number, member in enumerate(tar):
                if number == MAX_ENTRIES or member.offset_data + member.size > MAX_ARCHIVE_BYTES:
                    gigabytes = MAX_ARCHIVE_BYTES / 1e9
                    self.limit = f"in the first {MAX_ENTRIES:,} files and {gigabytes:g} GB"
                    break
                if member.isreg():
                    copy = scratch / str(number)
                    place = f"{member.name} in the tar"
                    found.append(_candidate(member.name, place, partial(io.FileIO, copy)))
                    if found[-1].path.name in wanted and (file := tar.extractfile(member)):
                        copy.write_bytes(file.read(MAX_FILE_BYTES + 1))
            yield found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted((e for e in entries if not e.name.startswith(".")), key=lambda e: e.name)
    return []


def _in_a_zip(path: Path, title: str = "the ZIP") -> Iterator[list[Candidate]]:
    with zipfile.ZipFile(path) as archive:
        yield [
            _candidate(
                member.filename, f"{member.filename} in {title}", partial(archive.open, member)
            )
            for member in archive.infolist()
        ]


def is_whole_archive(path: Path) -> bool:
    try:
        if tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                for member in tar:
                    if member.offset_data + member.size > MAX_ARCHIVE_BYTES:
                        break
            return True
        with zipfile.ZipFile(path):
            return True
    except (ValueError, *DAMAGE):
        return False
