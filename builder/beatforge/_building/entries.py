"""Makes the ledger's entries for arrays and databases."""

import hashlib
import io
from collections.abc import Collection

import numpy as np

from beatcommon.arrays import load_npz
from beatforge._files import Contents, content
from beatforge._package.ledger import ArrayEntry, DatabaseEntry
from beatforge._task.task import Task


def array_entries(side: str, files: Contents) -> dict[str, ArrayEntry]:
    """Return the ledger's entry for each array in the .npz files of one payload.

    A digest covers the values, the dtype and the shape, so compression cannot change it.
    """
    entries = {}
    for name in sorted(name for name in files if name.endswith(".npz")):
        for key, array in load_npz(io.BytesIO(content(files[name]))).items():
            digest = hashlib.sha256(f"{array.dtype.str} {list(array.shape)}\n".encode())
            digest.update(array.ravel().view(np.uint8).data)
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
