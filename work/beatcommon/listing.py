"""Lists the files of a submission, in whatever form it came. It refuses all but regular ones."""

import gzip
import io
import os
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from beatcommon.errors import InvalidSubmission
from beatcommon.limits import MB, Limits

FOLDER = "solution"
# sforge leaves these out when it packs a submission: its `submit_exclude`, and always `.git`.
EXCLUDED = ("__pycache__", ".git")
_ENTRY_POINT = "predict.py"
_MAX_DEPTH = 32
_MAX_PATH_BYTES = 1000
_MAX_ENTRIES_PER_FILE = 10
_MAX_HEADER_BYTES = MB
_MAX_ZIP_DIRECTORY_BYTES = 8 * MB
_ENCRYPTED = 1
MAX_LITTER_BYTES = 64_000
"""The largest file that can count as litter. A larger one is part of the submission."""
_LITTER_NAMES = re.compile(
    r"\._.*|\.DS_Store|Icon\r|(eh)?thumbs\.db|desktop\.ini|.*:Zone\.Identifier", re.I | re.S
)
_LITTER_BYTES_FOR_EACH_FILE = 4096


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    executable: bool
    open: Callable[[], IO[bytes] | None]


def refusal(message: str) -> InvalidSubmission:
    return InvalidSubmission("files", message)


def too_large(limits: Limits) -> InvalidSubmission:
    return refusal(f"the submission is larger than {limits.submission_mb:,} MB")


def check_entry(number: int, path: PurePosixPath, limits: Limits) -> None:
    if number > limits.files * _MAX_ENTRIES_PER_FILE:
        raise refusal(f"too many files and folders: the limit is {limits.files:,} files")
    if len(path.parts) > _MAX_DEPTH:
        raise refusal(f"folders are nested more than {_MAX_DEPTH} deep")
    if len(os.fsencode(path)) > _MAX_PATH_BYTES:
        raise refusal(f"a path has more than {_MAX_PATH_BYTES:,} bytes")


def is_folder_or_tar_gz(submission: Path) -> bool:
    """Whether a submission is in a form that sforge and every ZIP's judge can take as it is."""
    if submission.is_dir():
        return not _has_a_package_named_solution(submission)
    return _archive_kind(submission) == "tar.gz"


def files_of(submission: Path, limits: Limits, *, in_container: bool) -> Iterator[File]:
    """Yield a submission's files. Each can be opened only until the next is asked for."""
    root, inner = submission, submission / FOLDER
    if submission.name != FOLDER and (inner.is_dir() or inner.is_symlink()):
        root = submission if not in_container and _has_a_package_named_solution(root) else inner
    if root.is_symlink():
        raise refusal(f"{FOLDER} is a link: submit a real folder")
    if root.is_dir():
        # In the container every hard link came out of the archive. Elsewhere backups make them.
        return _folder_files(root, limits, outside_links=not in_container)
    if not root.is_file():
        raise refusal(f"{root.name} is neither a folder nor a file")
    readers = {"tar.gz": _tar_gz_files, "tar": _tar_files, "zip": _zip_files, None: _lone_file}
    return readers[_archive_kind(root)](root, limits)


def _has_a_package_named_solution(folder: Path) -> bool:
    inner = folder / FOLDER
    is_outer = (folder / _ENTRY_POINT).exists() and not (inner / _ENTRY_POINT).exists()
    return inner.is_dir() and is_outer


def _archive_kind(path: Path) -> str | None:
    """Tell an archive's kind by its first bytes or its name, so a damaged one is still known."""
    name, start = path.name.lower(), b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(tarfile.BLOCKSIZE)
    if name.endswith((".tar.gz", ".tgz")) or start.startswith(b"\x1f\x8b"):
        return "tar.gz"
    if name.endswith(".zip") or start.startswith(b"PK\3\4"):
        return "zip"
    return "tar" if name.endswith(".tar") or start[257:263] in (b"ustar\0", b"ustar ") else None


def _not_regular(path: PurePosixPath) -> InvalidSubmission:
    return refusal(f"{FOLDER}/{path} is a link or a special file: submit regular files only")


def _on_disk(path: PurePosixPath, location: Path, status: os.stat_result) -> File:
    executable = bool(status.st_mode & stat.S_IXUSR)
    return File(path, status.st_size, executable, partial(io.FileIO, location))


def _lone_file(file: Path, limits: Limits) -> Iterator[File]:
    if file.suffix.lower() in (".7z", ".rar", ".xz", ".bz2", ".zst"):
        raise refusal(f"{file.name} is packed in a way that is not read: use .tar.gz, tar or ZIP")
    yield _on_disk(PurePosixPath(file.name), file, file.stat())


def _folder_files(folder: Path, limits: Limits, *, outside_links: bool) -> Iterator[File]:
    pending, seen = [PurePosixPath()], 0
    linked: set[tuple[int, int]] = set()
    while pending:
        parent = pending.pop()
        for name in sorted(os.listdir(folder / parent)):
            if name in EXCLUDED:
                continue
            path, seen = parent / name, seen + 1
            check_entry(seen, path, limits)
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
            yield _on_disk(path, folder / path, status)


