"""How the service talks to a registry. A proxy adds what the test registry lacks."""

import dataclasses
import itertools
import json
import threading
import time
import uuid
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import record
from harness.proxy import refusal
from harness.registry import PREFIX_SIZE
from harness.waiting import PATIENCE_S
from harness.web import Answer, exchange


@pytest.fixture
def source(rig):
    return rig.topic("source", record("Order", id="int"))


def planned_fields(rig, job):
    schema = json.loads(rig.command("plan", job, "--schema").stdout)
    return [field["name"] for field in schema["fields"]]


def test_references_and_several_subjects(rig):
    money = record("Money", cents="long")
    rig.registry.register(rig.prefix + "money", money)
    subjects = [rig.prefix + "shop.Paid", rig.prefix + "shop.Sent"]
    paid = rig.registry.register(subjects[0], record("Paid", price=money))
    referring = {
        "id": paid,
        "version": 1,
        "schema": json.dumps(record("Paid", price="Money")),
        "references": [{"name": "Money", "subject": rig.prefix + "money", "version": 1}],
    }
    proxy = rig.proxy()
    proxy.fault = lambda request: (
        Answer(200, json.dumps(referring).encode()) if "Paid/versions/1" in request.path else None
    )
    sent = rig.registry.register(subjects[1], record("Sent", city="string"))
    events, out = rig.topic("events"), rig.topic("out")
    events.send({"price": {"cents": 5}}, schema_id=paid)
    events.send({"city": "Oslo"}, schema_id=sent)
    rig.run(rig.job([{"topic": events, "subjects": subjects}], out, registry={"url": proxy.url}))
    assert out.values() == [{"price": {"cents": 5}, "city": None}, {"price": None, "city": "Oslo"}]


def test_a_guid_in_a_header_names_the_schema(rig, source):
    guid = uuid.uuid4()
    proxy = rig.proxy()
    proxy.fault = lambda request: (
        proxy.forward(dataclasses.replace(request, path=f"/schemas/ids/{source.schema_id}"))
        if request.path == f"/schemas/guids/{guid}"
        else None
    )
    body = rig.registry.encode(source.schema_id, {"id": 4})[PREFIX_SIZE:]
    source.send(body, body, headers=[("__value_schema_id", b"\x01" + guid.bytes)])
    out = rig.topic("out")
    rig.run(rig.job([source], out, registry={"url": proxy.url}))
    assert [(r.value, r.headers) for r in out.read()] == [({"id": 4}, [])] * 2
    assert sum("guids" in request.path for request in proxy.requests) == 1


def test_a_base_path_extra_headers_and_a_redirect_within_the_server(rig, source):
    proxy = rig.proxy()

    def moved(request):
        if request.path.startswith("/old/"):
            return Answer(308, headers={"Location": request.path.removeprefix("/old")})
        return None

    proxy.fault = moved
    registry = {"url": f"{proxy.url}/old/", "headers": {"target-sr-cluster": "lsrc-1"}}
    assert planned_fields(rig, rig.job([source], {"topic": "out"}, registry=registry)) == ["id"]
    assert proxy.requests[0].path == f"/old/subjects/{source.subject}/versions"
    assert {request.headers["target-sr-cluster"] for request in proxy.requests} == {"lsrc-1"}


def test_retry_after_is_obeyed(rig, source):
    proxy = rig.proxy()
    times = []

    def throttle_once(_):
        times.append(time.monotonic())
        return refusal(429, Retry_After="1") if len(times) == 1 else None

    proxy.fault = throttle_once
    job = rig.job([source], {"topic": "out"}, registry={"url": proxy.url})
    assert planned_fields(rig, job) == ["id"]
    assert times[1] - times[0] > 0.99


def test_an_endless_answer_is_cut_off(rig, source):
    proxy = rig.proxy()
    proxy.fault = lambda _: Answer(200, b" " * (40 << 20))
    job = rig.job([source], {"topic": "out"}, registry={"url": proxy.url})
    assert "16 MiB" in rig.command("plan", job, status=1).error


def test_rubbish_and_refused_credentials_are_waited_out_while_known_schemas_flow(rig, source):
    other = rig.topic("other", record("Other", id="int"))
    out, dead = rig.topic("out"), rig.topic("dead")
    proxy = rig.proxy()
    job = rig.job([source, other], out, registry={"url": proxy.url}, dead_letter={"topic": dead})
    service = rig.start(job)
    service.await_ready()
    rubbish = [Answer(200, b"<html>"), Answer(404, b"gone"), refusal(401), Answer(200, b"{}")]
    answers = itertools.cycle(rubbish)
    proxy.fault = lambda _: next(answers)
    source.register(record("Order", id="int", note=("string", "")))
    source.send({"id": 1, "note": "late"})
    service.await_metric("avroweld_registry_errors_total", len(rubbish))
    other.send({"id": 2})
    assert out.await_values(1) == [{"id": 2}]
    proxy.fault = None
    assert out.await_values(2)[1] == {"id": 1, "note": "late"}
    service.stop()
    assert dead.read() == []


