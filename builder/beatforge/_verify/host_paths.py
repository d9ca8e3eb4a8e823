"""Takes this machine's paths out of a check's words, so that a report is the same everywhere."""

import re
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from beatforge._folders import INSTALLED, PROJECT

_SCRATCH = re.compile(r"beat(forge|judge|kit)-[\w.]+")
_ANY_FOLDER = re.compile(r"""(?<![\w:/.*…-])(/|[A-Z]:\\)([^\s/\\'"]+[/\\])+""")


def without_host_paths(text: str, named: Mapping[Path, str]) -> str:
    """Write each path of `named` as its name, and of any other path only the last part."""
    ours = {
        Path(tempfile.gettempdir()).resolve(): "TMPDIR",
        Path(sys.prefix): "PYTHON",
        Path(sys.base_prefix): "PYTHON",
        PROJECT: "beatforge",
        INSTALLED: "beatforge",
    }
    # Known paths are replaced as plain text, as they may hold spaces. The longest comes first.
    for path, name in sorted((ours | dict(named)).items(), key=lambda pair: -len(str(pair[0]))):
        if path.name:
            text = re.sub(rf"(?<![\w/.-]){re.escape(str(path))}(?![\w-])", name, text)
    return _ANY_FOLDER.sub("…/", _SCRATCH.sub("scratch", text))
