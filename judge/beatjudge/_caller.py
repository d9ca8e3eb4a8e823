"""Runs inside the sandbox: imports a solution's file, and calls one of its functions on request.

Requests and replies are lines of JSON. It shares its process with the solution, so the judge
trusts nothing that it sends.
"""

import importlib.util
import json
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from beatcommon.imports import restrict_imports


def _load(file: str, function: str) -> Callable[..., Any]:
    sys.path.insert(0, os.getcwd())
    name = file.removesuffix(".py").replace("/", ".")
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    found: Callable[..., Any] = getattr(module, function)
    return found


def _as_plain_value(value: Any) -> Any:
    """Convert NumPy's numbers and arrays, and their like, to Python's own."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"the function returned a {type(value).__name__}, which is no plain value")
    return value.tolist()


def main(file: str, function: str) -> None:
    # The solution may print and read what it likes, as the pipes move to other descriptors.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    restrict_imports()
    print("ready", file=replies, flush=True)
    called: Callable[..., Any] | None = None
    for line in requests:
        try:
            called, arguments = called or _load(file, function), json.loads(line)
            value = None if arguments is None else called(*arguments)
            reply = json.dumps({"value": value}, default=_as_plain_value)
        except BaseException as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [each for each in frames if each.filename.startswith(os.getcwd())]
            lines = [*traceback.format_exception_only(error), *traceback.format_list(own)]
            reply = json.dumps({"error": "".join(lines).replace(os.getcwd(), "solution")})
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