def test_sigterm_ends_a_request_that_hangs(rig, source):
    proxy = rig.proxy()
    release = threading.Event()
    proxy.fault = lambda _: None if release.wait(2 * PATIENCE_S) else refusal(503)
    job = rig.job([source], rig.topic("out"), registry={"url": proxy.url, "timeout": "5m"})
    service = rig.start(job)
    service.wait_for(lambda: proxy.requests, "a request")
    try:
        service.stop()
    finally:
        release.set()


def test_long_histories_are_read_in_pages(rig):
    """The proxy plays 50 subjects of 100 versions, on a server that has GET /schemas."""
    names = [f"{rig.prefix}in{n}" for n in range(50)]

    def describe(subject, version):
        schema = json.dumps(record("Row", id="int") | {"doc": str(version)})
        return {"subject": subject, "version": version, "id": version, "schema": schema}

    def histories(request):
        url = urlsplit(request.path)
        if url.path == "/schemas":
            query = {name: values[0] for name, values in parse_qs(url.query).items()}
            versions = range(1, 101)[int(query["offset"]) :][: int(query["limit"])]
            page = [describe(query["subjectPrefix"], version) for version in versions]
            return Answer(200, json.dumps(page).encode())
        if url.path.endswith("-value/versions") and ".in" in url.path:
            return Answer(200, json.dumps(list(range(1, 101))).encode())
        return refusal(404, 40401)

    proxy = rig.proxy()
    proxy.fault = histories
    job = rig.job([{"topic": n} for n in names], {"topic": "out"}, registry={"url": proxy.url})
    assert planned_fields(rig, job) == ["id"]
    # For each input its list, one page and its key's list; and the output's list.
    assert len(proxy.requests) == 3 * 50 + 1


def test_without_pages_versions_are_fetched_side_by_side_and_once(rig, source):
    for n in range(7):
        source.register(record("Order", id="int", **{f"f{n}": ("int", 0)}))
    together = threading.Barrier(8, timeout=PATIENCE_S)

    def await_the_others(request):
        if f"{source.subject}/versions/" in request.path:
            together.wait()

    proxy = rig.proxy()
    proxy.fault = await_the_others
    out = rig.topic("out")
    rig.run(rig.job([source], out, registry={"url": proxy.url}))
    assert len(out.schema()["fields"]) == 8
    assert sum(source.subject in request.path for request in proxy.requests) == 1 + 1 + 8


def test_deleted_output_subjects_are_registered_again(rig, source):
    key_id = rig.registry.register(f"{source.name}-key", record("Key", id="int"))
    outs = [rig.topic("out0"), rig.topic("out1")]
    services = [
        rig.start(rig.job([source], out, name=f"job{n}", keys="avro")) for n, out in enumerate(outs)
    ]
    for service in services:
        service.await_ready()
    subjects = [outs[0].subject, f"{outs[1].name}-key"]
    for subject in subjects:
        rig.registry.call("DELETE", f"/subjects/{subject}")
    for service, subject in zip(services, subjects, strict=True):
        service.await_log(f"deleted from subject {subject}")
    services[0].wait_for(lambda: all(map(rig.registry.versions, subjects)), "both subjects")
    source.send({"id": 1}, key=rig.registry.encode(key_id, {"id": 2}))
    for out in outs:
        [written] = out.await_records(1)
        assert (rig.registry.decode(written.key), written.value) == ({"id": 2}, {"id": 1})


def test_plan_checks_a_transitive_level_and_leads_with_the_field(rig, source):
    out = rig.topic("out", record("Order", id="int", note=("string", "")))
    out.register(record("Order", id="int"))
    source.register(record("Order", id="int", note=("int", 0)))
    job = rig.job([source], out)
    rig.command("plan", job)
    rig.registry.set_level(out.subject, "BACKWARD_TRANSITIVE")
    for refused in (rig.command("plan", job, status=3), rig.run(job, status=3)):
        assert "`note`" in refused.error.splitlines()[0]
        assert len(refused.error.splitlines()) <= 4


def test_a_rule_set_gets_a_warning(rig, source):
    def add_rules(request):
        if f"{source.subject}/versions/1" not in request.path:
            return None
        rules = {"ruleSet": {"domainRules": [{"name": "pii", "type": "ENCRYPT"}]}}
        return Answer(200, json.dumps(proxy.forward(request).json() | rules).encode())

    proxy = rig.proxy()
    proxy.fault = add_rules
    job = rig.job([source], rig.topic("out"), registry={"url": proxy.url})
    warning = f"{source.subject} has a rule set (ENCRYPT)"
    assert warning in " ".join(rig.command("plan", job).stdout.split())
    assert rig.run(job).stderr.count(warning) == 1


def native(rig, method, path, body=None, headers=None):
    url = rig.registry.url.replace("/ccompat/v6", "/registry/v2") + path
    payload = None if body is None else json.dumps(body).encode()
    answer = exchange(method, url, payload, headers or {"Content-Type": "application/json"})
    assert answer.status in (200, 204), answer.text
    return answer.json() if answer.body else None


