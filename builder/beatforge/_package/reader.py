"""Reads a finished task ZIP."""

import hashlib
import json
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from zlib_ng import gzip_ng, zlib_ng

from beatcommon.scratch import scratch_folder
from beatforge._errors import PackageError
from beatforge._files import Files, write_tree
from beatforge._package.ledger import (
    FIRST_VERSION,
    FORMAT_VERSION,
    LEDGER,
    SIDES,
    Ledger,
    Side,
    Versioned,
)
from beatforge._validation import InvalidDocument, validated

MAX_UNPACKED_BYTES = 2_000_000_000
# The stubs of zlib_ng call its `error` an instance.
_DAMAGE: tuple[type[Exception], ...] = (
    *(zipfile.BadZipFile, tarfile.TarError, gzip_ng.BadGzipFile, zlib.error, EOFError),
    *(cast(type[Exception], zlib_ng.error), KeyError, TypeError, ValueError, RuntimeError),
)


class NewerFormat(PackageError):
    pass


@dataclass(frozen=True)
class Package:
    """An open task ZIP. Its files are read on request, so memory does not grow with the data."""

    path: Path
    top: str
    names: list[str]
    """The ZIP's files, without the top folder."""
    ledger: Ledger

    @classmethod
    def open(cls, path: Path) -> "Package":
        with _reporting_damage(path), zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
            _require_not_packed_again(path, [member.filename for member in members])
            if unsafe := [m.filename for m in members if not _is_safe_name(m.filename)]:
                raise ValueError(f"the name {unsafe[0]!r} points outside it")
            tops = {member.filename.partition("/")[0] for member in members}
            if len(tops) != 1:
                raise ValueError(f"it has {len(tops)} top-level entries, not one folder")
            top = tops.pop()
            ledger = _parse_ledger(archive.read(f"{top}/{LEDGER}"), path)
        return cls(path, top, [m.filename.removeprefix(f"{top}/") for m in members], ledger)

    def __fspath__(self) -> str:
        """Return the ZIP's path, so that an open package can be passed wherever a path can."""
        return str(self.path)

    @property
    def task_id(self) -> str:
        return self.ledger["task_id"]

    @property
    def version(self) -> str:
        """The version of the task. The first releases recorded none."""
        return self.ledger["about"]["version"] if "about" in self.ledger else FIRST_VERSION

    @property
    def spec_name(self) -> str:
        return f"tasks/{self.task_id}.json"

    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def read(self, name: str) -> bytes:
        with _reporting_damage(self.path), zipfile.ZipFile(self.path) as archive:
            return archive.read(f"{self.top}/{name}")

    def payload_name(self, side: Side) -> str:
        return self.ledger["payloads"][side]["path"]

    def require_intact(self, name: str) -> None:
        with (
            _reporting_damage(self.path),
            zipfile.ZipFile(self.path) as archive,
            archive.open(f"{self.top}/{name}") as member,
        ):
            digest = hashlib.file_digest(member, "sha256")  # type: ignore[call-overload]
            if digest.hexdigest() != self.ledger["files"][name]:
                raise ValueError(f"{name} does not match the ledger")

    def require_all_intact(self) -> None:
        for name in self.ledger["files"]:
            self.require_intact(name)

    def payload_files(self, side: Side) -> Iterator[tuple[str, bytes]]:
        """Yield the name and the bytes of each file in a payload, without its top folder."""
        size = 0
        with (
            _reporting_damage(self.path),
            zipfile.ZipFile(self.path) as archive,
            archive.open(f"{self.top}/{self.payload_name(side)}") as member,
            gzip_ng.GzipNGFile(fileobj=member) as unpacked,  # type: ignore[no-untyped-call]
            tarfile.open(fileobj=unpacked, mode="r|", bufsize=1 << 18) as tar,
        ):
            for entry in tar:
                if entry.isdir():
                    continue
                name, size = entry.name.partition("/")[2], size + entry.size
                file = tar.extractfile(entry) if entry.isreg() else None
                if file is None or not _is_safe_name(entry.name) or not name:
                    raise ValueError(f"{entry.name!r} is not a plain file in the payload's folder")
                if size > MAX_UNPACKED_BYTES:
                    raise ValueError(f"a payload unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
                yield name, file.read()

    @cached_property
    def kit_without_data(self) -> Files:
        return {n: data for n, data in self.payload_files("work") if not n.startswith("data/")}

    @contextmanager
    def unpacked(self, payloads: Mapping[str, Files] | None = None) -> Iterator[Path]:
        """Unpack both payloads into a temporary folder, with the permissions of the Judge image.

        `work` is open to all, and `judge` to its owner. A caller that has read the `payloads`
        already can pass them, which saves decompressing them again.
        """

        def unpack(side: Side) -> None:
            self.require_intact(self.payload_name(side))
            for name, data in payloads[side].items() if payloads else self.payload_files(side):
                write_tree(root / side, {name: data})

        with scratch_folder() as root:
            (root / "judge").mkdir(mode=0o700)
            with ThreadPoolExecutor() as pool:
                list(pool.map(unpack, SIDES))
            for path in (root, root / "work", *(root / "work").rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)
            yield root


def _parse_ledger(data: bytes, path: Path) -> Ledger:
    try:
        ledger = json.loads(data)
        if validated(Versioned, ledger)["format_version"] > FORMAT_VERSION:
            raise NewerFormat(f"{path} was made by a newer beatforge. Upgrade to read it.")
        validated(Ledger, ledger)
    except (InvalidDocument, json.JSONDecodeError) as error:
        raise ValueError(f"in {LEDGER}, {error}") from None
    # Return the original and not the validated copy, as digests are of the ledger as written.
    return cast(Ledger, ledger)


def _require_not_packed_again(path: Path, names: list[str]) -> None:
    ledgers = [name for name in names if name.replace("\\", "/").rpartition("/")[2] == LEDGER]
    if not any("payloads/" in name.replace("\\", "/") for name in names) or not ledgers:
        return
    if any(name.startswith("__MACOSX/") for name in names):
        sign = "by Finder, which added __MACOSX"
    elif "\\" in ledgers[0]:
        sign = "on Windows, with backslashes in its names"
    elif all(name.count("/") != 1 for name in ledgers):
        sign = "with one top folder more or less"
    else:
        return
    raise PackageError(
        f"{path} was unpacked and packed again ({sign}). Use the ZIP as beatforge wrote it,"
        " or build it again."
    )


def _is_safe_name(name: str) -> bool:
    """Whether an archive member of this name stays inside the folder that it is unpacked in."""
    return "\\" not in name and not {"", ".", ".."} & set(name.split("/"))


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise PackageError(
            f"{path} is not a whole beatforge package: {error}. Copy or build it again."
        ) from None
