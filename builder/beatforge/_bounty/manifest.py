"""Reads the list of a bounty's submissions."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationInfo, field_validator

from beatforge._errors import UserError
from beatforge._validation import FieldPath, dotted, validated

_MAX_BYTES = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A time of 0, or a mistyped year, would be the earliest and win, so only these years are taken.
_YEARS = range(2001, 2100)
_LONGEST_BOUNTY = timedelta(days=366)
_DATE_IN_DIGITS = re.compile(r"20\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])(([01]\d|2[0-3])(\d\d){0,2})?")


def _time(value: object) -> datetime:
    text = str(value).strip()
    problem = f"is {text[:40]!r}"
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"[0-9]{9,}(\.[0-9]+)?", text) or type(value) in (int, float):
            moment = _EPOCH + timedelta(microseconds=round(float(text) * 1e6))
        else:
            moment = datetime.fromisoformat(text.upper())
        if _DATE_IN_DIGITS.fullmatch(text):
            problem += ", which looks like a date"
        elif moment.year not in _YEARS:
            problem += f", which lies in the year {moment.year}"
        elif moment.tzinfo is not None:
            return moment.astimezone(UTC)
    raise ValueError(
        f"{problem}. Write ISO 8601 with a zone, like 2026-09-25T03:30:00Z,"
        " or Unix seconds (not milliseconds)"
    )


def _hex_digits(value: object) -> str:
    digits = isinstance(value, str) and re.fullmatch(r"(?:0x)?([0-9a-f]+)", value.lower())
    if not digits:
        raise ValueError(f'must be hex, like "0x6ad9", not {value!r:.80}')
    return digits[1]


_Time = Annotated[datetime, BeforeValidator(_time)]


class Entry(BaseModel, frozen=True):
    path: str
    """The submission's path as the manifest gives it, relative to the manifest."""
    submitted_at: _Time
    commitment: Annotated[str, BeforeValidator(_hex_digits)]
    """The submission's digest, in lower-case hex without `0x`."""

    @field_validator("path")
    @classmethod
    def _leads_to_a_submission(cls, path: str, info: ValidationInfo) -> str:
        assert isinstance(info.context, Path)
        if not path or Path(path).is_absolute():
            raise ValueError(f"must be relative to the manifest, not {path!r}")
        if not (info.context / path).exists():
            raise ValueError(
                f"leads nowhere: the submission is not at {path!r}."
                " Put it there, or correct the path, using /"
            )
        for step in (Path(path), *Path(path).parents[:-1]):
            if (info.context / step).is_symlink():
                raise ValueError(
                    f"({path!r}) cannot be used: {step.as_posix()!r} is a link, perhaps to"
                    " another's work. Put the submission itself there"
                )
        return path


class Manifest(BaseModel, frozen=True):
    submission_deadline: _Time
    submissions: list[Entry]


def read_manifest(path: Path) -> Manifest:
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is larger than {_MAX_BYTES:,} bytes, the limit for a manifest")
    try:
        document = json.loads(path.read_bytes(), object_pairs_hook=_no_repeats)
        manifest = validated(Manifest, document, context=path.parent, name_field=_field_name)
        _require_one_period(manifest)
        return manifest
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not JSON ({error}). See docs/reference/tasks.md.") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def _require_one_period(manifest: Manifest) -> None:
    """Refuse a submission that is dated more than a year before the bounty ended.

    The end is the deadline or the last submission, as a far deadline may mean that there is none.
    """
    times = [entry.submitted_at for entry in manifest.submissions]
    end = min(manifest.submission_deadline, max(times, default=_EPOCH))
    for number, moment in enumerate(times, 1):
        if end - moment > _LONGEST_BOUNTY:
            raise ValueError(
                f"submitted_at of submission {number} is {moment:%Y-%m-%d}, more than a year before"
                " both the deadline and the last submission. Correct the time that is wrong"
            )


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("an object has the same key twice; keep one")
    return fields


def _field_name(path: FieldPath) -> str:
    match path:
        case ("submissions", int(position), *rest):
            return " of ".join([*map(str, rest), f"submission {position + 1}"])
    return dotted(path) or 'the manifest, with "submission_deadline" and "submissions",'
