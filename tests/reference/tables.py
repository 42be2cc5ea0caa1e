"""The program's tables, as inspect.c prints them."""

import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INSPECT = ROOT / "build/asan/inspect"
NOTICE = "Made by `make reference` from the tables in service/; do not edit."


@dataclass
class Setting:
    path: str
    form: str
    words: list[str]
    minimum: int
    maximum: str
    required: bool
    fallback: str | None
    derived: str | None
    use: str | None
    suits_sides: bool
    help: str

    @property
    def description(self) -> str:
        return f"{self.help} Only for {self.use}." if self.use else self.help

    @property
    def default(self) -> str:
        if self.required:
            return "required"
        return f"`{self.fallback}`" if self.fallback else self.derived or "none"

    @property
    def values(self) -> str:
        words = [f"`{word}`" for word in self.words]
        choices = {
            "word": words,
            "boolean": ["`true`", "`false`"],
            "position": [*words, "a time", "`{PARTITION: OFFSET}`"],
            "match": [*words, "`{stream: PATH, side: PATH}`"],
        }
        if self.form in choices:
            *others, last = choices[self.form]
            return f"{', '.join(others)} or {last}"
        name = {
            "inputs": "list of inputs",
            "sides": "list of sides",
            "pattern": "regular expression",
            "field_name": "Avro name",
            "full_name": "Avro full name",
            "subjects": "list of text",
            "paths": "list of paths",
            "match_paths": "expression or list of them",
            "expression_list": "expression or list of expressions",
            "renames": "`{PATH: NAME}`",
            "casts": "`{PATH: TYPE}`",
            "expressions": "`{NAME: EXPRESSION}`",
            "key": "expression, or `{NAME: EXPRESSION}`",
            "vars": "`{NAME: VALUE}`",
            "address": "`HOST:PORT`",
            "headers": "`{NAME: VALUE}`",
            "kafka": "`{PROPERTY: VALUE}`",
        }.get(self.form, self.form)
        return f"{name}, up to `{self.maximum}`" if self.maximum else name


@dataclass
class Reserved:
    name: str
    accepted: str | None
    reason: str


@dataclass
class Flag:
    name: str
    argument: str | None
    words: list[str]
    common: bool
    help: str

    @property
    def usage(self) -> str:
        return f"--{self.name} {self.argument or ''}".strip()

    @property
    def takes_file(self) -> bool:
        return (self.argument or "").endswith(("FILE", "FOLDER"))


@dataclass
class Command:
    name: str
    operand: str
    modes: list[str]
    summary: str
    details: str
    flags: list[Flag]

    @property
    def own_flags(self) -> list[Flag]:
        return [flag for flag in self.flags if not flag.common]


class Tables:
    def __init__(self) -> None:
        tables = json.loads(subprocess.check_output([INSPECT]))
        self.summary: str = tables["summary"]
        self.exits: list[str] = tables["exits"]
        self.labels: dict[str, str] = tables["labels"]
        self.settings = [Setting(**row) for row in tables["settings"]]
        self.reserved = [Reserved(**row) for row in tables["reserved"]]
        self.commands = [
            Command(**row | {"flags": [Flag(**flag) for flag in row["flags"]]})
            for row in tables["commands"]
        ]
        self.common_flags = [flag for flag in self.commands[0].flags if flag.common]

    def children(self, parent: Setting) -> dict[str, Setting]:
        return {
            key: setting
            for setting in self.settings
            for head, _, key in [setting.path.rpartition(".")]
            if head == parent.path and key.isidentifier()
        }

    def leaves(self) -> list[Setting]:
        """Every setting but the sections, which hand their limits of use down to their rows."""
        uses = {setting.path: setting.use for setting in self.settings}
        return [
            replace(setting, use=setting.use or uses[setting.path.rpartition(".")[0]])
            for setting in self.settings
            if setting.form != "section"
        ]
