"""A database with its pinned files, and the check of a file's bytes against its pin."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from beatforge._errors import SourceError
from beatforge._files import sha256
from beatforge._package.ledger import PHYSIONET, Confirmation
from beatforge._sources.checksums import Pins, published_checksums

MAX_FILE_BYTES = 256_000_000
_MAX_TEXT_BYTES = 1_000_000

Wanted = Mapping[str, str | None]
"""Each file's pin, or None for a file that is yet to get one."""


@dataclass(frozen=True)
class Database:
    """One version of a database, and the SHA-256 of each file that a task needs."""

    name: str
    version: str
    title: str
    doi: str | None
    licence: str
    credit: str
    pins: Pins
    is_optional: bool = False
    """Whether only a part of an audit needs the database. Without it, that part is blocked."""
    stated_url: str | None = None
    """The address that the task's author gives for the database."""
    listed_by: Confirmation | None = None
    """Where `beatforge pin` found a list of checksums that has these pins."""

    @classmethod
    def of(
        cls, section: BaseModel, pins: Pins, listed_by: Confirmation | None = None
    ) -> "Database":
        facts = section.model_dump(include={"name", "version", "title", "doi", "licence", "credit"})
        return cls(**facts, pins=pins, stated_url=section.model_dump()["url"], listed_by=listed_by)

    @property
    def path(self) -> str:
        return f"{self.name}/{self.version}"

    @property
    def folder_names(self) -> set[str]:
        """The lower-case names of a folder that may hold this database's files directly."""
        # PhysioNet's ZIP of a database unpacks to a folder that is named after its title.
        title = "-".join(re.findall("[a-z0-9]+", self.title.lower()))
        names = self.name, f"{self.name}-{self.version}", f"{title}-{self.version}"
        return {name.lower() for name in names}

    @property
    def is_known(self) -> bool:
        """Whether beatforge has PhysioNet's list of checksums for this name and version."""
        return bool(published_checksums(self.name, self.version))

    @property
    def unpublished_files(self) -> list[str]:
        """The pinned files that differ from PhysioNet's list. Empty if we have no such list."""
        listed = published_checksums(self.name, self.version)
        differing = (n for n, pin in self.pins.items() if listed.get(n.removeprefix("./")) != pin)
        return sorted(differing) if listed else []

    @property
    def confirmed_by(self) -> Confirmation | None:
        """Whose list of checksums confirms every pin. If we have PhysioNet's, only that counts."""
        if self.is_known:
            return "physionet" if self.pins and not self.unpublished_files else None
        return self.listed_by

    @property
    def physionet_url(self) -> str:
        """The URL at which PhysioNet would have a database of this name and version."""
        return f"{PHYSIONET}/{self.path}/"

    @property
    def url(self) -> str | None:
        """The URL that a package may give for the database, if one is stated or confirmed."""
        return self.stated_url or (self.physionet_url if self.confirmed_by == "physionet" else None)

    @property
    def attribution(self) -> str:
        doi = f" (doi:{self.doi})" if self.doi else ""
        return f"Data from the {self.title}{doi}, under the {self.licence}. {self.credit}"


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
