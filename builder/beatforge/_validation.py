"""Checks a document against its typed model, and names the field of each fault."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

_Model = TypeVar("_Model")
FieldPath = Sequence[str | int]
_FAULTS_SHOWN = 5
_EXPECTED = {
    "list_type": "a list",
    "tuple_type": "a list",
    "string_type": "text",
    "int_type": "a whole number",
    **dict.fromkeys(("dict_type", "model_type", "dataclass_type"), "a mapping of names to values"),
}


class InvalidDocument(ValueError):
    """A document does not fit its model. The caller adds the file's name to the message."""


def dotted(path: FieldPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def validated(
    model: type[_Model],
    document: object,
    *,
    context: object = None,
    name_field: Callable[[FieldPath], str] = dotted,
) -> _Model:
    try:
        return cast(_Model, _adapter(cast(type, model)).validate_python(document, context=context))
    except ValidationError as error:
        faults = [_describe(name_field(fault["loc"]), fault) for fault in error.errors()]
    more = [f"and {len(faults) - _FAULTS_SHOWN} more"] if len(faults) > _FAULTS_SHOWN else []
    raise InvalidDocument("; ".join(faults[:_FAULTS_SHOWN] + more))


@cache
def _adapter(model: type) -> TypeAdapter[object]:
    return TypeAdapter(model)


def _describe(field: str, fault: Mapping[str, Any]) -> str:
    kind, given = fault["type"], f"{fault['input']!r:.60}"
    if kind == "value_error":
        return f"{field} {fault['ctx']['error']}".lstrip()
    if kind == "missing":
        return f'"{field}" is missing'
    if kind == "extra_forbidden":
        return f'"{field}" is not a known field'
    if kind in _EXPECTED:
        return f"{field or 'it'} must be {_EXPECTED[kind]}, not {given}"
    return f"{field} is {given} ({fault['msg']})"
