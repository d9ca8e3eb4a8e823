"""Keeps what a solution computes from a record alone, from one `make score` to the next."""

import ast
import hashlib
import inspect
import io
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beatkit.records import Record

FOLDER_VARIABLE = "BEATKIT_FEATURES"
_ROUNDING = 1e-4
# Raise this when the results that an earlier kit has cached may no longer be used.
_VERSION = 2


def cached(function: Callable[[Record], ArrayLike]) -> Callable[[Record], NDArray[Any]]:
    """Cache a function from a record to an array of numbers. It gets the record without labels.

    While the kit scores, its results are kept in `features/`, until its module or one that this
    imports is edited. In the judge and in `make check` it is simply called.
    """
    if "<" in function.__qualname__:
        # The cache goes by the function's name, which lambdas and closures share with others.
        raise TypeError("a cached function must be defined with def, at the top level of a module")
    # One result is computed again in `fit` and one after it, and compared with what was kept.
    confirmed: set[bool] = set()

    def compute(record: Record) -> NDArray[Any]:
        if (found := np.asarray(function(record.hidden()))).dtype.kind not in "biufc":
            raise TypeError(f"{function.__name__} is cached, so it must return an array of numbers")
        return found

    @wraps(function)
    def from_the_cache(record: Record) -> NDArray[Any]:
        if not (folder := os.environ.get(FOLDER_VARIABLE)):
            return compute(record)
        code = _code_digest(inspect.unwrap(function).__code__.co_filename, function.__qualname__)
        path = Path(folder, code, f"{_record_digest(record)}.npy")
        try:
            kept: NDArray[Any] = np.load(path)
        except (OSError, ValueError, EOFError):
            found = compute(record)
            # A cached result could not repeat a change to the record, made now or later through a
            # view.
            is_a_view = any(
                np.may_share_memory(found, each) for each in (record.signal, record.beats)
            )
            if _record_digest(record) == path.stem and not is_a_view:
                _store(path, found)
            return found
        if (is_training := record.labels is not None) not in confirmed:
            if not _is_close(kept, compute(record), record):
                raise ValueError(
                    f"{function.__name__} is cached, but gives another result for the same record."
                    " It may not use chance, or anything that fit has learnt. If only a file that"
                    " it reads has changed, delete the kit's features/."
                )
            confirmed.add(is_training)
        return kept

    return from_the_cache


def _store(path: Path, array: NDArray[Any]) -> None:
    from beatcommon.scratch import write_atomically

    np.save(file := io.BytesIO(), array)
    with suppress(OSError):
        write_atomically(path, file.getvalue())


def _is_close(kept: NDArray[Any], fresh: NDArray[Any], record: Record) -> bool:
    """Whether two results differ only as sums do with the number of threads.

    Each feature is measured by its own size, which is its mean along the beats or the samples.
    """
    if kept.shape != fresh.shape or kept.dtype != fresh.dtype or kept.dtype.kind not in "fc":
        return kept.dtype == fresh.dtype and np.array_equal(kept, fresh)
    size = np.abs(np.nan_to_num(fresh, posinf=0, neginf=0))
    lengths = {len(record.signal), 0 if record.beats is None else len(record.beats)}
    along = [axis for axis, length in enumerate(size.shape) if length in lengths]
    if size.size and (along or size.ndim > 1):
        size = size.mean(axis=along[0] if along else 0, keepdims=True, dtype=float)
    return bool(np.isclose(kept, fresh, _ROUNDING, _ROUNDING * size, equal_nan=True).all())


def _record_digest(record: Record) -> str:
    digest = hashlib.sha256(repr((record.leads, record.fs, record.signal.shape)).encode())
    digest.update(np.ascontiguousarray(record.signal).data)
    digest.update(b"none" if record.beats is None else np.asarray(record.beats, np.int64).tobytes())
    return digest.hexdigest()[:24]


@cache
def _code_digest(module_file: str, name: str) -> str:
    files = _with_its_imports(Path(module_file).resolve(), set())
    code = _VERSION, name, [path.read_bytes() for path in files]
    return hashlib.sha256(repr(code).encode()).hexdigest()[:16]


def _with_its_imports(file: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield a file and the solution's own files that it imports. A package counts as a whole."""
    if file in seen:
        return
    seen.add(file)
    yield file
    root = next((up for up in file.parents if (up / "predict.py").exists()), file.parent)
    names = [file.relative_to(root).parts[0]]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    # A module may be in any folder, as the solution may have added one to its path.
    for top in (name.partition(".")[0] for name in names):
        for path in sorted([*root.glob(f"**/{top}.py"), *root.glob(f"**/{top}/**/*.py")]):
            yield from _with_its_imports(path, seen)
