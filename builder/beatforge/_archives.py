"""Archives whose bytes depend on their content alone: no clock, owner, umask or locale."""

import stat
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import BinaryIO

from beatforge._files import Files

# Not 0, which makes tar warn of an implausible date.
_FIXED_TIME = 315_532_800
_GZIP_WRAPPER = 16 + zlib.MAX_WBITS


def tar_gz(top: str, files: Files, *, private: bool, empty_folders: Sequence[str] = ()) -> bytes:
    """`files` below the folder `top`, open to all or to the owner alone."""
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    # Sampled signals do not repeat, so the search for repeats costs time and saves nothing.
    deflate = zlib.compressobj(1, wbits=_GZIP_WRAPPER, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    parts: list[bytes] = []
    for name in sorted({*folders, *empty_folders, *files}):
        data = files.get(name, b"")
        member = tarfile.TarInfo(str(PurePosixPath(top, name)))
        member.type = tarfile.REGTYPE if name in files else tarfile.DIRTYPE
        member.mode = (0o644 if name in files else 0o755) & (0o700 if private else 0o777)
        member.size, member.mtime = len(data), _FIXED_TIME
        padding = bytes(-len(data) % tarfile.BLOCKSIZE)
        parts += map(deflate.compress, (member.tobuf(encoding="utf-8"), data, padding))
    parts += deflate.compress(bytes(2 * tarfile.BLOCKSIZE)), deflate.flush()
    # The gzip header's tenth byte names the system that wrote it.
    parts[0] = parts[0][:9] + b"\xff" + parts[0][10:]
    return b"".join(parts)


def write_zip(file: BinaryIO, top: str, files: Files) -> None:
    """Stored, not compressed: nearly every byte is in a payload, which is compressed already."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(f"{top}/{name}")
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, data)


def is_safe_name(name: str) -> bool:
    """True if an archive member of this name stays inside the folder it is unpacked in."""
    return "\\" not in name and not {"", ".", ".."} & set(name.split("/"))
