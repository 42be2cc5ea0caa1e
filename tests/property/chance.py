"""Seeded random jobs: inputs that stem from one schema, each with its own history."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from property.trees import MEANINGS, Field, Type, outline

Path = tuple[str, ...]  # the identities of fields

LEAVES = [
    *(Type(kind) for kind in ("boolean", "int", "int", "long", "float", "double")),
    *(Type(kind) for kind in ("bytes", "string")),
    *(Type("fixed", name="shop.Hash", size=size) for size in (2, 3)),
    *(Type("enum", name="shop.Kind", symbols=tuple(s)) for s in ("AB", "BA", "CA")),
    *(Type("bytes", logical="decimal", precision=p, scale=s) for p, s in ((6, 2), (5, 3))),
    Type("int", logical="date"),
    Type("int", logical="time-millis"),
    Type("long", logical="time-micros"),
    Type("long", logical="timestamp-millis"),
    Type("long", logical="timestamp-micros"),
    Type("long", logical="local-timestamp-millis"),
    *(
        Type("int" if logical == "date" else "long", logical=logical, label=label)
        for label, logical in MEANINGS.items()
    ),
    *(Type("int", width=width) for width in ("int8", "int16", "int16")),
    *(Type("string", label="io.debezium.data.Enum", allowed=tuple(s)) for s in ("SM", "LM")),
    Type("string", fills_nulls=True),
]
BITS = {"int8": 7, "int16": 15, "int": 31, "long": 63}
TYPE_NAMES = ["shop.Value", "shop.Value_2", "shop.Item", "my-db.Value"]
PROMOTED = {"int": "long", "float": "double"}


@dataclass
class Input:
    topic: str
    versions: list[Type]
    drops: list[Path]
    renames: dict[Path, str]
    records: list[list[Any]]  # for each version


class Chance(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.fresh_names = (f"new{number}" for number in itertools.count())
        self.records_made: list[Type] = []

    def sometimes(self, share: float) -> bool:
        return self.random() < share

    def some_order(self, items: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(self.sample(list(items), len(items)))

    def tags(self) -> tuple[str, ...]:
        return tuple(tag for tag in ("PII", "SECRET") if self.sometimes(0.1))

    def kin(self, node: Type) -> Type:
        """A leaf of the same kind, which may say something else of its values."""
        kin = [leaf for leaf in LEAVES if outline(leaf) == outline(replace(node, nullable=False))]
        return replace(self.choice(kin), nullable=node.nullable, tags=self.tags()) if kin else node

    def record(self, depth: int) -> Type:
        names = self.sample("abcdefA", self.randint(1, 5 - depth))
        fields = tuple(Field(name, self.type(depth + 1), tags=self.tags()) for name in names)
        self.records_made.append(Type("record", name=self.choice(TYPE_NAMES), fields=fields))
        return self.records_made[-1]

    def type(self, depth: int) -> Type:
        roll = self.random() if depth < 4 else 1
        if roll < 0.15:
            node = self.record(depth)
        elif roll < 0.23 and self.records_made:
            node = self.choice(self.records_made[:3])
        elif roll < 0.35:
            node = Type(self.choice(["array", "map"]), parts=(self.type(depth + 1),))
        elif roll < 0.42:
            node = self.union()
        elif roll < 0.47:
            link = Field("next", Type("self", nullable=True))
            node = Type("record", name="shop.Link", fields=(Field("v", self.choice(LEAVES)), link))
        else:
            node = self.choice(LEAVES)
        return replace(node, nullable=self.sometimes(0.25), null_last=self.sometimes(0.3))

    def union(self) -> Type:
        branches = [
            Type("boolean"),
            Type("int"),
            self.choice([Type("string"), Type("enum", name="shop.Tag", symbols=("X", "Y"))]),
            Type("array", parts=(Type("long"),)),
            Type("record", name="shop.Point", fields=(Field("x", Type("int")),)),
        ]
        return Type("union", parts=tuple(self.sample(branches, self.randint(2, 3))))

    def relative(self, node: Type, depth: int = 0) -> Type:
        """The same thing as another team would have declared it."""
        if depth > 0 and self.sometimes(0.15):
            return self.type(depth)
        node = replace(node, nullable=node.nullable or (depth > 0 and self.sometimes(0.1)))
        if node.whole:
            return replace(node, parts=self.some_order(node.parts)[self.sometimes(0.2) and -2 :])
        if not node.parts and node.kind != "record":
            return self.kin(node)
        kept = [field for field in node.fields if self.sometimes(0.85)]
        return replace(
            node,
            fields=self.some_order(
                [Field(f.name, self.relative(f.type, depth + 1), tags=self.tags()) for f in kept]
            ),
            parts=tuple(self.relative(part, depth + 1) for part in node.parts),
        )

    def successor(self, node: Type, gentle: bool, depth: int = 0) -> Type:
        """The next version. A gentle one makes only the changes that a job follows by itself."""
        if depth > 0 and self.sometimes(0.08):
            return replace(node, nullable=True)
        if depth > 0 and not gentle and self.sometimes(0.08):
            return self.choice(LEAVES)
        if node.kind == "union" and self.sometimes(0.3):
            more = [part for part in (Type("boolean"), Type("int")) if part not in node.parts]
            return replace(node, parts=(*more[:1], *node.parts))
        if not node.parts and node.kind != "record" and self.sometimes(0.2):
            return self.kin(node)
        if node.whole or node.logical:
            return node
        if node.kind == "record":
            return replace(node, fields=self.next_fields(node.fields, gentle, depth))
        if node.kind == "enum" and "Z" not in node.symbols and self.sometimes(0.3):
            return replace(node, symbols=("Z", *node.symbols))
        if node.kind in PROMOTED and self.sometimes(0.3):
            return replace(node, kind=PROMOTED[node.kind], width="")
        return replace(node, parts=tuple(self.successor(p, gentle, depth + 1) for p in node.parts))

    def next_fields(self, fields: Sequence[Field], gentle: bool, depth: int) -> tuple[Field, ...]:
        result = []
        for old in fields:
            field = replace(old, type=self.successor(old.type, gentle, depth + 1), default=())
            if self.sometimes(0.1):
                field = replace(field, name=next(self.fresh_names), former=(*old.former, old.name))
            if self.sometimes(0.92):
                result.append(field)
        if self.sometimes(0.4):
            node = self.type(depth + 1)
            default = (self.value(node),) if self.sometimes(0.7) else ()
            result.insert(
                self.randint(0, len(result)), Field(next(self.fresh_names), node, (), default)
            )
        return tuple(result)

    def value(self, node: Type, around: Type | None = None) -> Any:
        """As it is stored: a decimal is bytes, and a time is a number."""
        if node.nullable and self.sometimes(0.5 if node.kind == "self" else 0.25):
            return None
        node = replace(around, nullable=False) if around and node.kind == "self" else node
        if node.kind == "union":
            return self.value(self.choice(node.parts))
        if node.kind == "record":
            return {field.name: self.value(field.type, node) for field in node.fields}
        if node.parts:
            items = [self.value(node.parts[0]) for _ in range(self.randrange(3))]
            return items if node.kind == "array" else dict(zip(("k", 'é"'), items, strict=False))
        return self.leaf_value(node)

    def leaf_value(self, node: Type) -> Any:
        if node.logical == "decimal":
            return self.randint(-99999, 99999).to_bytes(3, "big", signed=True)
        if node.logical:
            return self.randrange(0 if node.logical.startswith("time-") else -99999, 999999)
        if node.kind in ("int", "long"):
            bits = self.choice([6, BITS[node.width or node.kind]])
            return self.randrange(-(2**bits), 2**bits)
        if node.kind in ("bytes", "fixed"):
            return self.randbytes(node.size or self.randrange(5))
        if node.kind in ("float", "double"):
            return self.randint(-4000, 4000) / 4
        texts = ("", "plain", 'a"b\\\n', "Zoë 東京")
        return self.choice(
            node.symbols or node.allowed or (texts if node.kind == "string" else (True, False))
        )

    def inputs(self, gentle: bool) -> list[Input]:
        common = self.record(0)
        return [self.input(topic, common, gentle) for topic in "abc"[: self.randint(1, 3)]]

    def input(self, topic: str, common: Type, gentle: bool) -> Input:
        versions = [self.relative(common)]
        for _ in range(self.randrange(4)):
            versions.append(self.successor(versions[-1], gentle))
        paths = list(paths_in(versions[0]))
        return Input(
            topic,
            versions,
            drops=[path for path in paths if self.sometimes(0.06)],
            renames={path: next(self.fresh_names) for path in paths if self.sometimes(0.04)},
            records=[[self.value(version) for _ in range(3)] for version in versions],
        )


def paths_in(node: Type, path: Path = ()) -> Iterator[Path]:
    if node.whole:
        return
    for part in node.parts:
        yield from paths_in(part, path)
    for field in node.fields:
        yield (*path, field.identity)
        yield from paths_in(field.type, (*path, field.identity))
