"""A replica that loads its sides: what it holds meanwhile, and what it shows."""

import os
import pty
import re
import select
import threading

import pytest

from harness import Job, Rig, Topic, record
from harness.relay import Api, Request

STREAM = record("Reading", n="int")
SIDE = record("Event", v="int")


def job_of(rig: Rig, **side: object) -> tuple[Job, Topic, Topic, Topic]:
    stream, out = rig.topic("stream", STREAM, partitions=2), rig.topic("out")
    table = rig.topic("side", SIDE)
    job = rig.job([stream], out, sides=[{"topic": table, "match": "key", **side}])
    return job, stream, table, out


def test_a_loading_replica_takes_no_partitions(rig: Rig) -> None:
    job, stream, side, out = job_of(rig)
    side.send({"v": 1}, key=b"k")
    rig.start(job, "--set", "replica=ready").await_ready()

    relay, may_fetch = rig.relay(), threading.Event()

    def hold_fetches(request: Request) -> None:
        if request.api == Api.FETCH:
            may_fetch.wait()

    relay.on_request = hold_fetches
    job.update(kafka={"bootstrap.servers": relay.address})
    loading = rig.start(job, "--set", "replica=loading")
    loading.await_metric("avroweld_enrich_load_remaining_offsets", 1)
    for partition in range(2):
        stream.send({"n": partition}, key=b"k", partition=partition)
    assert [value["v"] for value in out.await_values(2)] == [1, 1]
    assert rig.assignments(job) == [2]
    assert loading.status()["phase"] == "loading_state"
    assert loading.get("/readyz").status == 503

    may_fetch.set()
    loading.await_ready()
    loading.wait_for(lambda: rig.assignments(job) == [1, 1], "a partition each")


@pytest.mark.parametrize(("arguments", "status"), [((), 0), (("--until-end",), 1)])
def test_a_load_shows_its_progress_and_can_be_stopped(
    rig: Rig, arguments: tuple[str, ...], status: int
) -> None:
    job, stream, side, _ = job_of(rig)
    stream.send({"n": 1}, key=b"k")
    # One transaction holds back the whole load, and the other its last part.
    first, second = rig.open_transaction("first"), rig.open_transaction("second")
    for producer in (first, second):
        side.enqueue({"v": 1}, producer=producer, key=b"k")
        producer.flush()
    screen, terminal = pty.openpty()
    service = rig.start(job, *arguments, terminal=terminal)
    shown = bytearray()

    def await_screen(pattern: str) -> None:
        def is_shown() -> bool:
            if select.select([screen], [], [], 0)[0]:
                shown.extend(os.read(screen, 65536))
            return re.search(pattern.encode(), shown) is not None

        service.wait_for(is_shown, pattern)

    await_screen(r"\[-{20}\] 0%, 2 to go, loading state")
    first.commit_transaction()
    await_screen(r"\[#{10}-{10}\] 50%, 1 to go, \d+s left, loading state")
    service.stop(status)
    assert rig.assignments(job) == []
    second.abort_transaction()
    os.close(terminal)
    os.close(screen)


def test_time_left_is_known_once_the_load_has_moved(rig: Rig) -> None:
    job, _, side, _ = job_of(rig)
    first, second = rig.open_transaction("first"), rig.open_transaction("second")
    for producer in (first, second):
        side.enqueue({"v": 1}, producer=producer, key=b"k")
        producer.flush()
    service = rig.start(job)

    def seconds_left() -> object:
        return service.status()["inputs"][1]["side"]["load_remaining_seconds"]

    service.await_metric("avroweld_enrich_load_remaining_offsets", 2)
    assert seconds_left() is None
    first.commit_transaction()
    service.await_metric("avroweld_enrich_load_remaining_seconds", 0.001)
    assert seconds_left() not in (None, 0)
    second.commit_transaction()
    service.await_ready()
    assert seconds_left() == 0


def test_an_event_time_side_is_read_once(rig: Rig) -> None:
    job, stream, table, out = job_of(rig)
    signal = rig.topic("signal", record("Signal", w="int"))
    job.update(sides=[*job.settings["sides"], {"topic": signal}])
    table.send({"v": 1}, key=b"k")
    signal.send({"w": 2}, timestamp=1000)
    stream.send({"n": 1}, key=b"k", timestamp=2000)
    service = rig.start(job)
    assert out.await_values(1) == [{"n": 1, "v": 1, "w": 2}]
    service.await_metric("avroweld_enrich_hits_total", 2)
    for side in (table, signal):
        assert service.metric("avroweld_records_read_total", topic=side.name) == 1


def test_a_run_with_nothing_to_do_waits_for_no_side(rig: Rig) -> None:
    job, _, side, _ = job_of(rig)
    producer = rig.open_transaction()
    side.enqueue({"v": 1}, producer=producer, key=b"k")
    producer.flush()
    rig.run(job)
    producer.abort_transaction()


def test_another_stream_needs_no_load_from_state_dir(rig: Rig) -> None:
    side, out = rig.topic("side", SIDE), rig.topic("out")
    side.send({"v": 1}, key=b"k")
    for n in range(2):
        stream = rig.topic(f"stream{n}", STREAM)
        stream.send({"n": n}, key=b"k")
        inputs = [stream, {"topic": side, "match": "key"}]
        job = rig.job(inputs, out, mode="enrich", state={"dir": str(rig.folder / "state")})
        assert ("taking up the state" in rig.run(job).stderr) == (n == 1)
    assert [value["v"] for value in out.values()] == [1, 1]
