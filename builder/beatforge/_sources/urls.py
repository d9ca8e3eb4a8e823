"""What a URL that is given as a source may mean."""

import re
from urllib.parse import urlsplit

from beatforge._errors import SourceError
from beatforge._sources.database import Database
from beatforge._text import without_passwords

OPEN_MIRROR = "https://physionet-open.s3.amazonaws.com"
_PHYSIONETS_HOSTS = ("physionet.org", "www.physionet.org")
_PHYSIONETS_SERVERS = (*(f"https://{host}/" for host in _PHYSIONETS_HOSTS), f"{OPEN_MIRROR}/")
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$|/get-zip/", re.IGNORECASE)
_ANY_DATABASE = re.compile(r"/[\w-]+/\d+\.\d+\.\d+$")


def shown(url: str) -> str:
    """Return a URL that is safe to print: without its password, or a query that may be secret."""
    return re.split("[?&]", without_passwords(url.replace(" ", "%20")))[0]


def require_usable(url: str, scheme: str) -> None:
    if scheme not in ("http", "https"):
        raise SourceError(
            f"the source {shown(url)} cannot be read by {scheme}. Name a folder, a ZIP, a tar or"
            f" an http(s) URL, such as {OPEN_MIRROR}."
        )
    try:
        is_usable = urlsplit(url).hostname and urlsplit(url).port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise SourceError(
            f"the source {shown(url)} is no valid URL. Check its host and port. In a password,"
            " write / as %2F, ? as %3F and # as %23."
        )


def is_physionets(url: str) -> bool:
    return f"{url}/".startswith(_PHYSIONETS_SERVERS)


def is_physionet_org(url: str) -> bool:
    return urlsplit(url).hostname in _PHYSIONETS_HOSTS


def is_archive(url: str) -> bool:
    return bool(_ARCHIVE.search(urlsplit(url).path))


def file_urls(url: str, database: Database, name: str, *, is_pinned: bool) -> list[str]:
    """Return the URLs at which a file may be, the likeliest first."""
    parts = urlsplit(url)
    path = parts.path.rstrip("/")
    if is_physionet_org(url):
        # Users paste the address of a database's page, which has /content where its files have
        # /files.
        path = re.sub("^/content(?=/)", "/files", path)
    if path.endswith(f"/{database.path}"):
        folders = [path]
    elif path.endswith(f"/{database.name}"):
        folders = [f"{path}/{database.version}", f"{path}/{database.path}", path]
    elif other := _ANY_DATABASE.search(path):
        folders = [f"{path[: other.start()]}/{database.path}", f"{path}/{database.path}"]
    else:
        folders = [f"{path}/{database.path}", f"{path}/{database.name}"]
    # Without a pin, nothing would tell that this folder holds another database.
    if is_pinned and path not in folders:
        folders.append(path)
    return [parts._replace(path=f"{folder}/{name}", fragment="").geturl() for folder in folders]
