"""A tool's JSON Schema as a table for people. A server may send any JSON at all."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

MAX_DEPTH = 4
MAX_ROWS = 500


class Parameter(NamedTuple):
    name: str  # a nested one is `filter.owner` or `edits[].text`
    type: str
    required: bool
    description: str
    default: str | None  # as JSON


def of(schema: Any) -> list[Parameter]:
    return list(islice(_properties(_resolved(schema, schema), schema, "", 0), MAX_ROWS))


def _properties(schema: dict[str, Any], root: Any, prefix: str, depth: int) -> Iterator[Parameter]:
    if depth == MAX_DEPTH:
        return
    for name, given in _part(schema, "properties", dict).items():
        each = _resolved(given, root)
        default = json.dumps(each["default"], ensure_ascii=False) if "default" in each else None
        required = name in _part(schema, "required", list)
        yield Parameter(prefix + name, _type(each, root), required, _part(each, "description", str), default)
        for choice in _choices(each, root) or [each]:
            yield from _properties(choice, root, f"{prefix}{name}.", depth + 1)
            yield from _properties(
                _resolved(choice.get("items"), root), root, f"{prefix}{name}[].", depth + 1
            )


def _type(schema: dict[str, Any], root: Any, depth: int = 0) -> str:
    if values := _part(schema, "enum", list) or ([schema["const"]] if "const" in schema else []):
        names = [json.dumps(value, ensure_ascii=False) for value in values]
    elif depth < 2 and (choices := _choices(schema, root)):
        names = [_type(choice, root, depth + 1) for choice in choices]
    elif depth < 2 and schema.get("type") == "array":
        names = [f"array of {_type(_resolved(schema.get('items'), root), root, depth + 1)}"]
    else:
        names = list(map(str, _part(schema, "type", list))) or [_part(schema, "type", str) or "any"]
    return " | ".join(dict.fromkeys(names))


def _choices(schema: dict[str, Any], root: Any) -> list[dict[str, Any]]:
    return [_resolved(each, root) for key in ("anyOf", "oneOf", "allOf") for each in _part(schema, key, list)]


def _resolved(schema: Any, root: Any) -> dict[str, Any]:
    """With what a local `$ref` points at."""
    if not isinstance(schema, dict):
        return {}
    if not (reference := _part(schema, "$ref", str)).startswith("#"):
        return schema
    target = root
    for step in reference.split("/")[1:]:
        target = _part(target, step, dict)
    return {**target, **schema}


def _part(schema: dict[str, Any], key: str, kind: type[Any]) -> Any:
    value = schema.get(key)
    return value if isinstance(value, kind) else kind()
