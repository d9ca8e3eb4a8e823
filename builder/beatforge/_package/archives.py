"""Archives whose bytes depend on their content alone: no clock, owner, umask or locale."""

import io
import shutil
import stat
import struct
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from zlib_ng import zlib_ng

from beatforge._files import Contents, content, opened

# Every file is dated 1980. A time of 0 would make tar warn of an implausible date.
_FIXED_TIME = 315_532_800
# Every ZIP says that it was made on Unix, so that one from Windows has the same bytes.
_UNIX = 3
# We write the gzip header ourselves, as zlib's would name the operating system.
_GZIP_HEADER = bytes.fromhex("1f8b08000000000004ff")


class _Gzip(io.RawIOBase):
    """A gzip writer whose output is the same on every machine.

    It only looks for runs of one byte, which suits samples best. It uses a pinned library, as
    Python's own zlib differs from host to host.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position, self._checksum = file, 0, 0
        file.write(_GZIP_HEADER)
        self._packer = zlib_ng.compressobj(1, wbits=-15, memLevel=9, strategy=zlib_ng.Z_RLE)

    def write(self, data: Any) -> int:
        self._file.write(self._packer.compress(data))
        self._position += len(data)
        self._checksum = zlib_ng.crc32(data, self._checksum)
        return len(data)

    def tell(self) -> int:
        return self._position

    def finish(self) -> None:
        self._file.write(self._packer.flush())
        self._file.write(struct.pack("<II", self._checksum, self._position % (1 << 32)))


def write_tar_gz(
    file: BinaryIO, top: str, files: Contents, *, private: bool, empty_folders: Sequence[str] = ()
) -> None:
    """Write a .tar.gz of files below the folder `top`. If `private`, only the owner can read it."""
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
    packed.finish()


def tar_gz(top: str, files: Contents, *, private: bool) -> bytes:
    write_tar_gz(packed := io.BytesIO(), top, files, private=private)
    return packed.getvalue()


def write_zip(file: BinaryIO, top: str, files: Contents) -> None:
    """Write a ZIP without compression, as the payloads in it are compressed already."""
    with zipfile.ZipFile(file, "w") as archive:
        for name in sorted(files):
            member = zipfile.ZipInfo(f"{top}/{name}")
            member.create_system = _UNIX
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            with archive.open(member, "w") as written, opened(files[name]) as source:
                shutil.copyfileobj(source, written, 1 << 20)
