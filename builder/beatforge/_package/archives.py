"""Archives whose bytes depend on their content alone: no clock, owner, umask or locale."""

import io
import stat
import tarfile
import zipfile
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

import deflate

from beatforge._files import Files

# Not 0, which makes tar warn of an implausible date.
_FIXED_TIME = 315_532_800
# Or a ZIP that is built on Windows would say so.
_UNIX = 3


def tar_gz(top: str, files: Files, *, private: bool, empty_folders: Sequence[str] = ()) -> bytes:
    """`files` below the folder `top`, open to all or to the owner alone."""
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    packed = io.BytesIO()
    with tarfile.TarFile(fileobj=packed, mode="w", encoding="utf-8", copybufsize=1 << 20) as tar:
        for name in sorted({*folders, *empty_folders, *files}):
            data = files.get(name, b"")
            member = tarfile.TarInfo(str(PurePosixPath(top, name)))
            member.type = tarfile.REGTYPE if name in files else tarfile.DIRTYPE
            member.mode = (0o644 if name in files else 0o755) & (0o700 if private else 0o777)
            member.size, member.mtime = len(data), _FIXED_TIME
            tar.addfile(member, io.BytesIO(data))
    # libdeflate is twice as fast as zlib, and its pin keeps the bytes the same on every host.
    return bytes(deflate.gzip_compress(packed.getvalue(), 1))


def write_zip(file: BinaryIO, top: str, files: Files) -> None:
    """Stored, not compressed: nearly every byte is in a payload, which is compressed already."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(f"{top}/{name}")
            member.create_system = _UNIX
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, data)
