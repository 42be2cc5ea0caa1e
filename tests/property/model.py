"""The rules of docs/schemas.md, on trees and decoded values, written for clarity alone."""

import base64
import datetime
import decimal
import json
from dataclasses import replace
from typing import Any

from property.chance import Input, Path
from property.trees import Field, Type, branch_of, outline

History = dict[int, Type]  # one input's types at a path, by version, oldest first
Strand = dict[int, Field]  # one field in each version that has it

STRING = Type("string")
DECIMALS = {"millis": 3, "micros": 6}


class ConflictError(Exception):
    pass


def select(node: Type, source: Input, path: Path = ()) -> Type:
    fields = []
    for field in node.fields:
        inner = (*path, field.identity)
        if inner not in source.drops:
            chosen = select(field.type, source, inner)
            fields.append(replace(field, type=chosen, renamed=source.renames.get(inner, "")))
    parts = tuple(select(part, source, path) for part in node.parts)
    return replace(node, fields=tuple(fields), parts=parts)


def history_of(source: Input) -> History:
    return {number: select(version, source) for number, version in enumerate(source.versions)}


def strands(history: History) -> dict[str, Strand]:
    """{output name: {version: field}} for the records of a history."""
    by_identity: dict[str, Strand] = {}
    for version, record in history.items():
        for field in record.fields:
            by_identity.setdefault(field.identity, {})[version] = field
    newest = {identity: fields[max(fields)] for identity, fields in by_identity.items()}
    return {f.renamed or f.name: by_identity[identity] for identity, f in newest.items()}


def types_of(strand: Strand) -> History:
    return {version: field.type for version, field in strand.items()}


def elements_of(history: History) -> History:
    return {version: node.parts[0] for version, node in history.items()}


def default_version(strand: Strand, version: int) -> int | None:
    """The version whose default a record gets if it lacks the field, or None."""
    return max((v for v, field in strand.items() if field.default and v > version), default=None)


def essence(node: Type) -> Type:
    return outline(replace(node, nullable=False), ordered=False)


def branches(node: Type) -> list[Type]:
    return [essence(part) for part in (node.parts if node.kind == "union" else [node])]


def is_among(node: Type, union: Type) -> bool:
    """Of the random leaves, only an enum can differ from a branch that holds it, and none does."""
    return all(branch in branches(union) for branch in branches(node))


def widest_union(types: list[Type]) -> Type | None:
    unions = [node for node in types if node.kind == "union"]
    return next((u for u in unions if all(is_among(node, u) for node in types)), None)


def promote(types: list[Type]) -> Type | None:
    kinds = {node.logical or node.kind for node in types}
    if len({essence(node) for node in types}) == 1:
        return types[0]
    if widest_union(types):
        parts = {essence(p): p for t in types for p in (t.parts if t.kind == "union" else [t])}
        return Type("union", parts=tuple(replace(p, nullable=False) for p in parts.values()))
    if kinds == {"enum"}:
        return Type("enum", symbols=tuple(dict.fromkeys(s for t in types for s in t.symbols)))
    if kinds == {"int", "long"}:
        return Type("long")
    return Type("double") if {"double"} < kinds <= {"int", "float", "double"} else None


def widen(types: list[Type], folded: list[Type]) -> Type:
    if union := widest_union([*folded, *types]):
        return union
    kinds = {node.logical or node.kind for node in types}
    if kinds == {"int", "float"}:
        return Type("double")
    if kinds <= {"bytes", "fixed"}:
        return Type("bytes")
    if kinds == {"decimal"}:
        scale = max(node.scale for node in types)
        digits = max(node.precision - node.scale for node in types)
        return Type("bytes", logical="decimal", precision=digits + scale, scale=scale)
    for clock in ("time", "timestamp", "local-timestamp"):
        if kinds == {f"{clock}-millis", f"{clock}-micros"}:
            return Type("long", logical=f"{clock}-micros")
    return promote(types) or STRING


def merge_records(histories: list[History], policy: str) -> Type:
    by_input = [strands(history) for history in histories]
    fields = []
    for name in dict.fromkeys(name for each in by_input for name in each):
        node = merge([types_of(each[name]) for each in by_input if name in each], policy)
        lacking = any(
            version not in each.get(name, {})
            and default_version(each.get(name, {}), version) is None
            for each, history in zip(by_input, histories, strict=True)
            for version in history
        )
        fields.append(Field(name, replace(node, nullable=node.nullable or lacking)))
    return Type("record", fields=tuple(fields))


