"""Requests that come late, connections that go silent, and a broker that is far away."""

import fcntl
import os
import select
import threading

import pytest

from harness import record, wait_for
from harness.numbered import NumberedInput, assert_once_in_order
from harness.registry import frame
from harness.relay import Api
from harness.waiting import PATIENCE_S

WRITTEN = "avroweld_records_written_total"


@pytest.fixture
def relay(rig):
    return rig.relay()


def start(rig, relay, source, out, kafka=None, **settings):
    kafka = {"bootstrap.servers": relay.address} | (kafka or {})
    job = rig.job([source], out, kafka=kafka, **settings)
    return job, rig.start(job)


def lose_next(relay, api):
    """Resets the connection under the next such request. The list then holds that request."""
    lost = []

    def on_request(request):
        if request.api == api and not lost:
            lost.append(request)
            request.link.reset()

    relay.on_request = on_request
    return lost


def before_next(relay, api, action):
    """The event is set once the action is done."""
    done = threading.Event()

    def on_request(request):
        if request.api == api and not done.is_set():
            action(request)
            done.set()

    relay.on_request = on_request
    return done


def test_a_late_commit_does_not_commit_part_of_the_next_transaction(rig, relay):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    # A static member takes its own place again without waiting for a session to time out.
    job, service = start(rig, relay, source.topic, out, {"group.instance.id": "only"})
    source.send(1)
    service.await_metric(WRITTEN, 1)
    lost = lose_next(relay, Api.END_TXN)
    source.send(1)
    service.await_metric(WRITTEN, 2)

    # It arrives when the next transaction has its record, but not yet its offsets.
    def drop_offsets(request):
        request.dropped = request.api == Api.ADD_OFFSETS_TO_TXN

    # The record, then its commit marker, twice.
    wait_for(lambda: out.ends() == [4], "the markers")
    relay.on_request = drop_offsets
    source.send(1)
    service.wait_for(lambda: out.ends() == [5], "the record")
    relay.deliver(lost[0])
    service.kill()
    relay.on_request = lambda _: None
    rig.run(job)
    assert_once_in_order(out.read(), source)


@pytest.mark.parametrize(
    "api",
    [
        Api.PRODUCE,
        Api.ADD_PARTITIONS_TO_TXN,
        Api.ADD_OFFSETS_TO_TXN,
        Api.TXN_OFFSET_COMMIT,
        Api.INIT_PRODUCER_ID,
    ],
    ids=lambda api: api.name,
)
def test_another_late_request_does_not_touch_the_next_transaction(rig, relay, api):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    source.send(1)
    job = rig.job([source.topic], out, kafka={"bootstrap.servers": relay.address})
    if api != Api.INIT_PRODUCER_ID:
        rig.run(job)
        source.send(1)
    lost = lose_next(relay, api)
    service = rig.start(job)
    service.await_metric(WRITTEN, 1)

    done = before_next(relay, Api.END_TXN, lambda _: relay.deliver(lost[0]))
    source.send(1)
    service.await_metric(WRITTEN, 2)
    service.stop()
    assert done.is_set()
    assert rig.committed(job, source.topic) == source.topic.ends()
    assert_once_in_order(out.read(), source)


def test_a_sound_network_costs_no_new_epoch(rig, relay):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    _, service = start(rig, relay, source.topic, out)
    service.await_ready()
    apis = []
    relay.on_request = lambda request: apis.append(request.api)
    for count in range(1, 4):
        source.send(1)
        service.await_metric(WRITTEN, count)
    assert apis.count(Api.END_TXN) >= 3
    assert Api.INIT_PRODUCER_ID not in apis


@pytest.mark.parametrize("api", [Api.FETCH, None], ids=["fetching", "all"])
def test_silent_connections_are_replaced(rig, relay, api):
    """With the default timeouts, which are what is tested."""
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    _, service = start(rig, relay, source.topic, out)
    source.send(10)
    service.await_metric(WRITTEN, 10)
    for link in list(relay.links):
        link.silent = api is None or api in link.apis
    source.send(10)
    # librdkafka's own timeout is 60 s.
    wait_for(lambda: service.metric(WRITTEN) >= 20, "output", timeout=55)
    assert_once_in_order(out.read(), source)


def test_it_is_not_ready_while_its_fetches_go_unanswered(rig, relay):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    _, service = start(rig, relay, source.topic, out, {"socket.timeout.ms": 2000})
    service.await_ready()

    def silence_fetches(request):
        request.link.silent |= request.api == Api.FETCH

    relay.on_request = silence_fetches
    service.wait_for(lambda: "does not answer fetches" in service.get("/readyz").text, "a 503")
    relay.on_request = lambda _: None
    source.send(10)
    assert_once_in_order(out.await_records(10), source)
    service.await_ready()


