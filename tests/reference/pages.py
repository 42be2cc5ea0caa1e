"""The man page, and the tables inside the manual's pages."""

import re
from collections.abc import Iterable, Sequence

from reference.tables import NOTICE, Flag, Tables


def markdown_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


def fill_page(page: str, tables: Tables) -> str:
    """Rewrites what lies between `<!-- make reference: NAME -->` and `<!-- end -->`."""
    own_flags = {flag.name: flag for command in tables.commands for flag in command.own_flags}
    flags = [
        (flag, ", ".join(f"`{c.name}`" for c in tables.commands if flag in c.flags))
        for flag in own_flags.values()
    ]
    flags += [(flag, "all") for flag in tables.common_flags]
    regions = {
        "settings": markdown_table(
            ["Setting", "Value", "Default", "Meaning"],
            ([f"`{s.path}`", s.values, s.default, s.description] for s in tables.leaves()),
        ),
        "reserved": markdown_table(
            ["Property", "Accepted", "Because"],
            (
                [f"`{row.name}`", f"`{row.accepted}`" if row.accepted else "never", row.reason]
                for row in tables.reserved
            ),
        ),
        "commands": markdown_table(
            ["Command", "Does"], ([f"`{c.name} {c.operand}`", c.details] for c in tables.commands)
        ),
        "flags": markdown_table(
            ["Flag", "Command", "Does"], ([f"`{f.usage}`", owner, f.help] for f, owner in flags)
        ),
        "labels": markdown_table(
            ["`connect.name`", "Means"],
            ([f"`{name}`", meaning] for name, meaning in tables.labels.items()),
        ),
        "exits": markdown_table(
            ["Status", "Meaning"], ([str(n), meaning] for n, meaning in enumerate(tables.exits))
        ),
    }
    return re.sub(
        r"(<!-- make reference: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: found[1] + regions[found[2]] + found[3],
        page,
        flags=re.DOTALL,
    )


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub("`(.*?)`", r"\\fB\1\\fR", escaped)


def entry(term: str, text: str) -> list[str]:
    return [".TP", roff(term), roff(text)]


def flag_entries(flags: Iterable[Flag]) -> list[str]:
    return [line for flag in flags for line in entry(f"`{flag.usage}`", flag.help)]


def man_page(tables: Tables) -> str:
    lines = [f'.\\" {NOTICE}', '.TH AVROWELD 1 "" avroweld "User Commands"', ".nh", ".ad l"]
    lines += [".SH NAME", roff(f"avroweld - {tables.summary}"), ".SH SYNOPSIS", ".nf"]
    lines += [roff(f"`avroweld {c.name}` {c.operand} [FLAG]...") for c in tables.commands]
    lines += [roff("`avroweld --help` | `--version`"), ".fi", ".SH DESCRIPTION"]
    lines += [
        "avroweld reads Avro records from several Kafka topics, reconciles their schemas through",
        "a schema registry, and writes one topic. JOB is a YAML or JSON file of the settings",
        "below. Results go to standard output, and messages to standard error.",
        ".SH COMMANDS",
    ]
    for command in tables.commands:
        lines += [f".SS {command.name} {command.operand}", roff(command.details)]
        if command.modes:
            lines.append(f"MODE is one of {', '.join(command.modes)}.")
        lines += flag_entries(command.own_flags)
    lines += [".SH FLAGS OF EVERY COMMAND", *flag_entries(tables.common_flags), ".SH SETTINGS"]
    lines += [
        roff("In a job file, each dot below is one level of nesting, and `[]` is a list's item."),
        roff("Any value may hold `${VAR}`, `${VAR:-default}` or `${file:PATH}`;"),
        roff("`$${` is a literal `${`. A duration is written as in `100ms` or `1h30m`, a size as"),
        roff("in `512MiB`, a time as in `2024-05-01T09:30:00Z`, and a path as in `ship.city`."),
    ]
    for setting in tables.leaves():
        default = "Required." if setting.required else f"Default: {setting.default}."
        lines += entry(f"`{setting.path}`: {setting.values}", f"{setting.description} {default}")
    lines.append(".SH EXIT STATUS")
    for status, meaning in enumerate(tables.exits):
        lines += entry(f"`{status}`", meaning)
    return "\n".join(lines) + "\n"
