"""The layout of the Work and Judge containers, which is the same in every harness."""

import re

from beatforge._errors import UserError

PLATFORMS = ("linux/amd64", "linux/arm64")
WORKSPACE = "/workspace"
# Not under WORKSPACE, where a harness unpacks submissions as root.
INSTALL_ROOT = "/opt/beatforge"
PRIVATE_FOLDER = f"{INSTALL_ROOT}/judge"
JUDGE_PACKAGES = ["pyseccomp==0.1.2"]
JUDGE_COMMAND = (
    f"python -I {PRIVATE_FOLDER}/beatjudge --mode container"
    f" --work {INSTALL_ROOT}/work --submission {WORKSPACE}"
)
_FOLDER_URL = r"https?://([^\s/?#@\[\]]+|\[[\w:.%]+\](:\d+)?)(/[^\s?#]*)?"


def require_public_url(url: str, name: str) -> None:
    """For an address that a build fetches from, which anyone with the image can read."""
    if not re.fullmatch(_FOLDER_URL, url):
        raise UserError(
            f"{name} must be the http(s) URL of a folder, with no password or query:"
            " it stays in the images"
        )
