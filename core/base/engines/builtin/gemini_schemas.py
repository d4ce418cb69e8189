"""A tool's schema in the part of JSON Schema that Gemini takes. It refuses a request with any other keyword."""

from typing import Any

from core.base.engines.common.protocol import ToolSpec

DEEPEST = 8


def function_of(tool: ToolSpec) -> dict[str, Any]:
    definitions = (tool.parameters.get("definitions") or {}) | (tool.parameters.get("$defs") or {})
    parameters = _narrowed(tool.parameters, definitions, DEEPEST)
    described = {"name": tool.name, "description": tool.description}
    return described | ({"parameters": parameters} if parameters.get("properties") else {})


def _narrowed(schema: Any, definitions: dict[str, Any], depth: int) -> dict[str, Any]:
    """It refuses an object with no properties too, at any depth, and an empty text in an enum."""
    if not isinstance(schema, dict) or not depth:
        return {"type": "string"}
    said = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        return _narrowed(definitions.get(schema["$ref"].rpartition("/")[2]), definitions, depth - 1) | said
    choices = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if choices and not schema.get("properties"):  # beside properties, they only say which are required
        first = next((each for each in choices if each != {"type": "null"}), None)
        return _narrowed(first, definitions, depth - 1) | said
    kinds = schema.get("type") or ("object" if "properties" in schema else "string")
    kind = kinds if isinstance(kinds, str) else next((each for each in kinds if each != "null"), "string")
    narrowed = {"type": kind, **said}
    if kind == "string" and (words := [str(each) for each in schema.get("enum") or () if each not in (None, "")]):
        narrowed["enum"] = words
    if kind == "array":
        narrowed["items"] = _narrowed(schema.get("items"), definitions, depth - 1)
    if kind == "object":
        if not (properties := schema.get("properties")):
            return {"type": "string", "description": f"A JSON object. {said.get('description', '')}".strip()}
        narrowed["properties"] = {name: _narrowed(each, definitions, depth - 1) for name, each in properties.items()}
        narrowed["required"] = [name for name in schema.get("required", ()) if name in properties]
    return narrowed
