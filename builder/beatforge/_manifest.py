"""Reads the list of a bounty's submissions."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from beatforge._errors import UserError

_MAX_BYTES = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Entry:
    path: str
    """As written in the manifest."""
    location: Path
    submitted_at: datetime
    commitment: str
    """In lower case, without `0x`."""


@dataclass(frozen=True)
class Manifest:
    deadline: datetime
    entries: list[Entry]


def read_manifest(path: Path) -> Manifest:
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is larger than {_MAX_BYTES:,} bytes, the limit for a manifest")
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_no_repeats)
        deadline = _time(
            _field(document, "submission_deadline", "the manifest"), "submission_deadline"
        )
        listed = _field(document, "submissions", "the manifest")
        if not isinstance(listed, list):
            raise ValueError("submissions must be a list")
        entries = [_entry(item, f"submission {n}", path.parent) for n, item in enumerate(listed, 1)]
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not JSON ({error}). docs/bounties.md has an example.") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    return Manifest(deadline, entries)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object has the same key twice; keep one")
    return fields


def _field(item: object, key: str, owner: str) -> Any:
    if not isinstance(item, dict) or key not in item:
        raise ValueError(f'{owner} must be an object with the key "{key}"')
    return item[key]


def _entry(item: object, owner: str, folder: Path) -> Entry:
    path, time, commitment = (
        _field(item, key, owner) for key in ("path", "submitted_at", "commitment")
    )
    if not isinstance(path, str) or not path or Path(path).is_absolute():
        raise ValueError(f"the path of {owner} must be relative to the manifest, not {path!r}")
    if not (folder / path).exists():
        raise ValueError(f"{owner} is not at {path!r}. Put it there, or correct the path, using /")
    if (folder / path).is_symlink():
        raise ValueError(f"{path!r} is a link, perhaps to another's work. Put {owner} itself there")
    digits = isinstance(commitment, str) and re.fullmatch(r"(?:0x)?([0-9a-f]+)", commitment.lower())
    if not digits:
        raise ValueError(
            f'the commitment of {owner} must be hex, like "0x6ad9", not {commitment!r}'
        )
    return Entry(path, folder / path, _time(time, f"submitted_at of {owner}"), digits[1])


def _time(value: object, what: str) -> datetime:
    text = str(value).strip()
    try:
        # In a string, eight digits are as likely a date.
        if type(value) in (int, float) or re.fullmatch(r"[0-9]{9,}(\.[0-9]+)?", text):
            return _EPOCH + timedelta(microseconds=round(float(text) * 1e6))
        moment = datetime.fromisoformat(text.upper())
        if moment.tzinfo is not None:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError(
        f"{what} is {text[:40]!r}. Write ISO 8601 with a zone, like 2026-09-25T03:30:00Z,"
        " or Unix seconds (not milliseconds)"
    )
