"""Refuses an experiment file with a key in it. sforge copies that file into the run's logs."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from beatforge._errors import UserError
from beatforge._text import SECRET, without_passwords

_VARIABLE = re.compile(r"\$\{([^}]+)\}")
# This matches whole words only, as MAX_OUTPUT_TOKENS is no secret.
_NAME_OF_A_SECRET = re.compile(r"(?i)(API_?KEY|(^|_)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?))(_|$)")


def require_no_literal_key(path: Path) -> None:
    """Raise UserError if the file, which sforge has been able to load, holds a secret."""
    content = path.read_bytes()
    if found := next(chain(_literal_keys(yaml.safe_load(content)), _likely_keys(content)), None):
        place, cure = found
        raise UserError(
            f"{path} holds a key or a password, in {place}, and sforge would copy the file into"
            f" the logs. {cure}."
        )


def _likely_keys(content: bytes) -> Iterator[tuple[str, str]]:
    """Yield the place and the cure for each line that seems to hold an API key, even a comment."""
    for number, line in enumerate(content.decode(errors="replace").splitlines(), 1):
        if SECRET.search(_VARIABLE.sub("", line).encode()):
            yield f"line {number}", "Remove it. Under `model`, ${NAME} stands for a variable"


def _literal_keys(experiment: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the place and the cure for each secret that is written into a field, not its value."""
    model = experiment.get("model") or {}
    key, address = (str(model.get(name) or "") for name in ("api_key", "api_base_url"))
    by_variable = "Write ${NAME} in its place, and export NAME in the shell that starts the run"
    if _VARIABLE.sub("", key).strip():
        yield "model.api_key", by_variable
    if _has_a_password(address) and not _VARIABLE.search(address):
        yield "model.api_base_url", by_variable
    # sforge expands no ${NAME} in `env` or in `extra_env`.
    for name in _secrets_in(experiment.get("env"), _VARIABLE.findall(key)):
        yield f"env.{name}", "Remove it there, and export it in the shell that starts the run"
    for section in (experiment.get("defaults"), *experiment["tasks"].values()):
        for name in _secrets_in((section or {}).get("extra_env"), []):
            yield (
                f"extra_env.{name}",
                f"Remove it there, and export SFORGE_AGENT_EXTRA_ENV={name}=…",
            )


def _secrets_in(variables: object, named_as_the_key: list[str]) -> Iterator[str]:
    for name, value in variables.items() if isinstance(variables, dict) else ():
        is_secret = name in named_as_the_key or _NAME_OF_A_SECRET.search(str(name))
        is_literal = value and _VARIABLE.sub("", str(value)).strip()
        if is_literal and (is_secret or _has_a_password(str(value))):
            yield re.sub(r"(?s)[:=].*", "", str(name))


def _has_a_password(text: str) -> bool:
    return without_passwords(text) != text
