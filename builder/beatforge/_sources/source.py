"""A source of databases: a local copy, or a server."""

from dataclasses import dataclass, field
from pathlib import Path

from beatforge._folders import cache_folder
from beatforge._progress import Progress, silent
from beatforge._sources import local
from beatforge._sources.content import Wanted
from beatforge._task.task import PHYSIONET, Database


@dataclass(frozen=True)
class Source:
    location: str | None
    """None is PhysioNet."""
    cache: Path = field(default_factory=cache_folder)
    progress: Progress = silent

    @property
    def _url(self) -> str | None:
        location = self.location or PHYSIONET
        return location if location.lower().startswith(("http://", "https://")) else None

    def fetch(self, database: Database, folder: Path, wanted: Wanted | None = None) -> None:
        """Fill `folder` with the wanted files, by default the database's pinned ones."""
        wanted = database.pins if wanted is None else wanted
        if self._url:
            # Imported late: requests takes a tenth of a second to load.
            from beatforge._sources.download import download

            download(database, wanted, self._url, folder, self.cache, self.progress)
        else:
            local.copy(database, wanted, str(self.location), folder)

    def read_if_present(self, database: Database, name: str) -> bytes | None:
        if self._url:
            from beatforge._sources import download

            return download.read_if_present(database, name, self._url)
        return local.read_if_present(database, name, str(self.location))


def fetch(database: Database, source: str | None, folder: Path) -> None:
    """Fill `folder` with the database's pinned files. Without a source, ask PhysioNet."""
    Source(source).fetch(database, folder)
