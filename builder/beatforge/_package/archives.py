"""Archives whose bytes depend on their content alone: no clock, owner, umask or locale."""

import io
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import deflate

from beatforge._files import Contents, content, opened

# Not 0, which makes tar warn of an implausible date.
_FIXED_TIME = 315_532_800
# Or a ZIP that is built on Windows would say so.
_UNIX = 3
_GZIP_MEMBER_BYTES = 1 << 23


class _Gzip(io.RawIOBase):
    """Compresses in members of a fixed size, so that memory does not grow with the archive."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._pending, self._position = file, bytearray(), 0

    def write(self, data: Any) -> int:
        self._pending += data
        self._position += len(data)
        while len(self._pending) > _GZIP_MEMBER_BYTES:
            self.write_a_member()
        return len(data)

    def tell(self) -> int:
        return self._position

    def write_a_member(self) -> None:
        # libdeflate is twice as fast as zlib, and its pin keeps the bytes the same on every host.
        self._file.write(deflate.gzip_compress(self._pending[:_GZIP_MEMBER_BYTES], 1))
        del self._pending[:_GZIP_MEMBER_BYTES]


def write_tar_gz(
    file: BinaryIO, top: str, files: Contents, *, private: bool, empty_folders: Sequence[str] = ()
) -> None:
    """`files` below the folder `top`, open to all or to the owner alone."""
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    packed = _Gzip(file)
    with tarfile.TarFile(fileobj=packed, mode="w", encoding="utf-8", copybufsize=1 << 20) as tar:
        for name in sorted({*folders, *empty_folders, *files}):
            data = content(files.get(name, b""))
            member = tarfile.TarInfo(str(PurePosixPath(top, name)))
            member.type = tarfile.REGTYPE if name in files else tarfile.DIRTYPE
            member.mode = (0o644 if name in files else 0o755) & (0o700 if private else 0o777)
            member.size, member.mtime = len(data), _FIXED_TIME
            tar.addfile(member, io.BytesIO(data))
    packed.write_a_member()


def tar_gz(top: str, files: Contents, *, private: bool) -> bytes:
    write_tar_gz(packed := io.BytesIO(), top, files, private=private)
    return packed.getvalue()


def write_zip(file: BinaryIO, top: str, files: Contents) -> None:
    """Stored, not compressed: nearly every byte is in a payload, which is compressed already."""
    with zipfile.ZipFile(file, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(f"{top}/{name}")
            member.create_system = _UNIX
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            with archive.open(member, "w") as written, opened(files[name]) as source:
                shutil.copyfileobj(source, written, 1 << 20)
