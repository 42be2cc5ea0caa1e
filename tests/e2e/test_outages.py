"""A broker or registry that is away makes the service wait, and the probes say so."""

import os
import signal
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from harness import Rig, record
from harness.kafka import Kafka
from harness.numbered import NumberedInput, assert_once_in_order
from harness.proxy import down, refusal
from harness.registry import UNKNOWN_ID, frame
from harness.web import Answer
from stack.kafka import Cluster
from stack.server import LOOPBACK


@pytest.fixture
def closed_address():
    """Bound, so that nobody else can have it, but not listening."""
    with socket.socket() as reserved:
        reserved.bind((LOOPBACK, 0))
        yield f"{LOOPBACK}:{reserved.getsockname()[1]}"


def await_not_ready(service, cause=""):
    def refused():
        answer = service.get("/readyz")
        return answer.status == 503 and cause in answer.text.lower()

    service.wait_for(refused, f"503 from /readyz, with {cause!r}")
    assert service.get("/healthz").status == 200
    assert service.metric("avroweld_ready") == 0


@pytest.mark.parametrize("absent", ["broker", "registry"])
def test_probes_answer_and_sigterm_works_before_any_connection(rig, closed_address, absent):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    settings = {
        "broker": {"kafka": {"bootstrap.servers": closed_address}},
        "registry": {"registry": {"url": f"http://{closed_address}"}},
    }
    service = rig.start(rig.job([source.topic], out, **settings[absent]))
    await_not_ready(service, absent)
    assert service.metric(f"avroweld_{absent}_up") == 0
    assert service.status()["phase"] == "starting"
    service.stop()


def test_a_registry_that_is_down_at_launch_is_waited_for(rig):
    source, out, proxy = NumberedInput(rig, "in"), rig.topic("out"), rig.proxy()
    source.send(10)
    proxy.fault = down
    service = rig.start(rig.job([source.topic], out, registry={"url": proxy.url}))
    service.wait_for(lambda: len(proxy.requests) > 2, "retries")
    await_not_ready(service, "registry")
    proxy.fault = None
    service.await_ready()
    assert_once_in_order(out.await_records(10), source)


REGISTRY_FAULTS = {
    "503": down,
    "429": lambda _: refusal(429, Retry_After="1"),
    "404-of-a-proxy": lambda _: Answer(404, b"<html>no such route</html>"),
    "200-with-rubbish": lambda _: Answer(200, b"\xff<html>"),
}


def outlast_the_wait_for_unknown_ids(rig):
    """A further job goes through that wait, from its beginning to the dead letter."""
    source, dead = rig.topic("control", record("R", n="int")), rig.topic("control-dead")
    source.send(frame(UNKNOWN_ID, b"\0"))
    rig.run(rig.job([source], rig.topic("control-out"), "control", dead_letter={"topic": dead}))
    assert [letter.header("avroweld.reason") for letter in dead.read()] == ["unknown_schema"]


def test_a_registry_outage_past_the_wait_for_unknown_ids_makes_no_record_bad(rig):
    """The faults run side by side, since each has to outlast that wait of ten seconds."""
    source, dead = rig.topic("in", record("R", n="int")), rig.topic("dead")
    source.send({"n": 1})
    runs = []
    for name, fault in REGISTRY_FAULTS.items():
        out, proxy = rig.topic(name), rig.proxy()
        job = rig.job([source], out, name, registry={"url": proxy.url}, dead_letter={"topic": dead})
        runs.append((out, proxy, fault, rig.start(job)))
    for out, proxy, fault, _ in runs:
        out.await_records(1)
        proxy.fault = fault

    source.send({"n": 2})
    source.register(record("R", n="int", note=("string", "")))
    source.send({"n": 3, "note": "new"})
    for out, _, _, service in runs:
        service.await_metric("avroweld_registry_errors_total", 1)
        assert out.await_values(2) == [{"n": 1}, {"n": 2}]
    outlast_the_wait_for_unknown_ids(rig)

    for _, proxy, _, service in runs:
        assert service.get("/healthz").status == 200
        proxy.fault = None
    for out, *_ in runs:
        assert out.await_values(3)[2:] == [{"n": 3, "note": "new"}]
    assert dead.ends() == [0]


def test_a_broker_that_hangs_and_then_restarts_is_waited_for(registry, tmp_path):
    """No transaction is open at the restart of a lone broker: docs/guarantees.md says why."""
    with (
        Cluster(tmp_path, properties={"broker.session.timeout.ms": 600_000}) as cluster,
        Rig(Kafka(cluster.bootstrap()), registry, tmp_path) as rig,
    ):
        [broker] = cluster.brokers
        source, out = NumberedInput(rig, "in", 2), rig.topic("out")
        job = rig.job([source.topic], out)
        service = rig.start(job)
        source.send(1000)
        out.await_records(1)

        source.send(1000)
        os.kill(broker.pid(), signal.SIGSTOP)
        await_not_ready(service)
        os.kill(broker.pid(), signal.SIGCONT)
        service.wait_for(lambda: rig.committed(job, source.topic) == [1000, 1000], "the commit")
        assert_once_in_order(out.read(), source)

        broker.kill(signal.SIGTERM)
        await_not_ready(service)
        assert service.metric("avroweld_broker_up") == 0
        broker.start()
        broker.await_ready()
        service.await_ready()
        source.send(1000)
        out.await_records(3000)
        service.stop()
        assert_once_in_order(out.read(), source)


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\nHost: x\r\nX-Slow: "])
def test_idle_and_slow_clients_do_not_starve_the_probes(rig, sent):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    service = rig.start(rig.job([source.topic], out))
    service.await_ready()
    address = urlsplit(service.url)
    with ExitStack() as clients:
        for _ in range(300):
            client = socket.create_connection((address.hostname, address.port))
            clients.enter_context(client).sendall(sent)
        assert service.get("/healthz").status == 200
        assert service.get("/readyz").status == 200
        source.send(10)
        assert_once_in_order(out.await_records(10), source)
