"""A source of databases: a local copy, or a server. Imports are late, as requests loads slowly."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from beatcommon.scratch import scratch_folder
from beatforge._errors import SourceError
from beatforge._folders import as_path, cache_folder
from beatforge._progress import Progress, silent
from beatforge._sources import local, urls
from beatforge._sources.content import Wanted
from beatforge._task.task import PHYSIONET, Database


@dataclass(frozen=True)
class Source:
    location: str | None = field(repr=False)
    """None is PhysioNet. It may hold a password."""
    cache: Path = field(default_factory=cache_folder)
    progress: Progress = silent

    def fetch(self, database: Database, folder: Path, wanted: Wanted | None = None) -> None:
        """Fill `folder` with the wanted files, by default the database's pinned ones."""
        wanted = database.pins if wanted is None else wanted
        if isinstance(place := self._place(), Path):
            local.copy(database, wanted, place, folder, self._title(place))
        else:
            from beatforge._sources.download import download

            download(database, wanted, place, folder, self.cache, self.progress)

    def read_if_present(self, database: Database, name: str) -> bytes | None:
        if isinstance(place := self._place(), Path):
            return local.read_if_present(database, name, place)
        from beatforge._sources.download import download
        from beatforge._sources.transfer import NotServed

        with scratch_folder() as folder:
            try:
                download(database, {name: None}, place, folder, self.cache, silent)
            except NotServed:
                return None
            return (folder / name).read_bytes()

    def _place(self) -> Path | str:
        """A path, or the URL of a folder."""
        location = self.location or PHYSIONET
        scheme = re.match(r"([a-z][a-z0-9+]+)://", location.lower())
        if not scheme:
            if re.search(":.*@", location) and not as_path(location).exists():
                raise SourceError(
                    "the source does not exist, and is not shown as it seems to hold a password."
                    " A URL starts with https://."
                )
            return as_path(location)
        if scheme[1] == "file":
            return _path_of(location)
        if scheme[1] not in ("http", "https"):
            raise SourceError(
                f"the source {urls.shown(location)} cannot be read by {scheme[1]}. Name a folder,"
                f" a ZIP, a tar or an http(s) URL, such as {urls.OPEN_MIRROR}."
            )
        urls.require_usable(location)
        if not urls.is_archive(location):
            return location
        from beatforge._sources.download import download_archive

        return download_archive(location, self.cache, self.progress)

    def _title(self, path: Path) -> str:
        if path.parent != self.cache / "archives":
            return str(path)
        return (
            f"{urls.shown(str(self.location))} (kept as {path}: remove that to download it again)"
        )


def _path_of(url: str) -> Path:
    from urllib.request import url2pathname

    # What follows the two slashes is often meant as the start of the path, as in file://~/mitdb.
    rest = re.sub(r"(?i)^file://(localhost(?=/))?", "", url)
    return as_path(url2pathname(rest))


def fetch(database: Database, source: str | None, folder: Path) -> None:
    """Fill `folder` with the database's pinned files. Without a source, ask PhysioNet."""
    Source(source).fetch(database, folder)