def global_id(rig, subject):
    """Of the subject's latest version, as Apicurio's serializers write it."""
    meta = native(rig, "GET", f"/groups/default/artifacts/{subject}/meta")
    return meta["globalId"].to_bytes(8, "big")


def bare(rig, schema_id, value):
    return rig.registry.encode(schema_id, value)[PREFIX_SIZE:]


def send_as_apicurio(rig, topic, value, key, in_headers):
    key_subject = f"{topic.name}-key"
    key = bare(rig, rig.registry.register(key_subject, record("Key", id="int")), {"id": key})
    value = bare(rig, topic.schema_id, value)
    ids = {"key": global_id(rig, key_subject), "value": global_id(rig, topic.subject)}
    if in_headers:
        headers = [(f"apicurio.{part}.globalId", ids[part]) for part in ids]
        headers += [(f"apicurio.{part}.encoding", b"BINARY") for part in ids]
        topic.send(value, key=key, headers=headers)
    else:
        topic.send(b"\0" + ids["value"] + value, key=b"\0" + ids["key"] + key)


def test_apicurios_framing_is_read_beside_confluents_while_it_evolves(rig, source):
    other = rig.topic("other", record("Other", id="int"))
    out, dead = rig.topic("out"), rig.topic("dead")
    job = rig.job(
        [{"topic": source, "framing": "apicurio"}, other], out, dead_letter={"topic": dead}
    )
    service = rig.start(job)
    send_as_apicurio(rig, source, {"id": 0}, 1, in_headers=True)
    [first] = out.await_records(1)
    assert (first.key, first.value) == (b"\x02", {"id": 0})
    assert first.headers == [
        ("apicurio.key.globalId", global_id(rig, f"{source.name}-key")),
        ("apicurio.key.encoding", b"BINARY"),
    ]
    source.register(record("Order", id="int", note=("string", "")))
    send_as_apicurio(rig, source, {"id": 2, "note": "new"}, 2, in_headers=False)
    assert out.await_values(2)[1] == {"id": 2, "note": "new"}

    source.send({"id": 3, "note": "in Confluent's framing"})
    send_as_apicurio(rig, other, {"id": 4}, 4, in_headers=True)
    send_as_apicurio(rig, other, {"id": 5}, 5, in_headers=False)
    letters = dead.await_records(3)
    service.stop()
    for letter in letters:
        needed = "confluent" if letter.header("avroweld.topic") == source.name else "apicurio"
        assert letter.header("avroweld.reason") == "framing"
        assert f"`framing: {needed}`" in letter.header("avroweld.error")


def test_apicurios_keys_are_rewritten_and_joined(rig, source):
    names = rig.topic("names", record("Name", name="string"))
    send_as_apicurio(rig, names, {"name": "Ada"}, 7, in_headers=False)
    send_as_apicurio(rig, source, {"id": 1}, 7, in_headers=True)
    stream = {"topic": source, "framing": "apicurio"}
    side = {"topic": names, "framing": "apicurio", "match": "key"}
    merged, joined = rig.topic("merged"), rig.topic("joined")
    rig.run(rig.job([stream], merged, name="merge", keys="avro"))
    [written] = merged.read()
    assert (rig.registry.decode(written.key), written.headers) == ({"id": 7}, [])
    enrich = {"mode": "enrich", "enrich": {"stream": source}, "keys": "avro"}
    rig.run(rig.job([stream, side], joined, name="join", **enrich))
    assert joined.values() == [{"id": 1, "name": "Ada"}]


def test_a_global_id_is_resolved_with_its_references(rig, source):
    """The schema is in no subject of the input, so only Apicurio's own API tells of it."""
    money, artifact = rig.prefix + "money", rig.prefix + "order"
    rig.registry.register(money, record("Money", cents="long"))
    rig.registry.register(artifact, record("Order", id="int"))
    rig.registry.set_level(artifact, "NONE")
    content = {
        "content": json.dumps(record("Order", id="int", price="Money")),
        "references": [{"name": "Money", "artifactId": money, "version": "1"}],
    }
    extended = {"Content-Type": "application/create.extended+json"}
    native(rig, "POST", f"/groups/default/artifacts/{artifact}/versions", content, extended)
    source.send(b"\x02\x0a", headers=[("apicurio.value.globalId", global_id(rig, artifact))])
    out = rig.topic("out")
    rig.run(rig.job([{"topic": source, "framing": "apicurio"}], out))
    assert out.values() == [{"id": 1, "price": {"cents": 5}}]


def test_try_takes_a_job_with_apicurios_framing_and_a_context(rig):
    (rig.folder / "a.avsc").write_text(json.dumps(record("A", id="int")))
    (rig.folder / "a-key.avsc").write_text('"int"')
    (rig.folder / "a.jsonl").write_text('{"id": 1}\n')
    entry = {"topic": "a", "framing": "apicurio", "subjects": [":.eu:a-value"]}
    job = rig.job([entry], {"topic": "out"}, keys="avro")
    tried = rig.command("try", job, "--avsc", f":.eu:a={rig.folder / 'a.avsc'}")
    assert json.loads(tried.stdout) == {"id": 1}
