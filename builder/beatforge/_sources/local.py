"""Takes a database's files from whatever copy of it someone has."""

import re
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

from beatforge._errors import SourceError
from beatforge._files import write_tree
from beatforge._sources.database import (
    MAX_FILE_BYTES,
    Database,
    Missing,
    Wanted,
    WrongContent,
    pinned_bytes,
)
from beatforge._sources.places import DAMAGE, Candidate, Search
from beatforge._text import printable

_PROBLEMS_SHOWN = 4
_A_DATABASES_FOLDER = re.compile(r"/[\w-]+/\d+\.\d+\.\d+/")
_UNOPENED_ARCHIVE = re.compile(r"(?i)\.(tar|tgz|tar\.\w+)$|\.(zip|tar|tgz|tar\.\w+) in ")


def copy(database: Database, wanted: Wanted, source: Path, folder: Path, title: str = "") -> None:
    """Copy a database's files from a local source into `folder`.

    Messages call the source `title`.
    """
    search = Search(database, wanted, source)
    problems, seen = _take(database, wanted, search, lambda *file: write_tree(folder, dict([file])))
    if problems:
        missing = [name for name, problem in problems.items() if isinstance(problem, Missing)]
        remarks = _remarks(search, seen, wanted, missing)
        raise _not_a_copy(database, title or source, list(map(str, problems.values())), remarks)


def read_if_present(database: Database, name: str, source: Path) -> bytes | None:
    files: dict[str, bytes] = {}
    search = Search(database, [name], source)
    problem = _take(database, {name: None}, search, files.__setitem__)[0].get(name)
    if problem and not isinstance(problem, Missing):
        raise _not_a_copy(database, source, [str(problem)], [])
    return files.get(name)


def _take(
    database: Database, wanted: Wanted, search: Search, keep: Callable[[str, bytes], object]
) -> tuple[dict[str, WrongContent], list[Candidate]]:
    """Return what is wrong with each file that was not kept, and all the files that were seen."""
    problems: dict[str, WrongContent] = {name: Missing(f"{name} is missing") for name in wanted}
    seen: list[Candidate] = []
    for group in search:
        seen += group
        by_name: dict[str, list[Candidate]] = {}
        for candidate in group:
            by_name.setdefault(candidate.path.name, []).append(candidate)
        folders = _own_folders(database, group)
        for name in list(problems):
            alike, pin = by_name.get(PurePosixPath(name).name.lower(), []), wanted[name]
            try:
                keep(name, _read(alike if pin else _by_place(name, alike, folders), pin))
                del problems[name]
            except WrongContent as problem:
                if isinstance(problems[name], Missing) and not isinstance(problem, Missing):
                    problems[name] = problem
        # Without pins, the files of two copies must not mix: the first with records is the one.
        has_records = any(each.path.suffix == ".hea" for each in group)
        if not any(wanted[n] or not has_records for n in problems):
            break
    return problems, seen


def _read(alike: list[Candidate], pin: str | None) -> bytes:
    problems = []
    for candidate in alike:
        try:
            with candidate.open() as file:
                return pinned_bytes(file.read(MAX_FILE_BYTES + 1), pin)
        except WrongContent as problem:
            problems.append(f"{candidate.place} {problem}")
        except (OSError, *DAMAGE) as error:
            problems.append(f"{candidate.place} cannot be read ({error})")
    raise WrongContent(problems[0]) if problems else Missing


def _own_folders(database: Database, group: list[Candidate]) -> list[str]:
    """Return the folders among these files that are named for the database, such as `/mitdb/`."""
    parents = {f"/{each.path.parent}/" for each in group}
    for names in ([database.path.lower()], sorted(database.folder_names)):
        if found := [f"/{name}/" for name in names if any(f"/{name}/" in p for p in parents)]:
            return found
    return []


def _by_place(name: str, alike: list[Candidate], own_folders: list[str]) -> list[Candidate]:
    """Choose a file that has no pin. Only its place tells it from others of the same name."""
    fitting = [each for each in alike if _may_be(name.lower(), f"/{each.path}", own_folders)]
    depth = min((len(each.path.parts) for each in fitting), default=0)
    nearest = [each for each in fitting if len(each.path.parts) == depth]
    if len(nearest) > 1:
        raise WrongContent(f"{name} may be {nearest[0].place} or {nearest[1].place}")
    return nearest


def _may_be(name: str, path: str, own_folders: list[str]) -> bool:
    """Whether the file at `path` can be the database's file `name`, going by its folders."""
    if any(path.endswith(folder + name) for folder in own_folders):
        return True
    is_in_its_folder = not own_folders or any(folder in path for folder in own_folders)
    return is_in_its_folder and path.endswith(f"/{name}") and not _A_DATABASES_FOLDER.search(path)


def _remarks(
    search: Search, seen: list[Candidate], wanted: Wanted, missing: Collection[str]
) -> list[str]:
    if not missing:
        return []
    records = "|".join({re.escape(PurePosixPath(name).stem.lower()) for name in missing})
    # If no real file was found, any CSV may be an export. Otherwise it must have a record's name.
    export = re.compile(r".*\.csv" if len(missing) == len(wanted) else rf"({records})(_\w+)?\.csv")
    remarks = []
    if table := next((each for each in seen if export.fullmatch(each.path.name)), None):
        remarks.append(
            f"{table.place} may be of a CSV export, such as Kaggle's. No export will do: the"
            " database's original files are needed."
        )
    if archive := next((each for each in seen if _UNOPENED_ARCHIVE.search(each.place)), None):
        remarks.append(f"If they are in {archive.place}, name that file itself.")
    if search.limit:
        remarks.append(f"The search ended {search.limit}: name a place nearer to the files.")
    return remarks


def _not_a_copy(
    database: Database, source: object, problems: list[str], remarks: list[str]
) -> SourceError:
    shown = [f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        shown.append(f"  and {len(problems) - _PROBLEMS_SHOWN} more")
    lines = [
        f"{source} is not a whole copy of {database.path}:",
        *shown,
        *remarks,
        f"Get the files from {database.url or database.physionet_url}, or leave out --source and"
        " BEATFORGE_SOURCE to download them.",
    ]
    return SourceError("\n".join(map(printable, lines)))