def test_transactions_shrink_until_they_fit_and_grow_again(rig, relay):
    """A request to each of 80 partitions, five at a time, takes longer than the timeout."""
    source, out = rig.topic("in", record("R", n="int")), rig.topic("out", partitions=80)
    _, service = start(rig, relay, source, out, {"transaction.timeout.ms": 2000})
    service.await_ready()
    relay.delay_s = 0.12
    for n in range(20_000):
        source.enqueue({"n": n}, key=b"%d" % n)
    rig.kafka.flush()
    service.await_log("transaction.timeout.ms")
    service.await_metric(WRITTEN, service.metric(WRITTEN) + 100)

    relay.delay_s = 0
    service.await_metric(WRITTEN, 20_000)
    assert 0 < service.metric("avroweld_commit_duration_seconds_count") < 100
    assert sorted(value["n"] for value in out.values()) == list(range(20_000))


def test_the_transaction_timeout_allows_for_a_request_to_each_partition(rig, relay):
    source, out = NumberedInput(rig, "in"), rig.topic("out", partitions=200)
    relay.delay_s = 0.08
    requests = []
    done = before_next(relay, Api.INIT_PRODUCER_ID, requests.append)
    _, service = start(rig, relay, source.topic, out)
    service.wait_for(done.is_set, "the producer")
    # A producer id, an epoch and no tags follow it.
    timeout_ms = int.from_bytes(requests[0].body[-15:-11], "big")
    assert 5 * (200 / 5) * 80 <= timeout_ms <= 300_000


def test_a_wide_output_queues_enough_for_large_batches(rig, relay):
    """No record is acknowledged until all have been read."""
    source, out = rig.topic("in", record("R", n="int")), rig.topic("out", partitions=50)
    relay.delay_s = 0.02
    patient = {"socket.timeout.ms": 90_000}
    _, service = start(rig, relay, source, out, patient, commit_interval="300s")
    # Only the first commit is due at once.
    source.send({"n": 0})
    service.await_metric(WRITTEN, 1)
    all_read = threading.Event()
    relay.on_request = lambda request: request.api != Api.PRODUCE or all_read.wait(PATIENCE_S)
    count = 110_000
    for n in range(count):
        source.enqueue(frame(source.schema_id, b"\0"), key=b"%d" % n)
    rig.kafka.flush()
    service.await_metric("avroweld_records_read_total", count)
    assert sum(out.ends()) <= 2, "only the first record and its marker"
    all_read.set()
    service.stop()
    assert sum(out.ends()) > count


def test_a_change_of_fetch_size_loses_and_repeats_nothing(rig):
    inputs = [NumberedInput(rig, "a", 3), NumberedInput(rig, "b", 2)]
    for _ in range(20):
        for each in inputs:
            each.send(500)
    out = rig.topic("out", partitions=3)
    job = rig.job([each.topic for each in inputs], out, log={"level": "debug"})
    service = rig.start(job)
    service.await_log(r"fetching \d+ bytes at a time")
    service.await_metric(WRITTEN, 20_000)
    assert service.metric("avroweld_records_read_total") == 20_000
    assert_once_in_order(out.read(), *inputs)


def test_the_exit_does_not_wait_for_a_client_that_cannot_close(rig):
    """librdkafka 2.0.2 never finishes destroying a consumer whose topic was deleted."""
    source, other = NumberedInput(rig, "in"), NumberedInput(rig, "other")
    settings = {"topic.metadata.refresh.interval.ms": 200}
    service = rig.start(rig.job([source.topic, other.topic], rig.topic("out"), kafka=settings))
    source.send(10)
    service.await_metric(WRITTEN, 10)
    rig.kafka.admin.delete_topics([source.topic.name])[source.topic.name].result()
    service.wait(1)
    assert source.topic.name in service.error


def test_sigterm_ends_a_process_that_is_stuck(rig):
    """Nobody reads its log, so every thread that writes to it blocks."""
    source = NumberedInput(rig, "in")
    job = rig.job([source.topic], rig.topic("out"), kafka={"debug": "all"})
    unread, log = os.pipe()
    fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, 4096)
    service = rig.start(job, terminal=log)
    wait_for(lambda: not select.select([], [log], [], 0)[1], "a full pipe")
    service.stop(1)
    os.close(unread)
    os.close(log)
