"""Temporary folders and half-written outputs, which may hold hidden data.

Each is locked while it is in use. So what a killed process left can be told from what a running
one needs. Any later command removes such a folder, and the next to write an output removes what
was left of that. Windows has no such locks, and keeps both.
"""

import errno
import glob
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

try:
    import fcntl
except ImportError:
    _CAN_LOCK = False
else:
    _CAN_LOCK = True

_SCRATCH = re.compile(r"beat(forge|judge|kit)-[0-9a-f]{8}\.scratch")


class DiskFull(OSError):
    def __str__(self) -> str:
        return str(self.strerror)


@contextmanager
def naming_a_full_disk(folder: Path, setting: str | None) -> Iterator[None]:
    """Turn a write that fails on a full disk into an error that names the folder and the cure."""
    try:
        yield
    except OSError as error:
        if isinstance(error, DiskFull) or error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        cure = "Free some space there" + (
            f", or name another folder with {setting}" if setting else ""
        )
        raise DiskFull(error.errno, f"the disk of {folder} is full. {cure}.") from None


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        # "File exists" would read as if the output did.
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), error.filename) from None


@contextmanager
def scratch_folder(program: str = "beatforge") -> Iterator[Path]:
    """Yield an empty temporary folder that only this user can open."""

    def name() -> Path:
        return Path(tempfile.gettempdir()).resolve() / f"{program}-{secrets.token_hex(4)}.scratch"

    remove_leftovers()
    with (
        naming_a_full_disk(Path(tempfile.gettempdir()), "TMPDIR"),
        _held(name, lambda path: path.mkdir(0o700)) as folder,
    ):
        yield folder


@contextmanager
def partial_beside(
    target: Path, create: Callable[[Path], object] = Path.touch, setting: str | None = None
) -> Iterator[Path]:
    """Yield a new file beside `target`, or what `create` makes, for the block to rename."""

    def name() -> Path:
        return target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")

    with naming_a_full_disk(target.parent, setting):
        make_folder(target.parent)
        for earlier in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.partial"):
            _remove_if_abandoned(earlier)
        with _held(name, create) as partial:
            yield partial


@contextmanager
def atomic_writer(path: Path, setting: str | None = None) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block completes."""
    with partial_beside(path, setting=setting) as partial:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_writer(path) as file:
        file.write(data)


def remove_leftovers() -> None:
    """Remove the temporary folders that this user's killed processes left behind."""
    with suppress(OSError):
        folder = tempfile.gettempdir()
        for name in filter(_SCRATCH.fullmatch, os.listdir(folder)):
            _remove_if_abandoned(Path(folder, name))


@contextmanager
def _held(name: Callable[[], Path], create: Callable[[Path], object]) -> Iterator[Path]:
    while True:
        with ExitStack() as held:
            create(path := name())
            held.callback(_remove, path)
            # Some network drives have no locks, and then nobody else gets one either.
            with suppress(OSError):
                if _CAN_LOCK:
                    held.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
                    fcntl.flock(descriptor, fcntl.LOCK_SH)
            # Until it was locked, another process could take it for a leftover.
            if path.exists():
                yield path
                return


def _remove_if_abandoned(path: Path) -> None:
    if not _CAN_LOCK:
        return
    with suppress(OSError), ExitStack() as opened:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        opened.callback(os.close, descriptor)
        if os.fstat(descriptor).st_uid == os.geteuid():
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(path)


def _remove(path: Path) -> None:
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        # A solution may have taken away the permissions of its folders.
        for parent, folders, _ in os.walk(path):
            for inner in (Path(parent, name) for name in folders):
                with suppress(OSError):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
        shutil.rmtree(path, ignore_errors=True)
