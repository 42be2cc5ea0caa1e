"""An expression as we write it and as PostgreSQL must, to mean the same.

PostgreSQL is given every integer as a bigint, and every literal as a subquery, so that its planner
does not evaluate early, or drop, a part that can fail.
"""

from dataclasses import dataclass
from enum import IntEnum, auto


class Level(IntEnum):
    """Both texts get only the brackets that these call for, so the two grammars must agree."""

    OR = auto()
    AND = auto()
    NOT = auto()
    IS = auto()
    COMPARISON = auto()
    LIKE = auto()
    OTHER = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    ATOM = auto()


POSTGRES_TYPES = {
    "boolean": "boolean",
    "int": "int8",
    "long": "int8",
    "decimal": "numeric",
    "double": "float8",
    "string": "text",
    "date": "date",
    "timestamp": "timestamptz",
}


@dataclass(frozen=True)
class Term:
    ours: str
    theirs: str
    kind: str
    scale: int = 0
    level: Level = Level.ATOM

    def at_least(self, level: int) -> "Term":
        return self if self.level >= level else self.within("({})", "({})")

    def within(self, ours: str, theirs: str) -> "Term":
        return form(self.kind, ours, theirs, self, scale=self.scale)

    def for_them(self, theirs: str) -> "Term":
        """Wraps only PostgreSQL's text."""
        return Term(self.ours, theirs.format(self.theirs), self.kind, self.scale, self.level)


def form(
    kind: str,
    ours: str,
    theirs: str | None,
    *parts: Term,
    scale: int = 0,
    level: Level = Level.ATOM,
) -> Term:
    """Fills two templates, or one that serves both."""
    return Term(
        ours.format(*(part.ours for part in parts)),
        (theirs or ours).format(*(part.theirs for part in parts)),
        kind,
        scale,
        level,
    )


def call(kind: str, name: str, *parts: Term, scale: int = 0) -> Term:
    return form(kind, f"{name}({', '.join('{}' for _ in parts)})", None, *parts, scale=scale)


def infix(kind: str, left: Term, operator: str, right: Term, level: Level, scale: int = 0) -> Term:
    chains = level not in (Level.IS, Level.COMPARISON, Level.LIKE)
    parts = left.at_least(level if chains else level + 1), right.at_least(level + 1)
    return form(kind, f"{{}} {operator} {{}}", None, *parts, scale=scale, level=level)


def literal(kind: str, text: str, scale: int = 0) -> Term:
    theirs = f"'{text}'" if kind == "double" else text  # so that -0e0 keeps its sign
    return Term(text, f"(SELECT CAST({theirs} AS {POSTGRES_TYPES[kind]}))", kind, scale)


def verbatim(kind: str, text: str) -> Term:
    return Term(text, text, kind)
