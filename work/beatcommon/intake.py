"""Copies a submission's files, if they are within the limits."""

import errno
import gzip
import hashlib
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from beatcommon.limits import MB, Limits
from beatcommon.listing import (
    FOLDER,
    File,
    check_entry,
    files_of,
    is_litter,
    litter_allowance,
    refusal,
    too_large,
)

_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RecursionError)


def take_in(submission: Path, staged: Path, limits: Limits, *, in_container: bool = False) -> None:
    """Copy a submission to the new folder `staged`, without litter and empty folders."""
    files = files_of(submission, limits, in_container=in_container)
    staged.mkdir()
    try:
        _copy(files, staged, limits)
    except (*_DAMAGE, zipfile.BadZipFile, NotImplementedError) as error:
        raise refusal(f"the submission is not a whole .tar.gz, tar or ZIP ({error})") from None
    except ValueError as error:
        raise refusal(f"the submission has an unusable name or header ({error})") from None
    except OSError as error:
        if error.errno == errno.EINVAL and not error.filename:
            raise refusal("the submission's archive points outside itself") from None
        if error.errno not in (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        raise refusal("a name is too long, or is both a file and a folder") from None


def require_files(staged: Path, *names: str) -> list[str]:
    """Refuse a staged solution that lacks one of `names`. Return the names of all its files."""
    found = sorted(path.as_posix() for path in _own_files(staged))
    for name in names:
        if name not in found:
            holds = f"it holds {', '.join(map(repr, found[:5]))}" if found else "it is empty"
            raise refusal(f"{name} is missing from {FOLDER}/: {holds}")
    return found


def solution_digest(solution: Path) -> str:
    """Return a digest of a staged solution's names and contents, however it was packed."""
    listing = []
    for path in _own_files(solution):
        with (solution / path).open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest().encode()
        listing.append(os.fsencode(path) + b"\0" + content + b"\n")
    return hashlib.sha256(b"".join(sorted(listing))).hexdigest()


def _own_files(folder: Path) -> Iterator[PurePosixPath]:
    for location in filter(Path.is_file, folder.rglob("*")):
        path = PurePosixPath(location.relative_to(folder).as_posix())
        if not is_litter(path, location.stat().st_size):
            yield path


def _copy(files: Iterator[File], staged: Path, limits: Limits) -> None:
    count = size = litter = 0
    folders: set[PurePosixPath] = set()
    for file in files:
        if is_litter(file.path, file.size):
            litter += file.size
            continue
        count, size = count + 1, size + file.size
        # An archive need not list the folders that its names imply.
        folders.update(file.path.parents)
        check_entry(count + len(folders), file.path, limits)
        if count > limits.files:
            raise refusal(f"the submission has more than {limits.files:,} files")
        if size > limits.submission_mb * MB:
            raise too_large(limits)
        _write(file, staged / file.path)
    if litter > (allowed := litter_allowance(count + len(folders))):
        raise refusal(
            f"files such as ._x, .DS_Store and Thumbs.db hold {litter:,} bytes, and at most"
            f" {allowed:,} are forgiven. Remove them"
        )


def _write(file: File, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source = file.open()
    assert source is not None
    with source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    # Owners and setuid bits are not carried over.
    target.chmod(0o755 if file.executable else 0o644)
