"""What a source is asked for, and whether some bytes are that."""

from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from beatforge._errors import SourceError
from beatforge._files import sha256

PHYSIONET = "https://physionet.org/files"
Pins = dict[str, str]
"""SHA-256 by name."""
MAX_FILE_BYTES = 256_000_000
_MAX_TEXT_BYTES = 1_000_000

Wanted = Mapping[str, str | None]
"""Each file's pin, or None for a file that is yet to get one."""


@dataclass(frozen=True)
class Database:
    """One version of a PhysioNet database, and the SHA-256 of each file that a task needs."""

    name: str
    version: str
    title: str
    doi: str
    licence: str
    credit: str
    pins: Pins
    is_optional: bool = False
    """Without it, a part of an audit is blocked. No ranking uses it."""

    @classmethod
    def of(cls, section: BaseModel, pins: Pins) -> "Database":
        facts = {"name", "version", "title", "doi", "licence", "credit"}
        return cls(**section.model_dump(include=facts), pins=pins)

    @property
    def path(self) -> str:
        return f"{self.name}/{self.version}"

    @property
    def url(self) -> str:
        return f"{PHYSIONET}/{self.path}/"

    @property
    def attribution(self) -> str:
        return (
            f"Data from the {self.title} (doi:{self.doi}), under the {self.licence}. {self.credit}"
        )


class NotServed(SourceError):
    pass


class Forbidden(NotServed):
    pass


class WrongContent(Exception):
    pass


class Missing(WrongContent):
    pass


def pinned_bytes(data: bytes, pin: str | None) -> bytes:
    """Return the bytes that have the digest `pin`, undoing what git does to line ends."""
    if pin and sha256(data) == pin:
        return data
    if pin and len(data) <= _MAX_TEXT_BYTES:
        unix = data.replace(b"\r\n", b"\n")
        for restored in (unix.replace(b"\n", b"\r\n"), unix):
            if sha256(restored) == pin:
                return restored
    start = data[:200].lstrip().lower()
    if len(data) > MAX_FILE_BYTES:
        raise WrongContent(f"is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    if start.startswith((b"<!doctype html", b"<html")):
        raise WrongContent("is an HTML page, not the data")
    if start.startswith(b"version https://git-lfs"):
        raise WrongContent("is a Git LFS pointer, not the data")
    if pin:
        raise WrongContent(
            f"is truncated or altered: its {len(data):,} bytes do not have the pinned SHA-256"
        )
    return data
