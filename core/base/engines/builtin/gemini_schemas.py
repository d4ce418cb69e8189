"""A tool's schema in the part of JSON Schema that Gemini takes. It refuses a request with any other keyword."""

from typing import Any

from core.base.engines.common.protocol import ToolSpec

DEEPEST = 8


def function_of(tool: ToolSpec) -> dict[str, Any]:
    """It refuses an object with no properties too."""
    parameters = _narrowed(tool.parameters, tool.parameters.get("$defs") or {}, DEEPEST)
    described = {"name": tool.name, "description": tool.description}
    return described | ({"parameters": parameters} if parameters.get("properties") else {})


def _narrowed(schema: Any, definitions: dict[str, Any], depth: int) -> dict[str, Any]:
    if not isinstance(schema, dict) or not depth:
        return {"type": "string"}
    said = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        return _narrowed(definitions.get(schema["$ref"].rpartition("/")[2]), definitions, depth - 1) | said
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        first = next((each for each in choices if each != {"type": "null"}), None)
        return _narrowed(first, definitions, depth - 1) | said
    kinds = schema.get("type") or ("object" if "properties" in schema else "string")
    kind = kinds if isinstance(kinds, str) else next((each for each in kinds if each != "null"), "string")
    narrowed = {"type": kind, **said}
    if kind == "string" and schema.get("enum"):
        narrowed["enum"] = [str(each) for each in schema["enum"]]
    if kind == "array":
        narrowed["items"] = _narrowed(schema.get("items"), definitions, depth - 1)
    if kind == "object" and (properties := schema.get("properties")):
        narrowed["properties"] = {name: _narrowed(each, definitions, depth - 1) for name, each in properties.items()}
        narrowed["required"] = [name for name in schema.get("required", ()) if name in properties]
    return narrowed
