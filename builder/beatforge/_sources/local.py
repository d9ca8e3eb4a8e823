"""Finds a database's files in whatever copy of it someone has: a folder or a ZIP."""

import io
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from beatforge._errors import SourceError
from beatforge._files import write_tree
from beatforge._sources.content import MAX_FILE_BYTES, Missing, Wanted, WrongContent, pinned_bytes
from beatforge._task.task import Database

_PROBLEMS_SHOWN = 4


@dataclass(frozen=True)
class _Candidate:
    path: PurePosixPath
    """In lower case."""
    place: str
    """For messages."""
    open: Callable[[], IO[bytes]]

    def read(self, pin: str | None) -> bytes:
        try:
            with self.open() as file:
                return pinned_bytes(file.read(MAX_FILE_BYTES + 1), pin)
        except WrongContent as problem:
            raise WrongContent(f"{self.place} {problem}") from None
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise WrongContent(f"{self.place} cannot be read ({error})") from None


_ByBaseName = dict[str, list[_Candidate]]


def copy(database: Database, wanted: Wanted, source: str, folder: Path) -> None:
    problems = []
    with _candidates(database, wanted, source) as candidates:
        for name, pin in wanted.items():
            try:
                write_tree(folder, {name: _find(database, candidates, name, pin)})
            except WrongContent as problem:
                problems.append(str(problem))
    if problems:
        raise _not_a_copy(database, source, problems)


def read_if_present(database: Database, name: str, source: str) -> bytes | None:
    with _candidates(database, [name], source) as candidates:
        try:
            return _find(database, candidates, name, None)
        except Missing:
            return None
        except WrongContent as problem:
            raise _not_a_copy(database, source, [str(problem)]) from None


def _not_a_copy(database: Database, source: str, problems: list[str]) -> SourceError:
    shown = [f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        shown.append(f"  and {len(problems) - _PROBLEMS_SHOWN} more")
    return SourceError(
        f"{source} is not a whole copy of {database.path}:\n" + "\n".join(shown) + "\n"
        f"Get the files from {database.url}, or leave out --source and BEATFORGE_SOURCE"
        " to download them."
    )


def _find(database: Database, candidates: _ByBaseName, name: str, pin: str | None) -> bytes:
    alike = candidates.get(PurePosixPath(name).name.lower(), [])
    if pin is None:
        return _by_place(database, candidates, name, alike).read(None)
    problems = []
    for candidate in alike:
        try:
            return candidate.read(pin)
        except WrongContent as problem:
            problems.append(problem)
    raise problems[0] if problems else Missing(f"{name} is missing")


def _by_place(
    database: Database, candidates: _ByBaseName, name: str, alike: list[_Candidate]
) -> _Candidate:
    """Without a pin, only its place tells the file from another of the same name."""
    own = f"/{database.path}/".lower()
    is_mirror = any(own in f"/{each.path}" for group in candidates.values() for each in group)
    ending = (own if is_mirror else "/") + name.lower()
    fitting = [candidate for candidate in alike if f"/{candidate.path}".endswith(ending)]
    if not fitting:
        raise Missing(f"{name} is missing")
    depth = min(len(candidate.path.parts) for candidate in fitting)
    first, *others = (candidate for candidate in fitting if len(candidate.path.parts) == depth)
    if others:
        raise WrongContent(f"{name} may be {first.place} or {others[0].place}")
    return first


@contextmanager
def _candidates(database: Database, names: Collection[str], source: str) -> Iterator[_ByBaseName]:
    found: _ByBaseName = {}

    def add(path: str, place: str, opener: Callable[[], IO[bytes]]) -> None:
        candidate = _Candidate(PurePosixPath(path.lower()), place, opener)
        found.setdefault(candidate.path.name, []).append(candidate)

    location = Path(source).expanduser()
    if location.is_dir():
        for path in _likely_files(database, names, location):
            add(path.relative_to(location).as_posix(), str(path), partial(io.FileIO, path))
        yield found
        return
    if not location.exists():
        raise SourceError(f"the source {location} does not exist. Name a folder, a ZIP or a URL.")
    try:
        archive = zipfile.ZipFile(location)
    except zipfile.BadZipFile:
        raise SourceError(
            f"the source {location} is not a whole ZIP. Download it again, or name a folder."
        ) from None
    with archive:
        for member in archive.namelist():
            add(member, f"{member} in the ZIP", partial(archive.open, member))
        yield found


def _likely_files(database: Database, names: Collection[str], source: Path) -> Iterator[Path]:
    """A mirror, what `wget -r` leaves, the database itself, or PhysioNet's ZIP unpacked."""
    mirrors = (source, source / "files", source / "physionet.org/files")
    roots = [mirror / database.path for mirror in mirrors if (mirror / database.path).is_dir()]
    roots = roots or [source, *sorted(source.glob(f"*{database.version}"))]
    subfolders = sorted({".", *(str(PurePosixPath(name).parent) for name in names)})
    for folder in (root / subfolder for root in roots for subfolder in subfolders):
        if folder.is_dir():
            yield from filter(Path.is_file, sorted(folder.iterdir()))
