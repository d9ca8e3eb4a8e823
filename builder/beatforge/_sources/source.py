"""A source of databases: a local copy, or a server. Imports are late, as requests loads slowly."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from beatcommon.scratch import scratch_folder
from beatforge._errors import SourceError
from beatforge._folders import as_path, cache_folder
from beatforge._package.ledger import PHYSIONET
from beatforge._progress import Progress, silent
from beatforge._sources import local, urls
from beatforge._sources.database import Database, Forbidden, NotServed, Wanted


@dataclass(frozen=True)
class Source:
    location: str | None = field(repr=False)
    """A folder, an archive or a URL, which may hold a password. None means PhysioNet."""
    cache: Path = field(default_factory=cache_folder)
    progress: Progress = silent

    @property
    def is_physionet(self) -> bool:
        """Whether the files come from PhysioNet's own servers."""
        return urls.is_physionets(self.location or PHYSIONET)

    def fetch(self, database: Database, folder: Path, wanted: Wanted | None = None) -> None:
        """Fill `folder` with the wanted files, by default the database's pinned ones."""
        wanted = database.pins if wanted is None else wanted
        try:
            place = self._downloaded(database, wanted, folder, self.progress)
        except Forbidden as error:
            raise Forbidden(
                f"{error}\nIf {database.name} is restricted, bring a copy, as PhysioNet takes a"
                f" password from only a few programs: wget -r -N -c -np --user NAME --ask-password"
                f" {database.physionet_url}\nThen use --source physionet.org/files"
            ) from None
        if place:
            local.copy(database, wanted, place, folder, self._title(place))

    def read_if_present(self, database: Database, name: str) -> bytes | None:
        with scratch_folder() as folder, suppress(NotServed):
            if place := self._downloaded(database, {name: None}, folder, silent):
                return local.read_if_present(database, name, place)
            return (folder / name).read_bytes()
        return None

    def _downloaded(
        self, database: Database, wanted: Wanted, folder: Path, progress: Progress
    ) -> Path | None:
        """Download the files into `folder`, or else return a local copy that has them."""
        location = self.location or PHYSIONET
        scheme = re.match(r"([a-z][a-z0-9+]+)://", location.lower())
        if not scheme or scheme[1] == "file":
            return _path_of(location)
        urls.require_usable(location, scheme[1])
        from beatforge._sources.download import download, download_archive, serves_an_archive

        if not urls.is_archive(location):
            try:
                download(database, wanted, location, folder, self.cache, progress)
                return None
            except NotServed:
                if not serves_an_archive(location):
                    raise
        return download_archive(location, self.cache, self.progress)

    def _title(self, path: Path) -> str:
        if path.parent != self.cache / "archives":
            return str(path)
        return (
            f"{urls.shown(str(self.location))} (kept as {path}: remove that to download it again)"
        )


def _path_of(location: str) -> Path:
    # What follows the two slashes is often meant as the start of the path, as in file://~/mitdb.
    if (text := re.sub(r"(?i)^file://(localhost(?=/))?", "", location)) != location:
        from urllib.request import url2pathname

        text = url2pathname(text)
    if re.search(":.*@", text) and not as_path(text).exists():
        raise SourceError(
            "the source does not exist, and is not shown as it seems to hold a password."
            " A URL starts with https://."
        )
    return as_path(text)


def fetch(database: Database, source: str | None, folder: Path) -> None:
    """Fill `folder` with the database's pinned files. Without a source, ask PhysioNet."""
    Source(source).fetch(database, folder)
