"""Finds secrets by content, whatever the file is called and however deep it is packed."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from beatforge._errors import PackageError
from beatforge._files import sha256

# A fragment is looked up by the 8-byte words at these offsets, then compared whole.
_KEY_OFFSETS = (0, 24, 56)
_KEY_SPAN = 64
_MULTIPLIER = 0x9E3779B97F4A7C15
_TABLE_BITS = 26
_CHUNK = 1 << 18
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


@dataclass
class Secrets:
    """What must not be in a Work payload. Each entry starts with the words that report it."""

    whole: list[tuple[str, bytes]] = field(default_factory=list)
    """Found only complete."""
    fragments: list[tuple[str, bytes]] = field(default_factory=list)
    """The same, but for many short pieces, of at least 64 bytes each."""
    texts: list[tuple[str, bytes]] = field(default_factory=list)
    """Found when most of their long lines are in one file."""
    digests: dict[str, str] = field(default_factory=dict)
    """The words that report a whole file, by that file's SHA-256."""
    views: Callable[[bytes], Iterable[bytes]] = lambda data: ()
    """Other readings of a file to search as well, such as its numbers in binary."""

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(
            self.whole + other.whole,
            self.fragments + other.fragments,
            self.texts + other.texts,
            self.digests | other.digests,
            lambda data: chain(self.views(data), other.views(data)),
        )


class LeakFinder:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._lines = [(label, _long_lines(text)) for label, text in secrets.texts]
        self._fragments: dict[bytes, list[tuple[str, bytes]]] = {}
        for label, fragment in secrets.fragments:
            key = _key(fragment, 0)
            # A flat stretch would match the padding of every binary file.
            if len(set(key)) > 1:
                self._fragments.setdefault(key, []).append((label, fragment))
        keys = np.frombuffer(b"".join(self._fragments), "<u8").reshape(-1, len(_KEY_OFFSETS))
        self._table = np.zeros(1 << _TABLE_BITS, bool)
        self._table[_slots(keys.T)] = True

    def search(self, name: str, data: bytes) -> Iterator[str]:
        """Describe each secret in the file, and in whatever is packed inside it."""
        for place, content in _unpacked(name, data, _MAX_DEPTH):
            found = set(self._in_text(content))
            if label := self._secrets.digests.get(sha256(content)):
                found.add(label)
            for view in (content, *self._secrets.views(content)):
                found.update(label for label, secret in self._secrets.whole if secret in view)
                found.update(self._in_fragments(view))
            yield from (f"{place} holds {label}" for label in sorted(found))

    def _in_text(self, data: bytes) -> Iterator[str]:
        present = _long_lines(data)
        return (label for label, lines in self._lines if 2 * len(lines & present) > len(lines) > 2)

    def _in_fragments(self, data: bytes) -> Iterator[str]:
        positions = len(data) - _KEY_SPAN + 1 if self._fragments else 0
        for start in range(0, positions, _CHUNK):
            count = min(_CHUNK, positions - start)
            words = (np.ndarray(count, "<u8", data, start + at, (1,)) for at in _KEY_OFFSETS)
            for position in (start + np.flatnonzero(self._table[_slots(words)])).tolist():
                for label, fragment in self._fragments.get(_key(data, position), ()):
                    if data.startswith(fragment, position):
                        yield label


def _key(data: bytes, start: int) -> bytes:
    return b"".join(data[start + at : start + at + 8] for at in _KEY_OFFSETS)


def _slots(words: Iterable[np.typing.NDArray[np.uint64]]) -> np.typing.NDArray[np.int64]:
    mixed = np.zeros(1, np.uint64)
    for word in words:
        mixed = (mixed ^ word) * np.uint64(_MULTIPLIER)
        mixed ^= mixed >> np.uint64(32)
    return (mixed >> np.uint64(64 - _TABLE_BITS)).view(np.int64)


def _long_lines(data: bytes) -> set[bytes]:
    if b"\0" in data[:1000]:
        return set()
    return {line for line in map(bytes.strip, data.splitlines()) if len(line) >= _MIN_LINE_LENGTH}


def _unpacked(name: str, data: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    if depth < 0 or len(data) > _MAX_UNPACKED_BYTES:
        raise PackageError(f"{name} is packed too deep or too large to search")
    yield name, data
    try:
        for inner, content in _members(data):
            yield from _unpacked(f"{name}{inner and '!'}{inner}", content, depth - 1)
    except _NOT_AN_ARCHIVE:
        return


def _members(data: bytes) -> Iterator[tuple[str, bytes]]:
    file, most = io.BytesIO(data), _MAX_UNPACKED_BYTES + 1
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                with archive.open(entry) as packed:
                    yield entry.filename, packed.read(most)
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=file) as tar:
            for member in filter(tarfile.TarInfo.isreg, tar):
                if content := tar.extractfile(member):
                    yield member.name, content.read(most)
    elif opener := _COMPRESSORS.get(data[:2]):
        with opener(file) as stream:
            yield "", stream.read(most)
    elif data.startswith(b"\x78"):
        yield "", zlib.decompressobj().decompress(data, most)
