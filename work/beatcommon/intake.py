"""The rules for a submission's files: regular ones only, and within the limits."""

import errno
import gzip
import hashlib
import io
import os
import shutil
import stat
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from beatcommon.errors import InvalidSubmission
from beatcommon.limits import MB, Limits

FOLDER = "solution"
# What sforge leaves out when it packs a submission: `submit_exclude`, and always `.git`.
EXCLUDED = ("__pycache__", ".git")
_MAX_DEPTH = 32
_MAX_PATH_BYTES = 1000
_MAX_ENTRIES_PER_FILE = 10
_MAX_HEADER_BYTES = MB


@dataclass(frozen=True)
class _File:
    path: PurePosixPath
    size: int
    executable: bool
    open: Callable[[], IO[bytes] | None]


def take_in(submission: Path, staged: Path, limits: Limits, *, outside_links: bool = True) -> None:
    """Copy a solution folder, a folder that holds one, or a `.tar.gz` to the new folder `staged`.

    Empty folders are left out, as sforge leaves them out. `outside_links` allows a file to have
    other names outside the submission, as backup tools give it.
    """
    root = submission / FOLDER if _holds_solution(submission) else submission
    if root.is_symlink():
        raise _refusal(f"{FOLDER} is a link: submit a real folder")
    staged.mkdir()
    if root.is_dir():
        files = _folder_files(root, limits, outside_links=outside_links)
    else:
        files = _archive_files(root, limits)
    _copy(files, staged, limits)


def require_files(staged: Path, *names: str) -> list[str]:
    """Refuse a staged solution that lacks one of `names`. Return the names of all its files."""
    # macOS adds these to folders and archives, unseen by their owner.
    paths = (path for path in staged.rglob("*") if not path.name.startswith(("._", ".DS_Store")))
    found = sorted(path.relative_to(staged).as_posix() for path in filter(Path.is_file, paths))
    for name in names:
        if name not in found:
            holds = f"it holds {', '.join(map(repr, found[:5]))}" if found else "it is empty"
            raise _refusal(f"{name} is missing from {FOLDER}/: {holds}")
    return found


def solution_digest(solution: Path) -> str:
    """Of the names and contents of a staged solution, however it was packed."""
    listing = []
    for path in filter(Path.is_file, solution.rglob("*")):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest().encode()
        listing.append(os.fsencode(path.relative_to(solution)) + b"\0" + content + b"\n")
    return hashlib.sha256(b"".join(sorted(listing))).hexdigest()


def _holds_solution(folder: Path) -> bool:
    """A folder that is itself named `solution` is the solution, whatever it holds."""
    inner = folder / FOLDER
    return folder.name != FOLDER and (inner.is_dir() or inner.is_symlink())


def _refusal(message: str) -> InvalidSubmission:
    return InvalidSubmission("files", message)


def _not_regular(path: PurePosixPath) -> InvalidSubmission:
    return _refusal(f"{FOLDER}/{path} is a link or a special file: submit regular files only")


def _check_entry(number: int, path: PurePosixPath, limits: Limits) -> None:
    if number > limits.files * _MAX_ENTRIES_PER_FILE:
        raise _refusal(f"too many files and folders: the limit is {limits.files:,} files")
    if len(path.parts) > _MAX_DEPTH:
        raise _refusal(f"folders are nested more than {_MAX_DEPTH} deep")
    if len(os.fsencode(path)) > _MAX_PATH_BYTES:
        raise _refusal(f"a path has more than {_MAX_PATH_BYTES:,} bytes")


def _folder_files(folder: Path, limits: Limits, *, outside_links: bool) -> Iterator[_File]:
    pending, seen = [PurePosixPath()], 0
    linked: set[tuple[int, int]] = set()
    while pending:
        parent = pending.pop()
        for name in sorted(os.listdir(folder / parent)):
            if name in EXCLUDED:
                continue
            path, seen = parent / name, seen + 1
            _check_entry(seen, path, limits)
            status = (folder / path).lstat()
            if stat.S_ISDIR(status.st_mode):
                pending.append(path)
                continue
            if not stat.S_ISREG(status.st_mode):
                raise _not_regular(path)
            if status.st_nlink > 1:
                # tar packs the second name of a file as a link.
                if not outside_links or (status.st_dev, status.st_ino) in linked:
                    raise _not_regular(path)
                linked.add((status.st_dev, status.st_ino))
            opener = partial(io.FileIO, folder / path)
            yield _File(path, status.st_size, bool(status.st_mode & stat.S_IXUSR), opener)


class _BoundedGzip(gzip.GzipFile):
    """tarfile reads a long-name or PAX header whole, however large it claims to be."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= _MAX_HEADER_BYTES:
            raise tarfile.TarError("a header is too large")
        return super().read(size)


def _archive_files(archive: Path, limits: Limits) -> Iterator[_File]:
    if not archive.is_file():
        raise _refusal(f"{archive.name} is neither a folder nor a .tar.gz archive")
    stray, taken, size = None, False, 0
    with _BoundedGzip(archive) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
        for number, member in enumerate(tar, 1):
            top, _, rest = member.name.partition("/")
            path = PurePosixPath(rest.lstrip("/"))
            size += member.size + member.offset_data - member.offset
            _check_entry(number, path, limits)
            if size > 2 * limits.submission_mb * MB:
                raise _too_large(limits)
            if ".." in path.parts or top in ("", ".."):
                raise _refusal(f"{member.name} points outside {FOLDER}/")
            if member.isdir() or set(EXCLUDED) & set(path.parts):
                continue
            if top != FOLDER:
                stray = stray or member.name
            elif member.isreg() and path.parts:
                taken = True
                opener = partial(tar.extractfile, member)
                yield _File(path, member.size, bool(member.mode & stat.S_IXUSR), opener)
            else:
                raise _not_regular(path)
        # gzip checks its CRC only at the end, which lies a few blocks of padding further on.
        stream.read(_MAX_HEADER_BYTES)
    if stray and not taken:
        raise _refusal(
            f"the archive holds {stray}, but sforge takes only names that start with {FOLDER}/."
            f" Pack it with: tar czf submission.tar.gz {FOLDER}"
        )


def _too_large(limits: Limits) -> InvalidSubmission:
    return _refusal(f"the submission is larger than {limits.submission_mb:,} MB")


def _copy(files: Iterator[_File], staged: Path, limits: Limits) -> None:
    size = 0
    folders: set[PurePosixPath] = set()
    try:
        for count, file in enumerate(files, 1):
            size += file.size
            # An archive need not list the folders that its names imply.
            folders.update(file.path.parents)
            _check_entry(count + len(folders), file.path, limits)
            if count > limits.files:
                raise _refusal(f"the submission has more than {limits.files:,} files")
            if size > limits.submission_mb * MB:
                raise _too_large(limits)
            _write(file, staged / file.path)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError) as error:
        raise _refusal(f"the submission is not a whole .tar.gz archive ({error})") from None
    except ValueError as error:
        raise _refusal(f"the submission has an unusable name or header ({error})") from None
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        raise _refusal("a name is too long, or is both a file and a folder") from None


def _write(file: _File, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source = file.open()
    assert source is not None
    with source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    # Owners and setuid bits are not carried over.
    target.chmod(0o755 if file.executable else 0o644)
