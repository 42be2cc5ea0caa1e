"""Each record comes out once and in order, whatever happens to the replicas."""

import signal

import pytest

from harness import wait_for
from harness.numbered import NumberedInput, assert_once_in_order, sequences

SHORT_SESSION = {"session.timeout.ms": 2000, "heartbeat.interval.ms": 300}

# The first records are committed at once; after that, only something else ends a transaction.
HOLD_OPEN = "100s"


def await_growth(service, topic, beyond):
    """Uncommitted records count too."""
    service.wait_for(lambda: sum(topic.ends()) > beyond, "more output")


def start_with_uncommitted_output(rig, job, source, out):
    """Of 1,000 records, all are written and the last 998 are not committed."""
    source.send(2)
    service = rig.start(job, "--set", f"commit_interval={HOLD_OPEN}")
    service.await_metric("avroweld_records_written_total", 1)
    source.send(998)
    commit_markers = 0 if job.settings.get("guarantee") == "at_least_once" else 1
    await_growth(service, out, 999 + commit_markers)
    return service


def await_members(rig, job, count):
    def settled():
        shares = rig.assignments(job)
        return len(shares) == count and all(shares)

    wait_for(settled, f"{count} members with partitions")


def test_200_000_records_through_sigkills(rig):
    web, store = NumberedInput(rig, "web", 3), NumberedInput(rig, "store", 2)
    out = rig.topic("out", partitions=4)
    job = rig.job([web.topic, store.topic], out, replica="only", kafka=SHORT_SESSION)

    # A long interval kills inside a transaction; a short one, around a commit.
    for interval in ("5ms", HOLD_OPEN, "5ms", HOLD_OPEN, "20ms"):
        web.send(25_000)
        store.send(15_000)
        written = sum(out.ends())
        service = rig.start(job, "--set", f"commit_interval={interval}")
        await_growth(service, out, written + 1000)
        service.kill()
    rig.run(job)

    records = out.read()
    assert len(records) == 200_000
    assert_once_in_order(records, web, store)
    assert sum(out.ends()) > 201_000, "no kill left records to abort"


def test_a_restart_after_a_kill_is_no_cause_for_a_warning(rig):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    job = rig.job([source.topic], out, kafka=SHORT_SESSION)
    start_with_uncommitted_output(rig, job, source, out).kill()
    assert "warning: kafka:" not in rig.run(job).stderr
    assert_once_in_order(out.read(), source)


def test_replicas_come_and_go(rig):
    source, out = NumberedInput(rig, "in", 6), rig.topic("out", partitions=3)
    job = rig.job([source.topic], out)
    replicas = []
    for count in (1, 2, 3):
        replicas.append(rig.start(job))
        source.send(6000)
        await_members(rig, job, count)
        source.send(6000)
    for replica in replicas:
        replica.await_metric("avroweld_records_written_total", 1)
    for replica in replicas[:2]:
        source.send(6000)
        replica.stop()
    out.await_records(48_000)
    replicas[2].stop()
    assert_once_in_order(out.read(), source)


def test_a_frozen_replica_cannot_commit_what_another_took_over(rig):
    source, out = NumberedInput(rig, "in", 2), rig.topic("out")
    job = rig.job([source.topic], out, kafka=SHORT_SESSION)
    zombie = start_with_uncommitted_output(rig, job, source, out)
    zombie.freeze()

    heir = rig.start(job)
    heir.await_metric("avroweld_records_written_total", 998)
    zombie.thaw()
    await_members(rig, job, 2)
    source.send(1000)
    zombie.stop()
    out.await_records(2000)
    heir.stop()
    assert_once_in_order(out.read(), source)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda s: s.name)
@pytest.mark.parametrize("guarantee", ["exactly_once", "at_least_once"])
def test_a_signal_commits_and_leaves_the_group(rig, stop, guarantee):
    source, out = NumberedInput(rig, "in", 2), rig.topic("out")
    job = rig.job([source.topic], out, guarantee=guarantee, kafka={"session.timeout.ms": 120_000})
    service = start_with_uncommitted_output(rig, job, source, out)
    service.process.send_signal(stop)
    service.wait(0)

    assert rig.committed(job, source.topic) == [500, 500]
    assert rig.assignments(job) == []
    assert_once_in_order(out.read(), source)


def test_at_least_once_repeats_after_a_kill_but_loses_nothing(rig):
    source, out = NumberedInput(rig, "in"), rig.topic("out")
    job = rig.job([source.topic], out, guarantee="at_least_once", kafka=SHORT_SESSION)
    start_with_uncommitted_output(rig, job, source, out).kill()
    [committed] = rig.committed(job, source.topic)
    rig.run(job)
    assert committed <= 2
    assert sequences(out.read())["in", 0] == [*range(1000), *range(committed, 1000)]
