"""Finds any of some hundred thousand short pieces, at any offset of a file."""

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


def is_distinctive(secret: bytes) -> bool:
    """Whether an index is sure to find it, and with few false starts."""
    key = b"".join(secret[at : at + 8] for at in _MULTIPLIER_AT)
    return len(secret) >= _KEY_SPAN and len(set(key)) > _FEW_VALUES


class FragmentIndex:
    def __init__(self, fragments: Sequence[tuple[str, bytes]]) -> None:
        self._fragments = fragments
        starts = b"".join([fragment[:_KEY_SPAN] for _, fragment in fragments])
        rows = np.frombuffer(starts, "<u8").reshape(len(fragments), _KEY_SPAN // 8)
        words = [rows[:, at // 8] for at in _MULTIPLIER_AT]
        keys = np.stack(words, axis=1).view(np.uint8)
        # A flat stretch would match the padding of every binary file.
        varied = np.flatnonzero((keys != keys[:, :1]).any(axis=1))
        hashes = _hashes(words)[varied]
        order = np.argsort(hashes)
        self._hashes, self._numbers = hashes[order], varied[order]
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
                for label, fragment in (self._fragments[n] for n in self._numbers[low:high]):
                    if data.startswith(fragment, start + offset):
                        yield label


def _hashes(words: Iterable[_Hashes]) -> _Hashes:
    total, *others = map(np.multiply, words, map(np.uint64, _MULTIPLIER_AT.values()))
    for other in others:
        total += other
    return np.asarray(total)


def _slots(hashes: _Hashes) -> NDArray[np.int64]:
    return (hashes >> np.uint64(64 - _TABLE_BITS)).view(np.int64)