class _Bounded(io.RawIOBase):
    """A file that refuses large reads, as tarfile and zipfile trust the size in a header."""

    def __init__(self, stream: io.BufferedIOBase, most: int) -> None:
        self._stream, self._most = stream, most

    def read(self, size: int = -1) -> bytes:
        if size > self._most:
            raise ValueError("a header is too large")
        return self._stream.read(self._most if size < 0 else size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _tar_members(tar: tarfile.TarFile, limits: Limits) -> Iterator[tuple[tarfile.TarInfo, File]]:
    """Yield a tar's files under their whole names, without folders and ignored files."""
    size = 0
    for number, member in enumerate(tar, 1):
        size += member.size + member.offset_data - member.offset
        if size > 2 * limits.submission_mb * MB:
            raise too_large(limits)
        if (path := _member_path(number, member.name, limits)) and not member.isdir():
            executable = bool(member.mode & stat.S_IXUSR)
            yield member, File(path, member.size, executable, partial(tar.extractfile, member))


def _member_path(number: int, name: str, limits: Limits) -> PurePosixPath | None:
    path = PurePosixPath(name)
    check_entry(number, PurePosixPath(*path.parts[1:]), limits)
    if ".." in path.parts or path.is_absolute() or not name:
        raise refusal(f"{name} points outside {FOLDER}/")
    return None if set(EXCLUDED) & set(path.parts) else path


def _tar_gz_files(archive: Path, limits: Limits) -> Iterator[File]:
    """Yield a .tar.gz's files by sforge's rule for names, so that it gets the same verdict."""
    stray, taken = None, False
    with gzip.GzipFile(archive) as stream:
        with tarfile.TarFile(fileobj=_Bounded(stream, _MAX_HEADER_BYTES)) as tar:
            for member, file in _tar_members(tar, limits):
                if member.name.partition("/")[0] != FOLDER:
                    stray = stray or member.name
                    continue
                path, taken = file.path.relative_to(FOLDER), True
                if not (member.isreg() and path.parts):
                    raise _not_regular(path)
                yield replace(file, path=path)
        # gzip checks its CRC only at the end, which lies a few blocks of padding further on.
        stream.read(_MAX_HEADER_BYTES)
    if stray and not taken:
        raise refusal(
            f"the archive holds {stray}, but sforge takes only names that start with {FOLDER}/."
            f" Pack it with: tar czf submission.tar.gz {FOLDER}"
        )


def _tar_files(archive: Path, limits: Limits) -> Iterator[File]:
    with (
        archive.open("rb") as stream,
        tarfile.TarFile(fileobj=_Bounded(stream, _MAX_HEADER_BYTES)) as tar,
    ):
        listed = [(member.isreg(), file) for member, file in _tar_members(tar, limits)]
        yield from _of_the_solution(listed)


def _zip_files(archive: Path, limits: Limits) -> Iterator[File]:
    with (
        archive.open("rb") as stream,
        zipfile.ZipFile(_Bounded(stream, _MAX_ZIP_DIRECTORY_BYTES)) as packed,
    ):
        listed = []
        for number, member in enumerate(packed.infolist(), 1):
            # PowerShell writes backslashes.
            name, mode = member.filename.replace("\\", "/"), member.external_attr >> 16
            if not (path := _member_path(number, name, limits)) or name.endswith("/"):
                continue
            # zipfile unpacks the other methods with no bound on memory.
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & _ENCRYPTED or not is_usual:
                raise refusal(f"{name} has a password or a rare compression: pack it without")
            opener = partial(packed.open, member)
            file = File(path, member.file_size, bool(mode & stat.S_IXUSR), opener)
            listed.append((stat.S_IFMT(mode) in (0, stat.S_IFREG), file))
        yield from _of_the_solution(listed)


def _of_the_solution(listed: list[tuple[bool, File]]) -> Iterator[File]:
    """Yield the files that belong to the solution. `listed` says whether each is regular."""
    root = _solution_among([f.path for _, f in listed if not is_litter(f.path, f.size)])
    for is_regular, file in listed:
        if file.path.is_relative_to(root):
            if not (is_regular and (path := file.path.relative_to(root)).parts):
                raise _not_regular(file.path.relative_to(root))
            yield replace(file, path=path)
        elif is_litter(file.path, file.size):
            yield file


def _solution_among(paths: Collection[PurePosixPath]) -> PurePosixPath:
    """Return the solution's folder among an archive's paths, as if it had been unpacked."""
    tops = {path.parts[:1] if len(path.parts) > 1 else () for path in paths}
    root = PurePosixPath(*tops.pop()) if len(tops) == 1 else PurePosixPath()
    inner = root / FOLDER
    is_outer = root / _ENTRY_POINT in paths and inner / _ENTRY_POINT not in paths
    holds_solution = any(inner in path.parents for path in paths)
    return inner if holds_solution and root.name != FOLDER and not is_outer else root


def is_litter(path: PurePosixPath, size: int) -> bool:
    """Whether this is a small file that macOS or Windows adds to folders and archives unseen."""
    return size <= MAX_LITTER_BYTES and bool(_LITTER_NAMES.fullmatch(path.name))


def litter_allowance(files: int) -> int:
    """Return the bytes of litter to allow: a block for each file, and a few larger files."""
    return 4 * MAX_LITTER_BYTES + files * _LITTER_BYTES_FOR_EACH_FILE
