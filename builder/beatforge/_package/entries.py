"""Makes the ledger's entries for arrays and databases."""

import hashlib
import io
import threading
from collections.abc import Collection

import numpy as np

from beatforge._files import Files
from beatforge._package.ledger import ArrayEntry, DatabaseEntry
from beatforge._task.task import Task

# NumPy reads an array's header with `ast`, which fails in Python 3.11.7 if two threads are in it.
_reading_arrays = threading.Lock()


def array_entries(side: str, files: Files) -> dict[str, ArrayEntry]:
    """Digests of content, dtype and shape, which no compressor or container can change."""
    entries = {}
    for name in sorted(name for name in files if name.endswith(".npz")):
        with _reading_arrays, np.load(io.BytesIO(files[name])) as file:
            arrays = dict(file)
        for key, array in arrays.items():
            digest = hashlib.sha256(f"{array.dtype.str} {list(array.shape)}\n".encode())
            digest.update(array.tobytes())
            entries[f"{side}/{name}:{key}"] = ArrayEntry(
                dtype=array.dtype.str, shape=list(array.shape), sha256=digest.hexdigest()
            )
    return entries


def database_entries(task: Task, only: Collection[str] | None = None) -> dict[str, DatabaseEntry]:
    return {
        database.name: DatabaseEntry(
            title=database.title,
            version=database.version,
            doi=database.doi,
            licence=database.licence,
            url=database.url,
            files={
                name: pin
                for name, pin in database.pins.items()
                if only is None or name in only or f"{database.path}/{name}" in only
            },
        )
        for database in task.databases
    }
