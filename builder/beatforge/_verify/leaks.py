"""Finds secrets by content, whatever the file is called and however deep it is packed."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import chain

from beatforge._errors import PackageError
from beatforge._files import sha256
from beatforge._task.checks import Secrets
from beatforge._verify.fragments import FragmentIndex, is_distinctive
from beatforge._verify.rows import HiddenRows

_MAX_DEPTH = 8
_MAX_UNPACKED_BYTES = 1_000_000_000
_MIN_LINE_LENGTH = 40
_COMPRESSORS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZ": bz2.BZ2File,
    b"\xfd7": lzma.LZMAFile,
}
_NOT_AN_ARCHIVE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
)


class LeakFinder:
    def __init__(self, secrets: Secrets, rows: HiddenRows) -> None:
        self._secrets, self._rows = secrets, rows
        self._lines = [(label, _long_lines(text)) for label, text in secrets.texts]
        # One pass finds all that is in the index. Each of the rest takes a pass of its own.
        indexed = [each for each in secrets.whole if is_distinctive(each[1])]
        self._whole = [each for each in secrets.whole if not is_distinctive(each[1])]
        self._fragments = FragmentIndex([*secrets.fragments, *indexed], secrets.fingerprints)

    def search(self, name: str, data: bytes) -> Iterator[str]:
        """Describe each secret in the file, and in whatever is packed inside it."""
        for place, content, is_new in _unpacked(name, data, _MAX_DEPTH):
            found = {*self._in_text(content), *self._rows.labels_in(content)}
            if label := self._secrets.digests.get(sha256(content)):
                found.add(label)
            for view in chain([content] * is_new, self._secrets.views(content)):
                found.update(label for label, secret in self._whole if secret in view)
                found.update(self._fragments.labels_in(view))
            yield from (f"{place} holds {label}" for label in sorted(found))

    def _in_text(self, data: bytes) -> Iterator[str]:
        present = _long_lines(data)
        return (label for label, lines in self._lines if 2 * len(lines & present) > len(lines) > 2)


def _long_lines(data: bytes) -> set[bytes]:
    if b"\0" in data[:1000]:
        return set()
    return {line for line in map(bytes.strip, data.splitlines()) if len(line) >= _MIN_LINE_LENGTH}


def _unpacked(
    name: str, data: bytes, depth: int, is_new: bool = True
) -> Iterator[tuple[str, bytes, bool]]:
    """Yield a file and all that is packed in it, each with its name and whether it is new.

    A member that a ZIP stores without compression is not new, as the ZIP's own bytes show it.
    """
    if depth < 0 or len(data) > _MAX_UNPACKED_BYTES:
        raise PackageError(f"{name} is packed too deep or too large to search")
    yield name, data, is_new
    try:
        for inner, content, is_packed in _members(data):
            yield from _unpacked(f"{name}{inner and '!'}{inner}", content, depth - 1, is_packed)
    except _NOT_AN_ARCHIVE:
        return


def _members(data: bytes) -> Iterator[tuple[str, bytes, bool]]:
    file, most = io.BytesIO(data), _MAX_UNPACKED_BYTES + 1
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                with archive.open(entry) as packed:
                    is_packed = entry.compress_type != zipfile.ZIP_STORED
                    yield entry.filename, packed.read(most), is_packed
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=file) as tar:
            for member in filter(tarfile.TarInfo.isreg, tar):
                if content := tar.extractfile(member):
                    yield member.name, content.read(most), True
    elif opener := _COMPRESSORS.get(data[:2]):
        with opener(file) as stream:
            yield "", stream.read(most), True
    elif data.startswith(b"\x78"):
        yield "", zlib.decompressobj().decompress(data, most), True
