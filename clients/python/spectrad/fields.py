"""From JSON objects to typed records."""

import dataclasses
import functools
import json
import typing
from typing import Any, TypeVar

from .errors import ProtocolError

Record = TypeVar("Record")


def parse_object(text: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ProtocolError("it holds no JSON object")
    if fields.get("version") != 1:
        raise ProtocolError(f"it has version {fields.get('version')!r}, and this client reads 1")
    return fields


@functools.cache
def _layout(kind: Any) -> list[tuple[str, tuple[type, ...], bool]]:
    """For each field: its name, the JSON types that it may have, and whether it must be there."""
    layout = []
    for field in dataclasses.fields(kind):
        origin = typing.get_origin(field.type)
        types = (origin,) if origin in (list, dict) else typing.get_args(field.type)
        types = types or (field.type,)
        required = field.default is field.default_factory is dataclasses.MISSING
        layout.append((field.name, (*types, int) if float in types else types, required))
    return layout


def build(kind: type[Record], source: dict[str, Any], **given: Any) -> Record:
    """Fills a dataclass from `given`, then from `source`, whose other keys are passed over."""
    for name, types, required in _layout(typing.cast(Any, kind)):
        if name in given or (name not in source and not required):
            continue
        if name not in source or not isinstance(source[name], types):
            raise ProtocolError(f"its {name!r} is missing, or of the wrong type")
        given[name] = source[name]
    return kind(**given)
