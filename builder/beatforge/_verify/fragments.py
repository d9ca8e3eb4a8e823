"""Searches a file for up to some hundred thousand short secrets at once, at any offset."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

# A fragment is looked up by a hash of the 8-byte words at these offsets, then compared whole.
_MULTIPLIER_AT = {0: 0x9E3779B97F4A7C15, 24: 0xC2B2AE3D27D4EB4F, 56: 0xD6E8FEB86659FD93}
_KEY_SPAN = 64
_FEW_VALUES = 4
# Both are sized to stay in the processor's cache.
_TABLE_BITS = 23
_CHUNK = 1 << 15

_Hashes = NDArray[np.uint64]
_FINGERPRINT = np.dtype([("hash", "<u8"), ("size", "<u4"), ("digest", "<u8")])


def is_distinctive(secret: bytes) -> bool:
    """Whether a secret is long and varied enough for the index to find, with few false matches."""
    key = b"".join(secret[at : at + 8] for at in _MULTIPLIER_AT)
    return len(secret) >= _KEY_SPAN and len(set(key)) > _FEW_VALUES


def fingerprints_of(fragments: Sequence[bytes]) -> bytes:
    """Return fingerprints by which an index can find the fragments, but cannot restore them."""
    rows = zip(*_keyed(fragments), strict=True)
    table = [(key, len(fragments[n]), _digest(fragments[n])) for n, key in rows]
    return np.array(table, _FINGERPRINT).tobytes()


class FragmentIndex:
    def __init__(
        self, fragments: Sequence[tuple[str, bytes]], fingerprints: Sequence[tuple[str, bytes]] = ()
    ) -> None:
        self._fragments = fragments
        self._fingerprints: list[tuple[str, int, int, int]] = [
            (label, key, size, digest)
            for label, table in fingerprints
            for key, size, digest in np.frombuffer(table, _FINGERPRINT).tolist()
        ]
        numbers, hashes = _keyed([fragment for _, fragment in fragments])
        numbers = np.append(numbers, len(fragments) + np.arange(len(self._fingerprints)))
        hashes = np.append(hashes, np.array([row[1] for row in self._fingerprints], np.uint64))
        order = np.argsort(hashes)
        self._hashes, self._numbers = hashes[order], numbers[order]
        self._table = np.zeros(1 << _TABLE_BITS, bool)
        self._table[_slots(hashes)] = True

    def labels_in(self, data: bytes) -> Iterator[str]:
        positions = len(data) - _KEY_SPAN + 1 if len(self._hashes) else 0
        for start in range(0, positions, _CHUNK):
            count = min(_CHUNK, positions - start)
            words = np.ndarray(count + _KEY_SPAN - 8, "<u8", data, start, (1,)).copy()
            hashes = _hashes(words[at : at + count] for at in _MULTIPLIER_AT)
            likely = np.flatnonzero(self._table.take(_slots(hashes)))
            first = self._hashes.searchsorted(hashes[likely])
            is_known = self._hashes.take(first, mode="clip") == hashes[likely]
            for offset, low in zip(likely[is_known].tolist(), first[is_known], strict=True):
                high = self._hashes.searchsorted(hashes[offset], "right")
                for number in self._numbers[low:high]:
                    if label := self._label_if_at(number, data, start + offset):
                        yield label

    def _label_if_at(self, number: int, data: bytes, offset: int) -> str | None:
        if number < len(self._fragments):
            label, fragment = self._fragments[number]
            return label if data.startswith(fragment, offset) else None
        label, _, size, digest = self._fingerprints[number - len(self._fragments)]
        return label if _digest(data[offset : offset + size]) == digest else None


def _keyed(fragments: Sequence[bytes]) -> tuple[NDArray[np.intp], _Hashes]:
    """Return the positions of the fragments that can be looked up, and their hashes."""
    starts = b"".join([fragment[:_KEY_SPAN] for fragment in fragments])
    rows = np.frombuffer(starts, "<u8").reshape(len(fragments), _KEY_SPAN // 8)
    words = [rows[:, at // 8] for at in _MULTIPLIER_AT]
    keys = np.stack(words, axis=1).view(np.uint8)
    # A flat stretch would match the padding of every binary file.
    varied = np.flatnonzero((keys != keys[:, :1]).any(axis=1))
    return varied, _hashes(words)[varied]


def _digest(fragment: bytes) -> int:
    return int.from_bytes(hashlib.sha256(fragment).digest()[:8])


def _hashes(words: Iterable[_Hashes]) -> _Hashes:
    total, *others = map(np.multiply, words, map(np.uint64, _MULTIPLIER_AT.values()))
    for other in others:
        total += other
    return np.asarray(total)


def _slots(hashes: _Hashes) -> NDArray[np.int64]:
    return (hashes >> np.uint64(64 - _TABLE_BITS)).view(np.int64)
