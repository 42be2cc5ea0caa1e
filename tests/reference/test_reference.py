"""The made files are current and work, and every job file that we publish loads."""

import json
import os
import re
import subprocess
import textwrap

import jsonschema
import pytest
import yaml

from reference.files import wanted_files
from reference.tables import INSPECT, ROOT, Tables

SCHEMA = json.loads((ROOT / "schemas/job.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
COMPLETION = ROOT / "deploy/completion"
BASE = {
    "name": "job",
    "mode": "merge",
    "kafka": {"bootstrap.servers": "broker:9092"},
    "registry": {"url": "https://registry"},
    "inputs": [{"topic": "first"}, {"topic": "second"}],
    "output": {"topic": "out"},
}


def as_json(value):
    """As an editor sees YAML: times and map keys are strings."""
    return json.loads(json.dumps(value, default=lambda time: time.isoformat()))


def is_job(text):
    """Whether half or more of the top-level keys are settings, so that a typo hides no job."""
    keys = re.findall(r"^([\w.]+):", text, re.MULTILINE)
    return bool(keys) and 2 * sum(key in SCHEMA["properties"] for key in keys) >= len(keys)


def published_jobs():
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]):
        text = page.read_text()
        for block in re.finditer(r"^( *)```ya?ml\n(.*?)^\1```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            if is_job(body := textwrap.dedent(block[2])):
                yield pytest.param(body, True, id=f"{page.name}:{line}")
    for file in sorted([*ROOT.glob("schemas/**/*.yaml"), *ROOT.glob("deploy/**/job*.yaml")]):
        yield pytest.param(file.read_text(), False, id=str(file.relative_to(ROOT)))


def complete(excerpt):
    """An excerpt with the required settings that it leaves out."""
    job = BASE | excerpt
    for section in ("kafka", "registry", "output"):
        job[section] = BASE[section] | job[section]
    if "mode" not in excerpt:
        keys = {*job, *(key for entry in job["inputs"] for key in entry)}
        if keys & {"append", "until"}:
            job["mode"] = "append"
        if keys & {"match", "as_of", "on_miss", "into"} or ("enrich" in job and "sides" not in job):
            job["mode"] = "enrich"
    return job


def load(text, folder):
    """Runs the program's own loader, with stand-ins for variables and files."""
    text = re.sub(r"\$\{file:[^}]*\}", "stand-in", text)
    env = {
        name: "https://registry" if "URL" in name else name
        for name in re.findall(r"\$\{(\w+)\}", text)
    }
    (folder / "job.yaml").write_text(text)
    command = [INSPECT, folder / "job.yaml"]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_the_made_files_are_current():
    stale = [path for path, text in wanted_files(Tables()).items() if path.read_text() != text]
    assert not stale, "run `make reference`"


@pytest.mark.parametrize(("text", "may_be_excerpt"), list(published_jobs()))
def test_a_published_job_loads_and_fits_the_schema(text, may_be_excerpt, tmp_path):
    job = as_json(yaml.safe_load(text))
    if may_be_excerpt and not BASE.keys() <= job.keys():
        job = complete(job)
        text = json.dumps(job, ensure_ascii=False)
    VALIDATOR.validate(job)
    loaded = load(text, tmp_path)
    assert loaded.returncode == 0, loaded.stderr
    VALIDATOR.validate(json.loads(loaded.stdout))


@pytest.mark.parametrize(
    ("excerpt", "valid"),
    [
        ("commit_interval: 1m 30s", True),
        ("guarantee: ${GUARANTEE:-at_least_once}", True),
        ("dead_letter: {topic: 2024, max_consecutive: '5'}", True),
        ("{http: {listen: 8080}, log: null, replica: ''}", True),
        ("enrich: {max_state: 1.5 Gi, history: 0}", True),
        ("kafka: {bootstrap.servers: [a, b], acks: all}", True),
        ("inputs: [{topic: a, until: {0: 5}, start: 2024-05-01T09:30:00Z}, {topic: b}]", True),
        ("inputs: [{topic: a, cast: {x: 'decimal(5, 1)'}, rename: {a.b: c}}]", True),
        ("inputs: [{topic: a, cast: {x: null}, rename: {y: ''}}]", True),
        ("inputs: [{topic: a}, {topic: b, match: {stream: [x], side: y}}]", True),
        ("{sides: [{topic: c, match: key, into: c}], enrich: {history: 1m}}", True),
        ("{inputs: [{pattern: 'a.*'}], merge: {order: time}, output: {drop: [a.b]}}", True),
        ("sides: []", True),
        ("sides: [{pattern: a}]", False),
        ("sides: [{topic: c, until: end}]", False),
        ("sides: [{topic: c, into: a.b}]", False),
        ("commit_interval: 100", False),
        ("mode: union", False),
        ("gaurantee: at_least_once", False),
        ("enrich: {max_state: 512M}", False),
        ("kafka: {group.id: mine}", False),
        ("output: {topic: a b}", False),
        ("inputs: []", False),
        ("inputs: [{fields: [id]}]", False),
        ("inputs: [{topic: a, fields: id}]", False),
        ("inputs: [{topic: a, start: 2024-05-01}]", False),
        ("inputs: [{topic: a, cast: {x: integer}}]", False),
        ("inputs: [{topic: a}, {topic: b, match: {stream: x}}]", False),
    ],
)
def test_the_schema_agrees_with_the_program(excerpt, valid, tmp_path):
    job = complete(as_json(yaml.safe_load(excerpt)))
    assert VALIDATOR.is_valid(job) == valid
    assert load(json.dumps(job), tmp_path).returncode == (0 if valid else 2)


def test_the_schema_is_a_schema():
    VALIDATOR.check_schema(SCHEMA)


def test_the_man_page_renders_without_warnings():
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", ROOT / "deploy/man/avroweld.1"]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    assert "avroweld plan JOB [FLAG]..." in page.stdout
    assert "schema.on_conflict: string, widen or fail" in page.stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pl", ["plan"]),
        ("run --u", ["--until-end"]),
        ("plan --u", []),
        ("demo e", ["enrich"]),
        ("run job.yaml --log-format j", ["json"]),
        ("run job.yaml --set output.t", ["output.topic="]),
    ],
)
def test_bash_completes(typed, offered):
    script = (
        'source "$0"; COMP_WORDS=(avroweld "$@"); COMP_CWORD=$#; _avroweld; echo "${COMPREPLY[@]}"'
    )
    command = ["bash", "-c", script, COMPLETION / "avroweld.bash", *typed.split()]
    assert subprocess.check_output(command, text=True).split() == offered


def test_fish_completes(tmp_path):
    script = "source $argv[1]; complete -C 'avroweld run --u'; complete -C 'avroweld demo e'"
    command = ["fish", "--no-config", "-c", script, COMPLETION / "avroweld.fish"]
    lines = subprocess.check_output(command, text=True, env=os.environ | {"HOME": str(tmp_path)})
    assert [line.split("\t")[0] for line in lines.splitlines()] == ["--until-end", "enrich"]


def test_zsh_parses_its_completion():
    subprocess.run(["zsh", "-n", COMPLETION / "_avroweld"], check=True)
