"""Random, well-typed expressions over every operator and function."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from expressions import table
from expressions.table import quoted
from expressions.terms import POSTGRES_TYPES, Level, Term, call, form, infix, literal, verbatim

Maker = Callable[[int], Term]  # is given the depth that is left

DECIMALS = ["0.0", "0.5", "1.50", "-2.5", ".001", "99.995", "3.", "922337203685477580.8"]
DOUBLES = ["0e0", "-0e0", "1e0", "2.5e0", "-3.5E0", "1e-1", "1e308", "1e-308", "9007199254740993e0"]
LIKES = ["%", "", "a%", "%c", "_", "_b_", "%ü%", "Z_r%", "%a%a%", r"50\%\_%", "%_%_", "🙂_%", "ü%"]
# Those on which Perl's rule, the first alternative, and POSIX's, the longest, agree.
PATTERNS = [
    "",
    "a",
    "^a",
    "c$",
    "b*",
    ".",
    r"\d+",
    r"\s",
    "[[:alpha:]]+",
    "(a)(b)?",
    "[ü🙂]",
    "(.),",
]
REPLACEMENTS = ["", "#", r"<\1>", r"\2\&", "\\\\", r"\x", "ü\\"]
UNITS = [
    *("microseconds", "milliseconds", "second", "minute", "hour", "DAY", "week", "month"),
    *("quarter", "year", "decade", "century", "millennium"),
]
COMPARISONS = ["=", "<>", "!=", "<", "<=", ">", ">="]
UNICODE = '(({}) COLLATE "und-x-icu")'
BY_CODE_POINT = '(SELECT {} COLLATE "default")'
MOST_SCALE = 100


def _widest(*terms: Term) -> tuple[str, int]:
    order = ["int", "long", "decimal", "float", "double", "date", "timestamp"]
    kind = max((term.kind for term in terms), key=lambda k: order.index(k) if k in order else 0)
    kind = "double" if kind == "float" else kind
    return kind, max(term.scale for term in terms) if kind == "decimal" else 0


class Generator:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._pick = random.choice

    def expression(self) -> Term:
        """One whose result has the same text in both, or is a double."""
        makers = [self.boolean, self.boolean, self.string, self.string, self.integer, self.decimal]
        term = self._pick([*makers, self.double, self.date, self.timestamp])(
            self._pick([1, 2, 3, 4])
        )
        if term.kind == "date":
            return form("int", "CAST({} AS int)", "({}) - date '1970-01-01'", term)
        if term.kind == "timestamp":
            ours = "CAST(CAST({} AS timestamp-micros) AS long)"
            return form("long", ours, "int8(extract(epoch FROM {}) * 1000000)", term)
        return term

    def _column(self, *kinds: str) -> Term:
        column = self._pick([column for column in table.COLUMNS if column.kind in kinds])
        return Term(column.name, column.name, column.kind, column.scale)

    def _columns(self, kind: str) -> Maker:
        return lambda _: self._column(kind)

    def _text(self, texts: list[str]) -> Term:
        return literal("string", quoted(self._pick(texts)))

    def _some(self, maker: Maker, depth: int) -> list[Term]:
        return [maker(depth) for _ in range(self._pick([1, 2, 2, 3]))]

    def _choose(self, depth: int, leaf: Callable[[], Term], own: Maker, *others: Maker) -> Term:
        """A leaf, or one of `others`, or a choice among values of the maker's `own` type."""
        if depth <= 0 or self._random.random() < 0.1:
            return leaf()
        if self._random.random() < 0.2:
            return self._pick([self._case, self._alternative, self._nullif])(own, depth - 1)
        return self._pick(others)(depth - 1)

    def _unified(self, term: Term) -> Term:
        """A decimal has one scale, that of its type."""
        return term.for_them(f"round({{}}, {term.scale})") if term.kind == "decimal" else term

    def _narrower(self, first: Term, own: Maker, depth: int) -> Term:
        narrower: dict[str, Maker] = {
            "decimal": self.integer,
            "double": self.decimal,
            "timestamp": self.date,
        }
        return self._pick([own, own, narrower.get(first.kind, own)])(depth)

    def _results(self, own: Maker, depth: int) -> list[Term]:
        first = own(depth)
        results = [first, *self._some(lambda d: self._narrower(first, own, d), depth)]
        if self._random.random() < 0.1:
            null = f"(SELECT NULL::{POSTGRES_TYPES[first.kind]})"
            results.append(replace(first, ours="null", theirs=null, level=Level.ATOM))
        self._random.shuffle(results)
        return results

    def _case(self, own: Maker, depth: int) -> Term:
        results = self._results(own, depth)
        has_subject = self._random.random() < 0.4
        test = self._pick([self.integer, self.string]) if has_subject else self.boolean
        parts = [test(depth)] if has_subject else []
        template = "CASE {}" if has_subject else "CASE"
        for number, result in enumerate(results, 1):
            if number == len(results) and self._random.random() < 0.7:
                template += " ELSE {}"
            else:
                template += " WHEN {} THEN {}"
                parts.append(test(depth))
            parts.append(result)
        kind, scale = _widest(*results)
        return self._unified(form(kind, template + " END", None, *parts, scale=scale))

    def _alternative(self, own: Maker, depth: int) -> Term:
        results = self._results(own, depth)
        kind, scale = _widest(*results)
        name = self._pick(["coalesce", "greatest", "LEAST"])
        return self._unified(call(kind, name, *results, scale=scale))

    def _nullif(self, own: Maker, depth: int) -> Term:
        value = own(depth)
        return call(
            value.kind, "nullif", value, self._narrower(value, own, depth), scale=value.scale
        )

    # Booleans

    def boolean(self, depth: int) -> Term:
        def leaf() -> Term:
            return self._pick(
                [self._column("boolean"), literal("boolean", self._pick(["true", "FALSE"]))]
            )

        makers = [self._comparison, self._comparison, self._quoted_comparison, self._logic]
        makers += [self._logic, self._is_null, self._in, self._between, self._like, self._match]
        return self._choose(depth, leaf, self.boolean, *makers)

    def _comparable(self) -> Maker:
        def instant(depth: int) -> Term:
            return self._pick([self.timestamp, self.date, self._columns("zoned")])(depth)

        makers: list[Maker] = [self.number, self.number, self.number, self.string, self.boolean]
        makers += [instant, self._columns("time"), self._columns("bytes")]
        return self._pick(makers)

    def _comparison(self, depth: int) -> Term:
        maker = self._comparable()
        if self._random.random() < 0.2:
            operator = self._pick(["IS DISTINCT FROM", "is not distinct from"])
            return infix("boolean", maker(depth), operator, maker(depth), Level.IS)
        return infix(
            "boolean", maker(depth), self._pick(COMPARISONS), maker(depth), Level.COMPARISON
        )

    def _quoted_comparison(self, depth: int) -> Term:
        choices: list[tuple[Maker, list[str]]] = [
            (self.integer, ["0", "-1", "2147483648"]),
            (self.decimal, ["0", "1.255", "-1e2"]),
            (self.double, table.DOUBLES),
            (self._columns("float"), table.FLOATS),
            (self._columns("boolean"), ["t", "false", "YES", "0"]),
            (self._columns("bytes"), [r"\x", r"\x00FF"]),
            (self._columns("time"), [*table.TIMES, "21:08", "24:00"]),
            (self._columns("zoned"), table.ZONED),
            (self.date, [*table.DATES, "infinity"]),
            (self.timestamp, [*table.ZONED, *table.DATES, "2000-02-29 12:00", "-infinity"]),
        ]
        maker, texts = self._pick(choices)
        sides = [maker(depth), verbatim("string", quoted(self._pick(texts)))]
        self._random.shuffle(sides)
        return infix("boolean", sides[0], self._pick(COMPARISONS), sides[1], Level.COMPARISON)

    def _logic(self, depth: int) -> Term:
        level = self._pick([Level.OR, Level.AND, Level.NOT])
        if level == Level.NOT:
            return form("boolean", "NOT {}", None, self.boolean(depth).at_least(level), level=level)
        return infix("boolean", self.boolean(depth), level.name, self.boolean(depth), level)

    def _is_null(self, depth: int) -> Term:
        operand = self._pick([self._comparable()(depth), self._column("array", "map")])
        template = self._pick(["{} IS NULL", "{} IS NOT NULL"])
        return form("boolean", template, None, operand.at_least(Level.IS + 1), level=Level.IS)

    def _in(self, depth: int) -> Term:
        """PostgreSQL may evaluate the items in any order, so none of them can fail."""
        maker = self._pick([self.exact, self.string, self.double, self.date])
        items = self._some(maker, 0)
        if self._random.random() < 0.2:
            items.append(Term("null", f"(SELECT NULL::{POSTGRES_TYPES[items[0].kind]})", "null"))
        template = f"{{}} {self._pick(['IN', 'NOT IN'])} ({', '.join('{}' for _ in items)})"
        subject = maker(depth).at_least(Level.OTHER)
        return form("boolean", template, None, subject, *items, level=Level.LIKE)

    def _between(self, depth: int) -> Term:
        maker = self._comparable()
        parts = (maker(depth).at_least(Level.OTHER) for _ in range(3))
        template = self._pick(["{} BETWEEN {} AND {}", "{} NOT BETWEEN {} AND {}"])
        return form("boolean", template, None, *parts, level=Level.LIKE)

    def _like(self, depth: int) -> Term:
        pattern = self._text(LIKES)
        if self._random.random() < 0.3:
            pattern = infix("string", self._column("string"), "||", pattern, Level.OTHER)
        operator = self._pick(["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"])
        return infix("boolean", self.string(depth), operator, pattern.for_them(UNICODE), Level.LIKE)

    def _pattern(self) -> Term:
        pattern = self._text(PATTERNS)
        if self._random.random() < 0.2:
            others = self._text([*PATTERNS, "("])
            pattern = form("string", "CASE WHEN sure THEN {} ELSE {} END", None, pattern, others)
        return pattern.for_them(UNICODE)

    def _match(self, depth: int) -> Term:
        if self._random.random() < 0.3:
            return call("boolean", "starts_with", self.string(depth), self.string(depth))
        operator = self._pick(["~", "!~"])
        return infix("boolean", self.string(depth), operator, self._pattern(), Level.OTHER)

    # Numbers

    def exact(self, depth: int) -> Term:
        return self._pick([self.integer, self.decimal])(depth)

    def number(self, depth: int) -> Term:
        if self._random.random() < 0.08:
            return self._column("float")
        return self._pick([self.exact, self.exact, self.double])(depth)

    def _small(self, depth: int) -> Term:
        """For an argument that PostgreSQL takes as a 32-bit integer."""
        rest = infix("long", self.integer(depth), "%", literal("int", "5"), Level.PRODUCT)
        count = literal("int", str(self._random.randint(-3, 9)))
        return self._pick([count, count, verbatim("int", "j"), rest]).for_them("int4({})")

    def _arithmetic(self, left: Term, right: Term) -> Term:
        if self._random.random() < 0.5:
            left, right = right, left
        kind, scale = _widest(left, right)
        kind = "long" if kind == "int" else kind
        operator = self._pick(
            "+-" if scale > MOST_SCALE else "+-*/" if kind == "double" else "+-*/%"
        )
        level = Level.SUM if operator in "+-" else Level.PRODUCT
        if kind == "decimal" and operator != "+" and operator != "-":
            scale = {"*": left.scale + right.scale, "/": scale + 6, "%": scale}[operator]
        term = infix(kind, left, operator, right, level, scale)
        if kind == "decimal" and operator == "/":
            return replace(term, theirs=f"divide({left.theirs}, {right.theirs}, {scale})")
        return term

    def _of_one_number(self, term: Term) -> Term:
        name = self._pick(["-", "+", "abs", "round", "floor", "ceil", "places"])
        width = {"int": "int4", "long": "int8"}.get(term.kind)
        if name in ("-", "+"):
            operand = term.at_least(Level.SIGN)
            if operand.ours[0] in "0123456789.":  # it would be part of the literal
                operand = operand.at_least(Level.ATOM + 1)
            kind = "long" if width else term.kind
            return form(kind, name + " {}", None, operand, scale=term.scale, level=Level.SIGN)
        places = self._pick([-20, -2, -1, 0, 1, 2, 7, 22]) if name == "places" else 0
        ours = f"round({{}}, {places})" if name == "places" else name + "({})"
        theirs = ours
        if width:
            theirs = f"int8({width}({ours.format('({})::numeric')}))"
        elif term.kind == "double" and name == "places":
            theirs = f"float8({ours.format('({})::text::numeric')})"
        scale = term.scale if name == "abs" else max(places, 0)
        return form(term.kind, ours, theirs, term, scale=scale if term.kind == "decimal" else 0)

    def _cast_exactly(self, depth: int, kind: str, ours: str, theirs: str, scale: int = 0) -> Term:
        source = self._pick([self.exact, self.exact, self._columns("numeral")])(depth)
        template = f"exactly(({{0}})::numeric, ({{0}})::numeric::{theirs}::numeric)"
        template += "" if kind == "decimal" else "::int8"
        return form(kind, f"CAST({{}} AS {ours})", template, source, scale=scale)

    def integer(self, depth: int) -> Term:
        def leaf() -> Term:
            value = self._pick(table.LONGS)
            written = literal("int" if -(2**31) <= value < 2**31 else "long", str(value))
            return self._pick([self._column("int", "long"), written])

        def counted(term: Term) -> Term:
            return term.for_them("int8({})")

        return self._choose(
            depth,
            leaf,
            self.integer,
            lambda d: self._arithmetic(self.integer(d), self.integer(d)),
            lambda d: self._arithmetic(self.integer(d), verbatim("int", "j")),
            lambda d: self._of_one_number(self.integer(d)),
            lambda d: counted(call("int", "length", self._string_or_bytes(d))),
            lambda d: self._cast_exactly(
                d, *self._pick([("int", "int", "int4"), ("long", "long", "int8")])
            ),
            lambda d: counted(infix("long", self.date(d), "-", self.date(d), Level.SUM)),
            lambda d: self._pick(
                [
                    counted(verbatim("int", "cardinality(tags)")),
                    counted(form("int", "CAST({} AS int)", None, self.boolean(d))),
                    form("long", "counts[{}]", "(counts ->> ({}))::int8", self.string(d)),
                ]
            ),
        )

    def decimal(self, depth: int) -> Term:
        def leaf() -> Term:
            text = self._pick(DECIMALS)
            written = literal("decimal", text, len(text.partition(".")[2]))
            return self._pick([self._column("decimal"), self._column("decimal"), written])

        def cast(depth: int) -> Term:
            precision, scale = self._pick([(6, 2), (20, 0), (60, 30)])
            spelling = f"decimal({precision},{scale})"
            return self._cast_exactly(depth, "decimal", spelling, spelling, scale)

        return self._choose(
            depth,
            leaf,
            self.decimal,
            lambda d: self._arithmetic(self.decimal(d), self.decimal(d)),
            lambda d: self._arithmetic(self.decimal(d), self.exact(d)),
            lambda d: self._of_one_number(self.decimal(d)),
            lambda d: self._pick([cast, self.decimal])(d),
        )

    def double(self, depth: int) -> Term:
        def leaf() -> Term:
            return self._pick([self._column("double"), literal("double", self._pick(DOUBLES))])

        return self._choose(
            depth,
            leaf,
            self.double,
            lambda d: self._arithmetic(self.double(d), self.number(d)),
            lambda d: self._arithmetic(
                self._column("float").for_them("float8({})"), self.number(d)
            ),
            lambda d: self._of_one_number(self.double(d)),
        )

    # Text

    def _string_or_bytes(self, depth: int) -> Term:
        return self._pick([self.string, self.string, self._columns("bytes")])(depth)

    def _leaf_as_text(self, depth: int) -> Term:
        makers: list[Maker] = [self.string, self.string, self.exact, self.boolean]
        term = self._pick([*makers, self._columns("date")])(depth)
        return term if term.kind == "string" else term.for_them("CAST({} AS text)")

    def _joined(self, depth: int) -> Term:
        parts = self._some(self._leaf_as_text, depth)
        return self._pick(
            [
                infix("string", parts[0], "||", self._leaf_as_text(depth), Level.OTHER),
                call("string", "concat", *parts),
                call("string", "concat_ws", self.string(0), *parts),
                form("string", "CAST({} AS string)", "({})", parts[0]),
            ]
        )

    def _cut(self, depth: int) -> Term:
        name = self._pick(["substr", "substr", "left", "right"])
        more = [self._small(depth)] if name == "substr" and self._random.random() < 0.6 else []
        return call("string", name, self.string(depth), self._small(depth), *more)

    def _trimmed(self, depth: int) -> Term:
        forms = ["trim({0})", "trim({0}, {1})", "trim({1} FROM {0})", "trim(BOTH FROM {0})"]
        forms += ["trim(LEADING {1} FROM {0})", "trim(TRAILING {1} FROM {0})"]
        return form("string", self._pick(forms), None, self.string(depth), self.string(depth))

    def _by_part(self, depth: int) -> Term:
        part = self._pick([self._text(["", ",", "a", "aa", " ", "ü", "🙂"]), self.string(0)])
        if self._random.random() < 0.5:
            return call("string", "replace", self.string(depth), part, self.string(depth))
        return call("string", "split_part", self.string(depth), part, self._small(depth))

    def _by_pattern(self, depth: int) -> Term:
        def count(least: int) -> Term:
            return literal("int", str(self._random.randint(least, 3))).for_them("int4({})")

        name = self._pick(["regexp_replace", "regexp_substr"])
        if name == "regexp_substr":
            more = [self._small(0), count(0), self._text(["", "i", "c"]), count(-1)]
            more = more[: self._pick([0, 0, 1, 2, 3, 4])]
        else:
            flags = self._text(["", "g", "i", "gi"])
            start = [self._small(0), count(0), flags][: self._random.randint(1, 3)]
            more = [self._text(REPLACEMENTS), *self._pick([[], [flags], [flags], start])]
        term = call("string", name, self.string(depth), self._pattern(), *more)
        return term.for_them(BY_CODE_POINT)

    def _cased(self, depth: int) -> Term:
        name = self._pick(["lower", "Upper"])
        return call("string", name, self.string(depth).for_them(UNICODE)).for_them(BY_CODE_POINT)

    def _digest(self, depth: int) -> Term:
        source = self._string_or_bytes(depth)
        if self._random.random() < 0.5:
            return call("string", "md5", source)
        as_bytes = source if source.kind == "bytes" else source.for_them("convert_to({}, 'UTF8')")
        return call("string", "sha256", as_bytes).for_them("encode({}, 'hex')")

    def string(self, depth: int) -> Term:
        def leaf() -> Term:
            return self._pick([self._column("string"), self._text(table.TEXTS)])

        def item(depth: int) -> Term:
            return self._pick([self._digest(depth), verbatim("string", "tags[j]")])

        makers = [self._joined, self._joined, self._cut, self._trimmed, self._by_part]
        return self._choose(depth, leaf, self.string, *makers, self._by_pattern, self._cased, item)

    # Times

    def date(self, depth: int) -> Term:
        def of_timestamp(depth: int) -> Term:
            theirs = "exactly({0}, date_trunc('day', {0}))::date"
            return form("date", "CAST({} AS date)", theirs, self.timestamp(depth))

        return self._choose(
            depth,
            lambda: self._column("date"),
            self.date,
            lambda d: infix("date", self.date(d), self._pick("+-"), self._small(d), Level.SUM),
            lambda d: infix("date", self._small(d), "+", self.date(d), Level.SUM),
            of_timestamp,
        )

    def timestamp(self, depth: int) -> Term:
        def truncated(depth: int) -> Term:
            makers: list[Maker] = [self.timestamp, self.date, self._columns("zoned")]
            return call("timestamp", "date_trunc", self._text(UNITS), self._pick(makers)(depth))

        def of_date(depth: int) -> Term:
            ours = "CAST({} AS timestamp-millis)"
            return form("timestamp", ours, "CAST({} AS timestamptz)", self.date(depth))

        def leaf() -> Term:
            return self._column("timestamp")

        return self._choose(depth, leaf, self.timestamp, truncated, truncated, of_date)
