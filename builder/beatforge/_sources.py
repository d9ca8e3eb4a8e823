"""Turns whatever copy of a database someone has into a folder of verified files."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from beatforge._errors import UserError
from beatforge._files import write_tree
from beatforge._pinned import MAX_FILE_BYTES, WrongContent, pinned_bytes
from beatforge._task import PHYSIONET, Database

# By lower-case base name: each file's place, for messages, and a way to open it.
_Candidates = dict[str, list[tuple[str, Callable[[], IO[bytes]]]]]
_PROBLEMS_SHOWN = 4


def fetch(database: Database, source: str | None, folder: Path) -> None:
    """Fill `folder` with the database's pinned files. Without a source, ask PhysioNet."""
    source = source or PHYSIONET
    if source.lower().startswith(("http://", "https://")):
        from beatforge._download import download

        download(database, source, folder)
        return
    problems = []
    with _candidates(database, Path(source).expanduser()) as candidates:
        for name, pin in database.pins.items():
            try:
                write_tree(folder, {name: _first_match(candidates, name, pin)})
            except WrongContent as problem:
                problems.append(str(problem))
    if problems:
        shown = [f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
        if len(problems) > _PROBLEMS_SHOWN:
            shown.append(f"  and {len(problems) - _PROBLEMS_SHOWN} more")
        raise UserError(
            f"{source} is not a whole copy of {database.path}:\n" + "\n".join(shown) + "\n"
            f"Get the files from {database.url}, or leave out --source and BEATFORGE_SOURCE"
            " to download them."
        )


def _first_match(candidates: _Candidates, name: str, pin: str) -> bytes:
    problems = []
    for place, open_file in candidates.get(PurePosixPath(name).name.lower(), []):
        try:
            with open_file() as file:
                return pinned_bytes(file.read(MAX_FILE_BYTES + 1), pin)
        except WrongContent as problem:
            problems.append(f"{place} {problem}")
        except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            problems.append(f"{place} cannot be read ({error})")
    raise WrongContent(problems[0] if problems else f"{name} is missing")


@contextmanager
def _candidates(database: Database, source: Path) -> Iterator[_Candidates]:
    found: _Candidates = {}
    if source.is_dir():
        for path in _likely_files(database, source):
            found.setdefault(path.name.lower(), []).append((str(path), partial(_open, path)))
        yield found
        return
    if not source.exists():
        raise UserError(f"the source {source} does not exist. Name a folder, a ZIP or a URL.")
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile:
        raise UserError(
            f"the source {source} is not a whole ZIP. Download it again, or name a folder."
        ) from None
    with archive:
        for member in archive.namelist():
            entry = (f"{member} in the ZIP", partial(archive.open, member))
            found.setdefault(PurePosixPath(member).name.lower(), []).append(entry)
        yield found


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _likely_files(database: Database, source: Path) -> Iterator[Path]:
    """A mirror, what `wget -r` leaves, the database itself, or PhysioNet's ZIP unpacked."""
    mirrors = (source, source / "files", source / "physionet.org/files")
    roots = [mirror / database.path for mirror in mirrors if (mirror / database.path).is_dir()]
    roots = roots or [source, *sorted(source.glob(f"*{database.version}"))]
    subfolders = sorted({".", *(str(PurePosixPath(name).parent) for name in database.pins)})
    for folder in (root / subfolder for root in roots for subfolder in subfolders):
        if folder.is_dir():
            yield from filter(Path.is_file, sorted(folder.iterdir()))