def merge(histories: list[History], policy: str) -> Type:
    """The output's type at a path, where nothing is published."""
    types = [node for history in histories for node in history.values()]
    kinds = {"whole" if node.whole else node.kind for node in types}
    folded = [each for history in histories if (each := promote(list(history.values())))]
    if kinds == {"record"}:
        node = merge_records(histories, policy)
    elif kinds in ({"array"}, {"map"}):
        node = Type(types[0].kind, parts=(merge([elements_of(h) for h in histories], policy),))
    elif len(folded) == len(histories) and len({essence(each) for each in folded}) == 1:
        node = folded[0]
    elif policy == "fail":
        raise ConflictError
    else:
        node = widen(types, folded) if policy == "widen" else STRING
    return replace(node, nullable=any(each.nullable for each in types))


def decimals_of(node: Type) -> int:
    return node.scale or DECIMALS.get(node.logical.rpartition("-")[2], 0)


def leaf_text(value: Any, node: Type) -> Any:
    if node.logical == "decimal":
        return str(decimal.Decimal(int.from_bytes(value, "big", signed=True)).scaleb(-node.scale))
    if node.logical == "date":
        return str(datetime.date(1970, 1, 1) + datetime.timedelta(days=value))
    if node.logical:
        micros = value * 10 ** (6 - decimals_of(node))
        moment = datetime.datetime.fromisoformat("1970-01-01") + datetime.timedelta(0, 0, micros)
        text = moment.isoformat(
            timespec="milliseconds" if "millis" in node.logical else "microseconds"
        )
        if node.logical.startswith("time-"):
            return text.partition("T")[2]
        return text if node.logical.startswith("local") else text + "Z"
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def text_tree(value: Any, node: Type, around: Type | None = None) -> Any:
    if value is None:
        return None
    node = around if around and node.kind == "self" else node
    node = branch_of(node, value) if node.kind == "union" else node
    if node.kind == "record":
        return {f.renamed or f.name: text_tree(value[f.name], f.type, node) for f in node.fields}
    if node.kind == "array":
        return [text_tree(item, node.parts[0]) for item in value]
    if node.kind == "map":
        return {key: text_tree(item, node.parts[0]) for key, item in value.items()}
    return leaf_text(value, node)


def text_form(value: Any, node: Type) -> str:
    tree = text_tree(value, node)
    return (
        tree
        if isinstance(tree, str)
        else json.dumps(tree, separators=(",", ":"), ensure_ascii=False)
    )


def convert_field(record: Any, version: int, strand: Strand, output: Type) -> Any:
    if version in strand:
        return convert(record[strand[version].name], version, types_of(strand), output)
    newer = default_version(strand, version)
    if newer is None:
        return None
    return convert(strand[newer].default[0], newer, types_of(strand), output)


def convert(value: Any, version: int, history: History, output: Type) -> Any:
    """What a value becomes, in the form that `comparable` gives."""
    node = history[version]
    if value is None:
        return None
    if output.kind == "string":
        return text_form(value, node)
    if output.whole:
        return comparable(value, node)
    if output.kind == "record":
        found = strands(history)
        return {
            field.name: convert_field(value, version, found.get(field.name, {}), field.type)
            for field in output.fields
        }
    if output.kind == "array":
        return [convert(item, version, elements_of(history), output.parts[0]) for item in value]
    if output.kind == "map":
        elements = elements_of(history)
        return {k: convert(item, version, elements, output.parts[0]) for k, item in value.items()}
    if output.logical:
        return comparable(value, node) * 10 ** (decimals_of(output) - decimals_of(node))
    return float(value) if output.kind == "double" else value


def comparable(value: Any, node: Type, around: Type | None = None) -> Any:
    """A stored value with its decimals as integers, since their bytes may be padded."""
    node = around if around and node.kind == "self" else node
    if value is None or node.kind == "union":
        return value
    if node.kind == "record":
        return {f.name: comparable(value[f.name], f.type, node) for f in node.fields}
    if node.kind == "array":
        return [comparable(item, node.parts[0]) for item in value]
    if node.kind == "map":
        return {key: comparable(item, node.parts[0]) for key, item in value.items()}
    return int.from_bytes(value, "big", signed=True) if node.logical == "decimal" else value
