"""Reads `task.yaml`, and a family's defaults for it."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from beatforge._errors import TaskError

_MAX_BYTES = 1_000_000


class _AsTyped(yaml.BaseLoader):
    """Every value is text. PyYAML would also drop the first of two equal keys without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def not_a_definition(path: Path, cause: object) -> TaskError:
    return TaskError(f"{path} is not a task definition: {cause}. See docs/adding-a-task.md.")


def read_fields(path: Path, *, as_typed: bool = False) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise not_a_definition(path, f"it is larger than {_MAX_BYTES:,} bytes")
    try:
        with path.open("rb") as file:
            fields = yaml.load(file, _AsTyped if as_typed else yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise not_a_definition(path, " ".join(str(error).split())) from None
    if not isinstance(fields, dict):
        raise not_a_definition(path, "it must map names to values")
    return fields
