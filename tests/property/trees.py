"""Avro types as immutable trees, to and from the JSON of a schema."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

NAMED = ("record", "enum", "fixed")
PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
MEANINGS = {
    "io.debezium.time.Date": "date",
    "io.debezium.time.MicroTime": "time-micros",
    "io.debezium.time.Timestamp": "local-timestamp-millis",
    "io.debezium.time.MicroTimestamp": "local-timestamp-micros",
    "org.apache.kafka.connect.data.Timestamp": "timestamp-millis",
}


@dataclass(frozen=True)
class Type:
    kind: str  # Avro's word, or "self" for the record around it
    nullable: bool = False
    null_last: bool = False
    name: str = ""
    logical: str = ""
    precision: int = 0
    scale: int = 0
    size: int = 0
    symbols: tuple[str, ...] = ()
    label: str = ""  # `connect.name`, written in place of `logical`
    width: str = ""  # `connect.type`
    allowed: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    fills_nulls: bool = False  # it has a `connect.default`
    fields: tuple["Field", ...] = ()
    parts: tuple["Type", ...] = ()  # the element, or a union's branches other than null

    @property
    def recursive(self) -> bool:
        return any(field.type.kind == "self" for field in self.fields)

    @property
    def whole(self) -> bool:
        """Whether it merges only with what is identical."""
        return self.kind == "union" or self.recursive


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    former: tuple[str, ...] = ()  # its names in earlier versions, oldest first
    default: tuple[Any, ...] = ()  # empty, or the one value
    renamed: str = ""  # by the job
    tags: tuple[str, ...] = ()

    @property
    def identity(self) -> str:
        return (*self.former, self.name)[0]


def outline(node: Type, ordered: bool = True) -> Type:
    """A type without names, properties and the place of null; unless `ordered`, without order."""

    def arrange(items: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(items if ordered else sorted(items, key=repr))

    return replace(
        node,
        name="",
        null_last=False,
        label="" if node.logical else node.label,
        width="",
        allowed=(),
        tags=(),
        fills_nulls=False,
        symbols=arrange(node.symbols),
        fields=arrange(Field(f.renamed or f.name, outline(f.type, ordered)) for f in node.fields),
        parts=arrange(outline(part, ordered) for part in node.parts),
    )


def branch_of(union: Type, value: Any) -> Type:
    """The random unions have at most one branch for each Python type."""
    kinds = {bool: ("boolean",), int: ("int",), str: ("string", "enum"), list: ("array",)}
    return next(part for part in union.parts if part.kind in kinds.get(type(value), ("record",)))


def default_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if isinstance(value, dict):
        return {key: default_json(item) for key, item in value.items()}
    return [default_json(item) for item in value] if isinstance(value, list) else value


def properties_of(node: Type) -> dict[str, Any]:
    properties = {
        "connect.name": node.label,
        "connect.type": node.width,
        "connect.parameters": node.allowed and {"allowed": ",".join(node.allowed)},
        "connect.default": node.fills_nulls and "plain",
        "confluent:tags": node.tags,
    }
    return {key: value for key, value in properties.items() if value}


class Printer:
    """Defines equal named types once. `stored` leaves out all that a codec would interpret."""

    def __init__(self, stored: bool) -> None:
        self.stored = stored
        self.names: dict[str, str] = {}

    def union(self, node: Type, around: str) -> Any:
        branches = [
            self.single(b, around) for b in (node.parts if node.kind == "union" else [node])
        ]
        if node.nullable:
            branches.insert(len(branches) if node.null_last else 0, "null")
        return branches if len(branches) > 1 else branches[0]

    def single(self, node: Type, around: str) -> Any:
        if node.kind == "self":
            return around
        schema: dict[str, Any] = {"type": node.kind}
        if node.kind in NAMED:
            key = repr(replace(node, nullable=False, null_last=False))
            if key in self.names:
                return self.names[key]
            name = f"plain.T{len(self.names)}" if self.stored else node.name
            while name in self.names.values():
                name += "x"
            schema["name"] = self.names[key] = name
        schema |= {} if self.stored else properties_of(node)
        if node.logical and not node.label and not self.stored:
            schema["logicalType"] = node.logical
            schema |= {"precision": node.precision, "scale": node.scale} if node.precision else {}
        return schema | self.contents(node, schema.get("name", around))

    def contents(self, node: Type, around: str) -> dict[str, Any]:
        if node.kind == "record":
            return {"fields": [self.field(field, around) for field in node.fields]}
        if node.parts:
            return {
                "items" if node.kind == "array" else "values": self.union(node.parts[0], around)
            }
        if node.kind == "enum":
            return {"symbols": node.symbols}
        return {"size": node.size} if node.kind == "fixed" else {}

    def field(self, field: Field, around: str) -> dict[str, Any]:
        schema = {"name": field.name, "type": self.union(field.type, around)}
        if not self.stored:
            schema["aliases"] = field.former[-1:]
            schema |= {"confluent:tags": field.tags} if field.tags else {}
            schema |= {"default": default_json(field.default[0])} if field.default else {}
        return schema


def to_schema(node: Type, stored: bool = False) -> Any:
    return Printer(stored).union(node, "")


def from_schema(schema: Any, names: dict[str, Any] | None = None, around: str = "") -> Type:
    names = {} if names is None else names
    if isinstance(schema, list):
        parts = tuple(from_schema(each, names, around) for each in schema if each != "null")
        node = parts[0] if len(parts) == 1 else Type("union", parts=parts)
        return replace(node, nullable="null" in schema, null_last=schema[-1] == "null")
    if isinstance(schema, str):
        if schema in PRIMITIVES:
            return Type(schema)
        if schema == around:
            return Type("self")
        definition, defined_in = names[schema]
        return from_schema(definition, names, defined_in)
    name = ".".join(
        filter(None, [schema.get("namespace", around.rpartition(".")[0]), schema.get("name")])
    )
    names[name] = schema, around
    inner = [schema[key] for key in ("items", "values") if key in schema]
    label = schema.get("connect.name", "")
    allowed = schema.get("connect.parameters", {}).get("allowed")
    return Type(
        schema["type"],
        name=name,
        logical=schema.get("logicalType", MEANINGS.get(label, "")),
        label=label,
        width=schema.get("connect.type", ""),
        allowed=tuple(allowed.split(",")) if allowed else (),
        tags=tuple(schema.get("confluent:tags", ())),
        fills_nulls="connect.default" in schema,
        **{key: schema.get(key, 0) for key in ("precision", "scale", "size")},
        symbols=tuple(schema.get("symbols", ())),
        fields=tuple(
            Field(
                field["name"],
                from_schema(field["type"], names, name),
                tags=tuple(field.get("confluent:tags", ())),
            )
            for field in schema.get("fields", ())
        ),
        parts=tuple(from_schema(each, names, around) for each in inner),
    )
