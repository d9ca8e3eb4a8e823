"""The layout of the Work and Judge containers."""

import re
from urllib.parse import urlsplit

from beatforge._errors import UserError

PLATFORMS = ("linux/amd64", "linux/arm64")
WORKSPACE = "/workspace"
# This must not be under WORKSPACE, where a harness unpacks submissions as root.
INSTALL_ROOT = "/opt/beatforge"
PRIVATE_FOLDER = f"{INSTALL_ROOT}/judge"
JUDGE_PACKAGES = ["pyseccomp==0.1.2"]
_FOLDER_URL = r"https?://([^\s/?#@\[\]]+|\[[\w:.%]+\](:\d+)?)(/[^\s?#]*)?"


def judge_command(root: str) -> str:
    """Return the command that starts the judge. `root` holds `work` and `judge`, unpacked."""
    return (
        f"python -I {root}/judge/beatjudge --mode container"
        f" --work {root}/work --submission {WORKSPACE}"
    )


JUDGE_COMMAND = judge_command(INSTALL_ROOT)


def require_public_url(url: str, name: str) -> None:
    """Refuse a URL with a password or a query, as anyone with the image could read it."""
    try:
        is_usable = re.fullmatch(_FOLDER_URL, url) and urlsplit(url).port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise UserError(
            f"{name} must be the http(s) URL of a folder, with no password or query:"
            " it stays in the images"
        )


def is_one_server(url: str, other: str) -> bool:
    """Whether a folder listing might lead from one of the two addresses to the other."""

    def server(address: str) -> tuple[str, int | None]:
        parts = urlsplit(address)
        # Both schemes' usual ports count as one, as a server mostly has the same files on both.
        return (parts.hostname or "").rstrip("."), None if parts.port in (80, 443) else parts.port

    return server(url) == server(other)
