"""The ledger: where the data came from, and the digest of everything shipped."""

import hashlib
import io
import json
from collections.abc import Collection
from typing import Any

import numpy as np

from beatforge._files import Files, digests, sha256
from beatforge._package import FORMAT_VERSION, NOTICE
from beatforge._task import Task


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, sort_keys=True) + "\n").encode()


def array_entries(side: str, files: Files) -> dict[str, dict[str, Any]]:
    """Digests of content, dtype and shape, which no compressor or container can change."""
    entries = {}
    for name in sorted(name for name in files if name.endswith(".npz")):
        with np.load(io.BytesIO(files[name])) as arrays:
            for key, array in arrays.items():
                digest = hashlib.sha256(f"{array.dtype.str} {list(array.shape)}\n".encode())
                digest.update(array.tobytes())
                entries[f"{side}/{name}:{key}"] = {
                    "dtype": array.dtype.str,
                    "shape": list(array.shape),
                    "sha256": digest.hexdigest(),
                }
    return entries


def database_entries(task: Task, only: Collection[str] | None = None) -> dict[str, Any]:
    return {
        database.name: {
            "title": database.title,
            "version": database.version,
            "doi": database.doi,
            "licence": database.licence,
            "url": database.url,
            "files": {n: pin for n, pin in database.pins.items() if only is None or n in only},
        }
        for database in task.databases
    }


def provenance_digest(ledger: dict[str, Any]) -> str:
    """One digest for the sources, the arrays and the facts about them."""
    return sha256(to_json([ledger[key] for key in ("databases", "arrays", "provenance")]))


def kit_ledger(task: Task, sources: Collection[str], files: Files) -> dict[str, Any]:
    """Only the Work side's part: nothing here helps to find or recognise the Judge payload."""
    return {
        "format_version": FORMAT_VERSION,
        "task_id": task.id,
        "databases": database_entries(task, sources),
        "arrays": array_entries("work", files),
        "files": digests(files),
    }


def package_ledger(
    task: Task, arrays: dict[str, Any], payloads: dict[str, Any], files: Files
) -> dict[str, Any]:
    ledger = {
        "format_version": FORMAT_VERSION,
        "task_id": task.id,
        "notice": NOTICE,
        "packages": task.packages,
        "provenance": task.provenance,
        "databases": database_entries(task),
        "arrays": arrays,
        "payloads": payloads,
        "files": digests(files),
    }
    return ledger | {"provenance_sha256": provenance_digest(ledger)}
