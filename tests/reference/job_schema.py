"""The JSON Schema of a job file, for editors. Rules that span settings are left to the program."""

import json
from typing import Any

from reference.tables import NOTICE, Setting, Tables

Schema = dict[str, Any]

NUMBER = r"[0-9]+(\.[0-9]+)?"
NAME = "[A-Za-z_][A-Za-z0-9_]*"
SCALARS = ["string", "number", "boolean"]
TEXT: Schema = {"type": SCALARS}
INJECTED: Schema = {"$ref": "#/definitions/injected"}
UNSET: Schema = {"$ref": "#/definitions/unset"}
COUNT: list[Schema] = [
    {"type": "integer", "minimum": 0},
    {"type": "string", "pattern": "^[0-9]+$"},
    INJECTED,
]


def spelled(pattern: str, types: object = "string") -> list[Schema]:
    return [{"type": types, "pattern": f"^({pattern})$"}, INJECTED]


def map_of(values: list[Schema], **more: object) -> Schema:
    return {"type": "object", "additionalProperties": {"anyOf": values}, **more}


def section(tables: Tables, setting: Setting) -> Schema:
    children = tables.children(setting)
    return {
        "type": "object",
        "properties": {key: described(tables, child) for key, child in children.items()},
        "required": [key for key, child in children.items() if child.required],
        "additionalProperties": False,
    }


def entry(tables: Tables, is_side: bool) -> Schema:
    """One item of `inputs` or of `sides`, whose rows are the same."""
    item = next(setting for setting in tables.settings if setting.path == "inputs[]")
    schema = section(tables, item)
    if not is_side:
        return schema | {"anyOf": [{"required": [key]} for key in ("topic", "pattern")]}
    keys = [key for key, child in tables.children(item).items() if child.suits_sides]
    shared = {key: {"$ref": f"#/definitions/input/properties/{key}"} for key in keys}
    return schema | {"properties": shared, "required": ["topic"]}


def kafka(tables: Tables) -> Schema:
    return map_of(
        [TEXT, {"type": "array", "items": TEXT}, UNSET],
        properties={
            row.name: {**UNSET, "description": f"A job cannot set this: {row.reason}."}
            for row in tables.reserved
            if row.accepted is None
        },
        anyOf=[{"required": [name]} for name in ("bootstrap.servers", "metadata.broker.list")],
    )


def alternatives(tables: Tables, setting: Setting) -> list[Schema]:
    words = [{"enum": setting.words}, INJECTED]
    texts = {"type": "array", "items": TEXT, "minItems": setting.minimum}
    forms: dict[str, list[Schema]] = {
        "section": [section(tables, setting)],
        "inputs": [{"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/input"}}],
        "sides": [{"type": "array", "items": {"$ref": "#/definitions/side"}}],
        "match": [*words, section(tables, setting)],
        "text": [TEXT],
        "pattern": [TEXT],
        "topic": spelled("[A-Za-z0-9._-]{1,249}", SCALARS),
        "field_name": spelled(NAME),
        "full_name": spelled(rf"{NAME}(\.{NAME})*"),
        "word": words,
        "boolean": [{"enum": [True, False, "true", "false"]}, INJECTED],
        "count": COUNT,
        "duration": [*spelled(f"0|({NUMBER} *(ms|s|sec|m|min|h|d) *)+"), {"const": 0}],
        "size": [*spelled(f"{NUMBER} *([KMGTkmgt]([Ii]|[Ii]?[Bb])|[Bb])?"), COUNT[0]],
        "subjects": [texts],
        "paths": [texts],
        "match_paths": [TEXT, texts],
        "expression_list": [TEXT, texts],
        "renames": [map_of([*spelled(NAME), UNSET])],
        "casts": [map_of([{"enum": setting.words}, *spelled(r"decimal *\([0-9, ]+\)"), UNSET])],
        "expression": [TEXT],
        "expressions": [map_of([TEXT, UNSET], propertyNames={"pattern": f"^{NAME}$"})],
        "key": [
            TEXT,
            map_of([TEXT, UNSET], propertyNames={"pattern": f"^{NAME}$"}, minProperties=1),
        ],
        "vars": [map_of([TEXT, UNSET], propertyNames={"pattern": f"^{NAME}$"})],
        "position": [
            {"enum": setting.words},
            *spelled("[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt ][0-9:.]+ ?([Zz]|[+-][0-9:]+)"),
            map_of(COUNT, propertyNames={"pattern": "^[0-9]+$"}, minProperties=1),
        ],
        "address": [*spelled("(.*:)?[0-9]{1,5}"), COUNT[0]],
        "headers": [map_of([TEXT, UNSET])],
        "kafka": [kafka(tables)],
    }
    return forms[setting.form]


def described(tables: Tables, setting: Setting) -> Schema:
    choices = alternatives(tables, setting) + ([] if setting.required else [UNSET])
    schema: Schema = {"description": setting.description}
    if setting.fallback:
        schema["default"] = int(setting.fallback) if setting.form == "count" else setting.fallback
    return schema | (choices[0] if len(choices) == 1 else {"anyOf": choices})


def job_schema(tables: Tables) -> str:
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": NOTICE,
        "title": "avroweld job",
        **section(tables, tables.settings[0]),
        "definitions": {
            "input": entry(tables, is_side=False),
            "side": entry(tables, is_side=True),
            "injected": {"title": "Injected at launch", "type": "string", "pattern": r"\$\{"},
            "unset": {"title": "Left at its default", "enum": [None, ""]},
        },
    }
    return json.dumps(schema, indent=2) + "\n"
