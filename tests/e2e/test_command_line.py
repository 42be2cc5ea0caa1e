"""Help, flags, the job file at launch, and the HTTP server of the running service."""

import json
import re
import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families

from harness import record
from harness.proxy import down


def test_help_and_version(rig):
    overview = rig.command("--help")
    assert overview.stderr == ""
    names = re.findall(r"^  ([a-z]+) ", overview.stdout, re.MULTILINE)
    assert names == ["run", "plan", "try", "tail", "reset", "replay", "demo"]
    for name in names:
        text = rig.command(name, "--help").stdout
        assert text.startswith(f"Usage: avroweld {name} ")
        assert ("--until-end" in text) == (name == "run")
        assert max(map(len, text.splitlines())) <= 80
    assert re.fullmatch(r"avroweld [\d.]+ \(librdkafka .+\)\n", rig.command("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "the command is missing"),
        (["rnu"], "did you mean `run`?"),
        (["--set=registry.token=s3cr3t", "run"], "flags come after the command"),
        (["run"], "the job file is missing"),
        (["run", "absent.yaml"], "cannot read absent.yaml"),
        (["run", "."], "Is a directory"),
        (["run", "a.yaml", "s3cr3t"], "too many arguments"),
        (["run", "a.yaml", "--untill-end"], "did you mean `--until-end`?"),
        (["run", "a.yaml", "--json"], "`avroweld run` has no flag --json"),
        (["run", "a.yaml", "--token=s3cr3t"], "no flag --token"),
        (["run", "a.yaml", "--until-end=yes"], "--until-end takes no value"),
        (["run", "a.yaml", "--set"], "--set takes PATH=VALUE"),
        (["run", "a.yaml", "--log-format", "jsno"], "did you mean `json`?"),
        (["try", "a.yaml", "--samples=a", "--samples=b"], "--samples is given twice"),
        (["demo", "apend"], "did you mean `append`?"),
    ],
)
def test_a_wrong_command_line_exits_2(rig, arguments, says):
    process = rig.command(*arguments, status=2)
    assert says in process.stderr
    assert "s3cr3t" not in process.stderr
    assert process.stdout == ""


def test_a_mistake_in_the_job_file_can_be_logged_as_json(rig):
    job = rig.folder / "job.yaml"
    job.write_text("name: a\n\nmode: marge\n")
    line = json.loads(rig.command("run", job, "--log-format", "json", status=2).stderr)
    assert line["level"] == "error"
    assert line["message"].startswith(f"{job}:3: mode: `marge`")


def test_a_full_disk_is_no_success(rig):
    to_full_disk = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
    assert "cannot write" in rig.command("--help", wrapper=to_full_disk, status=1).stderr


def test_one_file_serves_any_topics(rig):
    web = rig.topic("web", record("Web", id="long", card="string"))
    store, out = rig.topic("store", record("Store", id="long")), rig.topic("out")
    web.send({"id": 1, "card": "4111"})
    store.send({"id": 2})
    (rig.folder / "url").write_bytes(f"{rig.registry.url}\r\n".encode())
    job = rig.folder / "job.yaml"
    job.write_text(
        f"""\
\ufeffname: ${{PREFIX}}job
mode: ${{MODE:-merge}}
commit_interval: 50 ms
kafka:
  bootstrap.servers:
    - ${{BROKER}}
registry:
  url: ${{file:{rig.folder}/url}}

inputs:
  - topic: ${{PREFIX}}web
output:
  topic: ${{OVERRIDDEN}}
http: {{listen: "127.0.0.1:0"}}
""",
        newline="\r\n",
    )
    service = rig.run(
        job,
        *("--set", f"output.topic={out.name}", f"--set=inputs.1.topic={store.name}"),
        *("--set-json", 'inputs.0.drop=["card"]', "--log-format", "json"),
        env={"PREFIX": rig.prefix, "BROKER": rig.kafka.bootstrap},
    )
    assert sorted(out.values(), key=str) == [{"id": 1}, {"id": 2}]
    keys = {tuple(json.loads(line)) for line in service.stderr.splitlines()}
    assert keys == {("time", "level", "message")}


def test_the_server_answers_before_and_after_readiness(rig):
    web, out = rig.topic("web", record("Web", id="long"), partitions=2), rig.topic("out")
    web.send({"id": 1}, {"id": 2}, partition=1)
    proxy = rig.proxy()
    proxy.fault = down
    service = rig.start(rig.job([web], out, name='a"b\\c', registry={"url": proxy.url}))
    service.wait_for(lambda: "registry" in service.get("/readyz").text, "the reason")
    assert (service.get("/healthz").status, service.get("/readyz").status) == (200, 503)
    assert service.status()["plan"] is None

    proxy.fault = None
    service.await_ready()
    service.await_metric("avroweld_records_written_total", 2)
    service.wait_for(lambda: service.status()["lag"] == 0, "no lag")
    status = service.status()
    assert (status["phase"], status["progress"]["records_written"]) == ("running", 2)
    assert [entry["partition"] for entry in status["assignment"]] == [0, 1]
    assert [field["path"] for field in status["plan"]["fields"]] == ["id"]

    families = text_string_to_metric_families(service.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    assert len({(sample.name, *sample.labels.items()) for sample in samples}) == len(samples)
    assert samples[0].labels["name"] == rig.prefix + 'a"b\\c'
    service.stop()


def test_a_taken_port_exits_1(rig):
    web, out = rig.topic("web", record("Web", id="long")), rig.topic("out")
    with socket.create_server(("127.0.0.1", 0)) as holder:
        job = rig.job([web], out, http={"listen": f"127.0.0.1:{holder.getsockname()[1]}"})
        assert "set http.listen" in rig.run(job, status=1).stderr
