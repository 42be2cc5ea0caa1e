"""A batch that is damaged between the broker and the job."""

import pytest

from harness import record

WORDS = ["first-word", "sound-word", "third-word"]


def damaging(rig):
    relay = rig.relay()
    relay.alter_answer = lambda body: body.replace(b"sound-word", b"wrong-word")
    return {"bootstrap.servers": relay.address}


@pytest.fixture
def source(rig):
    source = rig.topic("in", record("R", word="string"))
    for word in WORDS:
        source.send({"word": word})
    return source


def words(topic):
    return [each.value["word"] for each in topic.read()]


def test_a_damaged_batch_stops_the_job_and_is_not_skipped(rig, source):
    out = rig.topic("out")
    job = rig.job([source], out, kafka=damaging(rig))
    error = rig.run(job, status=1).error
    assert "CRC" in error
    assert "run the job again" in error
    assert f"{source.name} partition 0 at offset 1" in error
    assert words(out) in ([], WORDS[:1])

    job.update(kafka={"bootstrap.servers": rig.kafka.bootstrap})
    rig.run(job)
    assert words(out) == WORDS


def test_a_job_may_turn_the_check_off(rig, source):
    out = rig.topic("out")
    rig.run(rig.job([source], out, kafka=damaging(rig) | {"check.crcs": False}))
    assert words(out) == ["first-word", "wrong-word", "third-word"]
